"""Gives each task that the table holds untold a worker, which sees it through and tells of it."""

import asyncio
from collections.abc import Callable

from earsight.ports import Announcement, Announcer
from earsight.store import Store, StoreError, report_store
from earsight.store.chores import RECHECK_S, Chore
from earsight.tasks import news
from earsight.tasks.run import Context, TaskRun
from earsight.tasks.table import Task


class Supervisor(Chore):
    def __init__(
        self,
        store: Store,
        context: Context,
        announcer: Announcer,
        at_once: int,
        on_end: Callable[[], None],
    ) -> None:
        super().__init__(store, context.problems)
        self._context = context
        self._announcer = announcer
        self._slots = asyncio.Semaphore(at_once)
        self._on_end = on_end
        self._group = asyncio.TaskGroup()
        self._taken: set[int] = set()
        """Those taken up by this run. One that cannot be marked as told is not told for ever."""
        self._runs: dict[int, asyncio.Task[None]] = {}
        self._news: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        async with self._group:
            await super().run()

    async def _do_what_is_due(self) -> None:
        untold = await self._context.table.untold()
        for cancelled in self._runs.keys() - {task.id for task in untold}:
            if not self._runs[cancelled].cancelling():
                self._runs[cancelled].cancel()
        for erased in self._news.keys() - {task.id for task in untold}:
            self._news[erased].cancel()
        for task in untold:
            if task.id not in self._taken:
                self._taken.add(task.id)
                self._runs[task.id] = self._group.create_task(self._carry_out(task))
                self._group.create_task(self._tell_the_end(task.id))

    async def _carry_out(self, task: Task) -> None:
        if parent := self._runs.get(task.order.after or 0):
            await asyncio.wait([parent])
        if not task.open:
            return
        delays: list[asyncio.Task[None]] = []

        def tell(delay: Announcement) -> None:
            delays.append(self._group.create_task(self._announcer.announce(delay)))

        try:
            async with self._slots:
                await self._despite_the_disk(task.id, tell)
        finally:
            for delay in delays:  # if it is still unsaid, it is no longer news
                delay.cancel()

    async def _despite_the_disk(self, id: int, tell: Callable[[Announcement], None]) -> None:
        while True:
            try:
                if (task := await self._context.table.get(id)).open:
                    await TaskRun(task, self._context, tell).run()
                return
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(RECHECK_S)

    async def _say(self, id: int, ending: Announcement) -> None:
        """It is withdrawn if the task is erased before a quiet moment comes."""
        self._news[id] = self._group.create_task(self._announcer.announce(ending))
        await asyncio.wait([self._news[id]])
        del self._news[id]

    async def _tell_the_end(self, id: int) -> None:
        await asyncio.wait([self._runs[id]])
        del self._runs[id]
        self._on_end()
        try:
            if not (task := await self._context.table.get(id)).told:
                await self._say(id, news.ending(task))
                await self._context.table.mark_told(id)
        except StoreError as error:
            report_store(self._problems, error)
        else:
            self._taken.remove(id)

"""Runs each task that is open, and tells the wearer how it ended, unless it is withdrawn first."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.storage.jobs import RECHECK_S, StoreJob
from earsight.tasks import wording
from earsight.tasks.run import TaskContext, TaskRun
from earsight.tasks.table import Task
from earsight.types import Announcement, Announcer


class _Work(NamedTuple):
    run: asyncio.Task[None]
    telling: asyncio.Task[None]


class Supervisor(StoreJob):
    def __init__(
        self,
        store: Store,
        context: TaskContext,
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
        self._taken: dict[int, _Work] = {}
        """One stays until the table shows it as told, so a failing disk has none told twice."""

    async def run(self) -> None:
        async with self._group:
            await super().run()

    async def _do_what_is_due(self) -> None:
        untold = await self._context.table.untold()
        for id in self._taken.keys() - {task.id for task in untold}:  # told, cancelled or erased
            for step in self._taken.pop(id):
                step.cancel()
        for task in untold:
            if task.id not in self._taken:
                run = self._group.create_task(self._carry_out(task))
                run.add_done_callback(lambda _: self._on_end())
                self._taken[task.id] = _Work(run, self._group.create_task(self._tell(task.id, run)))

    async def _carry_out(self, task: Task) -> None:
        if parent := self._taken.get(task.spec.after or 0):
            await asyncio.wait([parent.run])
        if not task.open:
            return
        delays: list[asyncio.Task[bool]] = []

        def tell(delay: Announcement) -> None:
            delays.append(self._group.create_task(self._announcer.announce(delay)))

        try:
            async with self._slots:
                await self._run_retrying_the_store(task.id, tell)
        finally:
            for delay in delays:  # if it is still unsaid, it is stale
                delay.cancel()

    async def _run_retrying_the_store(self, id: int, tell: Callable[[Announcement], None]) -> None:
        while True:
            try:
                if (task := await self._context.table.get(id)).open:
                    await TaskRun(task, self._context, tell).run()
                return
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(RECHECK_S)

    async def _tell(self, id: int, run: asyncio.Task[None]) -> None:
        await asyncio.wait([run])
        try:
            if not (task := await self._context.table.get(id)).told:
                await self._announcer.announce(wording.ending(task))
                await self._context.table.mark_told(id)
        except StoreError as error:
            report_store(self._problems, error)

"""Where tasks are handed in and asked after, by the model and by the endpoint alike."""

import asyncio
from typing import Any

from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini.interactions import Interactions
from earsight.i18n import msg, recalled, sentences
from earsight.problems import Problems
from earsight.storage.costs import CostTracker, OverBudget
from earsight.storage.database import Store
from earsight.tasks.cleanup import Agents, Cleanup
from earsight.tasks.outputs import Outputs
from earsight.tasks.requests import TaskRequests
from earsight.tasks.run import TaskContext
from earsight.tasks.schedules import Schedules
from earsight.tasks.spec import TaskSpec
from earsight.tasks.supervisor import Supervisor
from earsight.tasks.table import Task, TaskStatus, TaskTable
from earsight.toolkit.recital import Recital
from earsight.tools.toolbox import Toolbox
from earsight.types import Announcer, ToolError

MAX_UNTOLD = 100


class TaskManager:
    """Its methods raise `ToolError`, `Failure` or `StoreError`."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        service: Interactions,
        toolbox: Toolbox,
        announcer: Announcer,
        bus: Bus,
        problems: Problems,
        budget: CostTracker,
    ) -> None:
        self._budget = budget
        self._service = service
        self._problems = problems
        self._table = TaskTable(store, bus)
        self._outputs = Outputs(toolbox.workspace, self._table)
        self._music = Recital(announcer)
        self.agents = Agents(store, service)
        self._requests = TaskRequests(
            settings, self._table, self.agents, self._outputs, toolbox.runner, toolbox.skill_folder
        )
        context = TaskContext(
            service,
            self._table,
            self._requests,
            self._outputs,
            toolbox.runner,
            problems,
            budget,
            bus,
        )
        self._cleanup = Cleanup(store, problems, service, settings.tasks.keep_hours * 3600)
        self._supervisor = Supervisor(
            store, context, announcer, settings.tasks.at_once, self._cleanup.reconsider
        )
        self.schedules = Schedules(store, problems, self._supervisor.reconsider)
        self.running = False
        """Until it is, tasks are only written down."""

    async def run(self) -> None:
        self.running = True
        async with asyncio.TaskGroup() as group:
            for part in self._supervisor, self._cleanup, self.schedules, self._music:
                group.create_task(part.run())

    async def check(self, spec: TaskSpec) -> TaskSpec:
        """The spec as it will be carried out. A follow-up stays with its saved agent."""
        await self._requests.check(spec)
        if spec.after and spec.kind == "agent" and not spec.agent:
            parent = await self._table.get(spec.after)
            return spec.model_copy(update={"agent": parent.spec.agent})
        return spec

    async def start(self, spec: TaskSpec, picture: bytes | None = None) -> Task:
        spec = await self.check(spec)
        if len(await self._table.untold()) >= MAX_UNTOLD:
            raise ToolError(
                msg("{limit} tasks are under way or yet to be announced.", limit=MAX_UNTOLD)
            )
        try:
            self._budget.afford(spec.kind)
        except OverBudget as over:
            raise ToolError(sentences(over.message, recalled(over.fix))) from None
        try:
            return await self._table.add(spec, picture)
        finally:  # it is written even if the caller has gone away
            self._supervisor.reconsider()

    async def schedule(
        self, spec: TaskSpec, repeat: str, *, undoable: bool = False
    ) -> dict[str, Any]:
        return await self.schedules.add(await self.check(spec), repeat, undoable=undoable)

    async def get(self, id: int) -> Task:
        return await self._table.get(id)

    async def latest(self, limit: int) -> list[Task]:
        return await self._table.latest(limit)

    async def cancel(self, id: int) -> Task:
        """It ends here at once. The cleanup tells Google, when that can be reached."""
        try:
            task = await self._table.end(id, TaskStatus.CANCELLED, "", told=True)
        finally:
            self._supervisor.reconsider()
        if task.status is not TaskStatus.CANCELLED:
            raise ToolError(
                msg("Task {id} has ended already: it is {status}.", id=id, status=task.status)
            )
        self._problems.clear("tasks")  # any other task that is held up will say so again
        return task

    async def forget(self, since: float) -> int:
        """Cancel and erase the tasks that were started since then, and the files that they made."""
        try:
            tasks = await self._table.erase(since)
        finally:
            self._supervisor.reconsider()
            self._cleanup.reconsider()
        for task in tasks:
            await self._outputs.remove(task)
            if task.open:
                self._problems.clear("tasks")
        return len(tasks)

    async def clear_google(self) -> int:
        """Wait a little for the cleanup, and count what Google still holds of erased tasks."""
        return await self._cleanup.erased_left()

    async def play(self, id: int) -> None:
        """It starts at the next quiet moment."""
        self._music.start([await self._outputs.music(await self._table.get(id))])

    async def fetch(self, id: int) -> dict[str, list[str]]:
        return await self._outputs.fetch(await self._finished_agent(id), self._service)

    async def save(self, id: int, name: str) -> None:
        await self.agents.save(name, (await self._finished_agent(id)).environment)

    async def _finished_agent(self, id: int) -> Task:
        task = await self._table.get(id)
        if task.open or not task.environment:
            raise ToolError(msg("Task {id} is not an agent that has finished.", id=id))
        return task

"""The routes for tasks, schedules and saved agents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import Field

from earsight.config.tasks import Kind
from earsight.control.bodies import MEDIA_BODY
from earsight.control.models import Base64, Body, Listing, Page, Reply, fitted
from earsight.control.route import route
from earsight.orders import AgentName, Id, Order
from earsight.ports import Sight

_ADDRESS = re.compile(r"\b(https?://|www\.)\w", re.IGNORECASE)


class Task(Protocol):
    def shown(self) -> dict[str, Any]: ...


class Schedules(Protocol):
    async def all(self) -> Sequence[dict[str, Any]]: ...

    async def cancel(self, id: int) -> None: ...


class Agents(Protocol):
    async def names(self) -> Sequence[str]: ...

    async def delete(self, name: str) -> None: ...


class TaskManager(Protocol):
    @property
    def schedules(self) -> Schedules: ...

    @property
    def agents(self) -> Agents: ...

    async def start(self, order: Order, picture: bytes | None) -> Task: ...

    async def schedule(self, order: Order, repeat: str) -> dict[str, Any]: ...

    async def get(self, id: int) -> Task: ...

    async def latest(self, limit: int) -> Sequence[Task]: ...

    async def cancel(self, id: int) -> Task: ...

    async def play(self, id: int) -> None: ...

    async def fetch(self, id: int) -> dict[str, list[str]]: ...

    async def save(self, id: int, name: str) -> None: ...


class _UsersOrder(Order):
    """Whoever holds the token could approve anything, so nothing here asks."""

    web: bool = Field(
        default_factory=bool,
        description="A think task may open any address. Left out, it may if the request names "
        "one, has no image, and follows no task up.",
    )

    @property
    def order(self) -> Order:
        order = Order(**self.model_dump(include=set(Order.model_fields)))
        if "web" not in self.model_fields_set:  # a hostile page can draw out all that the task has
            has_more = self.after or "image" in self.model_fields_set
            order.web = bool(_ADDRESS.search(self.request)) and not has_more
        return order


class NewTask(_UsersOrder):
    image: Base64 | None = None


class NewSchedule(_UsersOrder):
    repeat: str = Field(max_length=200, description="Local time, as in: mon,fri 07:30")


class NewAgent(Body):
    name: AgentName


class Citation(Reply):
    title: str
    url: str


class TaskItem(Reply):
    id: int
    at: str
    request: str
    kind: Kind
    after: int | None
    status: Literal["waiting", "running", "completed", "failed", "cancelled", "unknown"]
    note: str
    result: str | None
    sources: list[Citation]
    files: list[str] = Field(description="Paths in the workspace")


class Schedule(Reply):
    id: int
    request: str
    kind: Kind
    repeat: str
    next_at: str


class Fetched(Reply):
    files: list[str]
    too_large: list[str]


class Numbered(Reply):
    id: int


class Agent(Reply):
    id: str


@dataclass
class TaskApi:
    manager: TaskManager
    sight: Sight

    @route("GET", "/v1/tasks")
    async def tasks(self, query: Page) -> Listing[TaskItem]:
        """The background tasks, newest first."""
        tasks = (await self.manager.latest(query.reach))[query.offset :]
        return query.wrap([TaskItem.of(task.shown()) for task in tasks])

    @route("POST", "/v1/tasks", largest_body=MEDIA_BODY)
    async def start(self, body: NewTask) -> TaskItem:
        """Start a task."""
        view = await fitted(body.image, self.sight)
        return TaskItem.of(
            (await self.manager.start(body.order, view.jpeg if view else None)).shown()
        )

    @route("GET", "/v1/tasks/{id}")
    async def show(self, id: Id) -> TaskItem:
        """One task, as it is now."""
        return TaskItem.of((await self.manager.get(id)).shown())

    @route("POST", "/v1/tasks/{id}/cancel")
    async def cancel(self, id: Id) -> TaskItem:
        """Cancel a task that has not ended."""
        return TaskItem.of((await self.manager.cancel(id)).shown())

    @route("POST", "/v1/tasks/{id}/play")
    async def play(self, id: Id) -> Numbered:
        """Play a task's music to the wearer."""
        await self.manager.play(id)
        return Numbered(id=id)

    @route("POST", "/v1/tasks/{id}/fetch")
    async def fetch(self, id: Id) -> Fetched:
        """Bring an agent's files into the workspace."""
        return Fetched.of(await self.manager.fetch(id))

    @route("POST", "/v1/tasks/{id}/save")
    async def save(self, id: Id, body: NewAgent) -> Agent:
        """Save a task's agent under a name."""
        await self.manager.save(id, body.name)
        return Agent(id=body.name)

    @route("GET", "/v1/schedules")
    async def schedules(self, query: Page) -> Listing[Schedule]:
        """The tasks that repeat."""
        return query.cut(Schedule.each(await self.manager.schedules.all()))

    @route("POST", "/v1/schedules")
    async def schedule(self, body: NewSchedule) -> Schedule:
        """Have a task repeat."""
        return Schedule.of(await self.manager.schedule(body.order, body.repeat))

    @route("POST", "/v1/schedules/{id}/cancel")
    async def unschedule(self, id: Id) -> Numbered:
        """End a schedule."""
        await self.manager.schedules.cancel(id)
        return Numbered(id=id)

    @route("GET", "/v1/agents")
    async def agents(self, query: Page) -> Listing[Agent]:
        """The saved agents."""
        return query.cut([Agent(id=name) for name in await self.manager.agents.names()])

    @route("POST", "/v1/agents/{name}/delete")
    async def delete_agent(self, name: str) -> Agent:
        """Delete a saved agent."""
        await self.manager.agents.delete(name.lower())
        return Agent(id=name.lower())

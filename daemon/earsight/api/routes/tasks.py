"""The routes for tasks and their files, schedules and saved agents."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Literal

from aiohttp import web
from pydantic import Field

from earsight.api.bodies import MEDIA_BODY
from earsight.api.route import route
from earsight.api.schemas import ApiError, Base64, Body, Listing, Numbered, Page, Response, fitted
from earsight.config.tasks import TaskKind
from earsight.tasks.manager import TaskManager
from earsight.tasks.spec import AgentName, Id, TaskSpec
from earsight.toolkit.folder import Folder
from earsight.vision.frames import FrameSelector

_ADDRESS = re.compile(r"\b(https?://|www\.)\w", re.IGNORECASE)

# An agent chose the name and the content, so nothing is served as a type that can hold a script.
_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}


class _UserTaskSpec(TaskSpec):
    """Whoever holds the token could approve anything, so nothing here asks."""

    web: bool = Field(
        default_factory=bool,
        description="A think task may open any address. Left out, it may if the request names "
        "one, has no image, and follows no task up.",
    )

    @property
    def spec(self) -> TaskSpec:
        spec = TaskSpec(**self.model_dump(include=set(TaskSpec.model_fields)))
        if "web" not in self.model_fields_set:  # a hostile page can draw out all that the task has
            has_more = self.after or "image" in self.model_fields_set
            spec.web = bool(_ADDRESS.search(self.request)) and not has_more
        return spec


class NewTask(_UserTaskSpec):
    image: Base64 | None = None


class NewSchedule(_UserTaskSpec):
    repeat: str = Field(max_length=200, description="As in: mon,fri 07:30; or an RRULE")


class NewAgent(Body):
    name: AgentName


class Citation(Response):
    title: str
    url: str


class TaskItem(Response):
    id: int
    at: str
    request: str
    kind: TaskKind
    after: int | None
    status: Literal["waiting", "running", "completed", "failed", "cancelled", "unknown"]
    note: str
    result: str | None
    sources: list[Citation]
    files: list[str] = Field(description="Paths in the workspace")


class Schedule(Response):
    id: int
    request: str
    kind: TaskKind
    repeat: str
    next_at: str | None


class Fetched(Response):
    files: list[str]
    too_large: list[str]


class Agent(Response):
    id: str


@dataclass
class TaskApi:
    manager: TaskManager
    frames: FrameSelector

    @route("GET", "/v1/tasks")
    async def tasks(self, query: Page) -> Listing[TaskItem]:
        """The background tasks, newest first."""
        tasks = (await self.manager.latest(query.reach))[query.offset :]
        return query.wrap([TaskItem.of(task.shown()) for task in tasks])

    @route("POST", "/v1/tasks", largest_body=MEDIA_BODY)
    async def start(self, body: NewTask) -> TaskItem:
        """Start a task."""
        view = await fitted(body.image, self.frames)
        return TaskItem.of(
            (await self.manager.start(body.spec, view.jpeg if view else None)).shown()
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
        return Schedule.of(await self.manager.schedule(body.spec, body.repeat))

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


@dataclass
class TaskFileApi:
    manager: TaskManager
    workspace: Folder

    @route("GET", "/v1/tasks/{id}/files/{index}", gives="*/*")
    async def file(self, id: Id, index: Annotated[int, Field(ge=0)]) -> web.Response:
        """One of a task's `files`, counted from 0."""
        paths = (await self.manager.get(id)).shown()["files"][index : index + 1]
        content = await asyncio.to_thread(self.workspace.read, paths[0]) if paths else None
        if content is None:
            raise ApiError(404, "not_found", f"Task {id} has no file {index}.")
        kind = _TYPES.get(PurePosixPath(paths[0]).suffix.lower(), "application/octet-stream")
        return web.Response(body=content, content_type=kind)

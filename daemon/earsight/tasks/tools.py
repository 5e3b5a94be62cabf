"""The model's tools for tasks. What is seldom wanted is explained in the skill `tasks`."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field, ValidationError

from earsight import clock
from earsight.config.tasks import TaskKind
from earsight.gemini.interactions import InteractionError
from earsight.i18n import joined, msg, sentences
from earsight.tasks import wording
from earsight.tasks.manager import TaskManager
from earsight.tasks.schedules import next_moment
from earsight.tasks.spec import AGENT_NAME, Id, TaskSpec
from earsight.toolkit.tool import Effect, Plan, Tool, clip, planner, wrong_arguments
from earsight.types import Action, Result, ToolError
from earsight.vision.tool_camera import CameraIfAllowed, ToolCamera, asked_about

LISTED = 10
_YOUTUBE = (
    "https://youtu.be/",
    "https://www.youtube.com/watch?",
    "https://www.youtube.com/shorts/",
)
"""Google's own, so an address there tells nobody else anything."""
_COSTLY = {
    "research": msg("deep research, for a few dollars"),
    "agent": msg("an agent, for up to a few dollars"),
}


def task_tools(manager: TaskManager, camera: CameraIfAllowed) -> list[Tool]:
    def start_task(
        request: str,
        kind: TaskKind = "think",
        picture: bool = False,
        options: dict[str, Any] | None = None,
    ) -> Plan:
        """Do slow work in the background. picture sends the view."""
        given = dict(options or {})
        repeat = str(given.pop("repeat", ""))
        try:
            spec = TaskSpec.model_validate(given | {"request": request, "kind": kind})
        except ValidationError as error:
            raise wrong_arguments(error) from None
        if repeat:
            next_moment(repeat, clock.local())
        if picture and (repeat or not camera()):
            raise ToolError(msg("This task cannot have a picture."), retry=True)
        return _start(manager, spec, repeat, camera() if picture else None)

    def tasks(id: Id | None = None, do: Annotated[str, Field(max_length=100)] = "") -> Plan:
        """List tasks, or get one's result. do: cancel or play."""
        return _manage(manager, id, do.lower().split())

    return [planner(start_task), planner(tasks)]


def _start(manager: TaskManager, spec: TaskSpec, repeat: str, camera: ToolCamera | None) -> Plan:
    picture = None

    async def prepare() -> None:
        nonlocal picture
        await manager.check(spec)
        if camera:  # now, since the wearer will have looked away by the time they have approved
            picture = await asked_about(camera)

    async def run() -> Any:
        if repeat:
            return {"scheduled": await manager.schedule(spec, repeat, undoable=True)}
        task = await manager.start(spec, picture)
        return sentences(
            msg("Task {id} is accepted, not done. Its result will be announced.", id=task.id),
            "" if manager.running else msg("It starts when the earsight daemon next runs."),
        )

    reach = _third_parties(spec)
    asks = bool(reach or repeat or spec.kind in _COSTLY)
    what = _COSTLY.get(spec.kind, msg("a task"))
    extras = [
        msg("that recurs at {repeat}", repeat=repeat) if repeat else "",
        msg("with a picture") if camera else "",
        *reach,
    ]
    verb = joined(", ", [msg("start {what}", what=what), *extras])
    named = {"video": spec.video, "skills": ", ".join(spec.skills), "agent": spec.agent}
    subject = ". ".join([spec.request, *(f"{key} {v}" for key, v in named.items() if v)])
    return Plan(
        Effect.OUTSIDE if asks else Effect.LOCAL,
        run,
        Action(verb, subject, prose=True),
        prepare,
        must_ask=bool(reach),
        uses_camera=bool(camera),
    )


def _third_parties(spec: TaskSpec) -> list[str]:
    """The ways in which the task could tell what it knows to anybody but Google."""
    ways: list[str] = [msg("using the server {name}", name=name) for name in spec.servers]
    if spec.web:
        ways.append(msg("able to open any web page"))
    if spec.video and not spec.video.startswith(_YOUTUBE):
        ways.append(msg("fetching a video"))
    return ways


def _manage(manager: TaskManager, id: int | None, words: list[str]) -> Plan:
    match id, words:
        case None, [] | ["list"]:
            return _plan(Effect.NONE, _overview, manager)
        case int(), [] | ["get" | "show" | "result"]:
            return _plan(Effect.NONE, _page, manager, id, 1)
        case int(), ["page", number] if number.isdecimal() and int(number):
            return _plan(Effect.NONE, _page, manager, id, int(number))
        case int(), ["cancel"]:
            return _plan(Effect.LOCAL, _cancel, manager, id)
        case int(), ["play"]:
            return _plan(Effect.LOCAL, _play, manager, id)
        case int(), ["unschedule"]:
            plan = _plan(Effect.LOCAL, partial(manager.schedules.cancel, undoable=True), id)
            return replace(plan, prepare=partial(manager.schedules.cancellation, id))
        case int(), ["fetch"]:  # it only adds files, and adds none twice
            return _plan(Effect.NONE, manager.fetch, id)
        case int(), ["save", name] if re.fullmatch(AGENT_NAME, name):
            action = Action(
                msg("keep the agent of task {id} at Google, under the name", id=id), name
            )
            return replace(_plan(Effect.OUTSIDE, manager.save, id, name), action=action)
    raise ToolError(
        "Give an id, and as do: nothing, cancel, play, fetch, page N, unschedule, or save NAME "
        "(letters, digits and dashes).",
        retry=True,
    )


def _plan(effect: Effect, work: Callable[..., Awaitable[Any]], *arguments: Any) -> Plan:
    async def run() -> Any:
        try:
            return await work(*arguments) or msg("Done.")
        except InteractionError as failure:
            raise ToolError(failure.message) from None

    return Plan(effect, run)


async def _overview(manager: TaskManager) -> dict[str, Any]:
    schedules = [s | {"request": clip(s["request"], 120)} for s in await manager.schedules.all()]
    more = {"schedules": schedules, "saved_agents": await manager.agents.names()}
    tasks = [wording.summary(task) for task in await manager.latest(LISTED)]
    return {"tasks": tasks} | {key: value for key, value in more.items() if value}


async def _page(manager: TaskManager, id: int, number: int) -> dict[str, Any]:
    return wording.page(await manager.get(id), number)


async def _cancel(manager: TaskManager, id: int) -> dict[str, Any]:
    return wording.summary(await manager.cancel(id))


async def _play(manager: TaskManager, id: int) -> Result:
    await manager.play(id)
    return Result({"output": "It plays when you have stopped speaking."}, pending=True)

"""What each route does."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from aiohttp import web

from earsight.config.secrets import without_secrets
from earsight.config.settings import Settings
from earsight.control import bodies
from earsight.control.errors import ApiError
from earsight.control.stream import stream_events
from earsight.control.tasks import Desk, TaskApi
from earsight.events import Bus, StateChanged
from earsight.ports import Sight, Talk, Unanswered
from earsight.problems import Problems

_MOST_WAITING_QUESTIONS = 16
_CALLS_LISTED = 200


class Records(Protocol):
    """What the tools have stored. Each item is a dataclass with an `id`."""

    async def timers(self) -> Sequence[Any]: ...

    async def list_items(self, name: str) -> Sequence[Any]: ...

    async def calls(self, limit: int) -> Sequence[Any]: ...


class Requests(Protocol):
    """The actions that wait for approval."""

    def open_requests(self) -> Sequence[Any]: ...

    def decide(self, id: str, approve: bool, by: str) -> bool: ...


class Hardware(Protocol):
    def status(self) -> Sequence[Any]: ...

    def heartbeat(self) -> object: ...

    async def try_out(self) -> Sequence[Any]: ...


@dataclass
class Api:
    settings: Settings
    talk: Talk
    sight: Sight
    records: Records
    approvals: Requests
    devices: Hardware
    problems: Problems
    bus: Bus
    tasks: Desk
    _waiting_questions: int = 0

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/v1/status", self._status),
            web.get("/v1/events", self._events),
            web.get("/v1/config", self._config),
            web.post("/v1/devices/trial", self._trial),
            web.post("/v1/ask", self._ask),
            web.post("/v1/gestures", self._gesture),
            web.get("/v1/timers", self._timers),
            web.get("/v1/lists/{name}", self._list),
            web.get("/v1/calls", self._calls),
            web.get("/v1/approvals", self._approvals),
            web.post("/v1/approvals/{id}", self._decide),
            *TaskApi(self.tasks, self.sight).routes(),
        ]

    async def answer(self, ask: bodies.Ask) -> dict[str, str]:
        image = await bodies.fitted(ask.image, self.sight)
        try:
            answer = await self.talk.ask(
                ask.text, audio=ask.audio or b"", image=image, aloud=ask.speak
            )
        except Unanswered as error:
            raise ApiError(503, "unanswered", str(error)) from None
        return {"reply": answer.text, "answered_by": answer.by}

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"ok": True})

    async def _status(self, _: web.Request) -> web.Response:
        problems = [asdict(problem) for problem in self.problems.current]
        devices = self.devices.status()
        return web.json_response(
            {"state": self.talk.state, "problems": problems, "devices": devices}
        )

    async def _trial(self, _: web.Request) -> web.Response:
        return _listing(await self.devices.try_out())

    async def _events(self, request: web.Request) -> web.StreamResponse:
        present = [StateChanged(self.talk.state), *self.problems.current]
        return await stream_events(request, self.bus, present)

    async def _config(self, _: web.Request) -> web.Response:
        return web.json_response(without_secrets(self.settings))

    async def _ask(self, request: web.Request) -> web.Response:
        if self._waiting_questions >= _MOST_WAITING_QUESTIONS:
            raise ApiError(429, "busy", f"{_MOST_WAITING_QUESTIONS} questions are waiting already.")
        self._waiting_questions += 1
        try:
            return web.json_response(await self.answer(await bodies.read(request, bodies.Ask)))
        finally:
            self._waiting_questions -= 1

    async def _gesture(self, request: web.Request) -> web.Response:
        self.talk.gesture((await bodies.read(request, bodies.Gestured)).kind)
        return web.json_response({"state": self.talk.state})

    async def _timers(self, _: web.Request) -> web.Response:
        return _listing(await self.records.timers())

    async def _list(self, request: web.Request) -> web.Response:
        return _listing(await self.records.list_items(request.match_info["name"]))

    async def _calls(self, _: web.Request) -> web.Response:
        return _listing(await self.records.calls(_CALLS_LISTED))

    async def _approvals(self, _: web.Request) -> web.Response:
        return _listing(self.approvals.open_requests())

    async def _decide(self, request: web.Request) -> web.Response:
        id, decision = request.match_info["id"], await bodies.read(request, bodies.Decision)
        if not self.approvals.decide(id, decision.approve, "endpoint"):
            raise ApiError(404, "not_found", f"No request {id!r} is open. It may have lapsed.")
        return web.json_response({"id": id, "approved": decision.approve})


def _listing(items: Sequence[Any]) -> web.Response:
    return web.json_response({"items": [asdict(item) for item in items]})

"""The routes that tell how the daemon is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from aiohttp import web

from earsight.control.models import Listing, Reply
from earsight.control.route import route
from earsight.control.stream import stream_events
from earsight.events import Bus, Problem, State, StateChanged
from earsight.ports import Talk
from earsight.problems import Finding, Problems


class Hardware(Protocol):
    def status(self) -> list[dict[str, Any]]: ...

    async def try_out(self) -> Sequence[Finding]: ...


class Health(Reply):
    ok: bool


class Status(Reply):
    state: State
    waiting_questions: int
    problems: list[Problem]
    devices: list[dict[str, Any]]


@dataclass
class StatusApi:
    talk: Talk
    devices: Hardware
    problems: Problems
    bus: Bus

    @route("GET", "/healthz")
    async def health(self) -> Health:
        """Answers once the daemon has started."""
        return Health(ok=True)

    @route("GET", "/v1/status")
    async def status(self) -> Status:
        """The state, the devices, how many questions wait, and each problem with its fix."""
        return Status(
            state=self.talk.state,
            waiting_questions=len(self.talk.waiting_questions),
            problems=self.problems.current,
            devices=self.devices.status(),
        )

    @route("GET", "/v1/events", gives="text/event-stream")
    async def events(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events, starting with the state and the open problems."""
        present = [StateChanged(self.talk.state), *self.problems.current]
        return await stream_events(request, self.bus, present)

    @route("POST", "/v1/devices/trial")
    async def try_devices(self) -> Listing[Finding]:
        """Use the microphone, the speaker and the camera for real, and tell what came of it."""
        return Listing(items=list(await self.devices.try_out()))

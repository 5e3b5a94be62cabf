"""The routes that tell how the daemon is, and the bus as server-sent events."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from aiohttp import web

from earsight.api.route import route
from earsight.api.routes.modes import ModeResponse
from earsight.api.schemas import Listing, Response
from earsight.conversation.conversation import Conversation
from earsight.devices.manager import Devices
from earsight.events import Bus, Event, Problem, Signal, State, StateChanged
from earsight.modes.manager import Modes
from earsight.problems import Finding, Problems

_BACKLOG = 500
_KEEPALIVE_S = 20


class HealthResponse(Response):
    ok: bool


class StatusResponse(Response):
    state: State
    waiting_questions: int
    modes: list[ModeResponse]
    problems: list[Problem]
    devices: list[dict[str, Any]]


@dataclass
class StatusApi:
    conversation: Conversation
    devices: Devices
    problems: Problems
    bus: Bus
    modes: Modes

    @route("GET", "/healthz")
    async def health(self) -> HealthResponse:
        """Answers once the daemon has started."""
        return HealthResponse(ok=True)

    @route("GET", "/v1/status")
    async def status(self) -> StatusResponse:
        """The state, devices, modes and waiting questions, and each problem with its fix."""
        return StatusResponse(
            state=self.conversation.state,
            waiting_questions=len(self.conversation.queue.waiting),
            modes=ModeResponse.each(self.modes.runs),
            problems=self.problems.current,
            devices=self.devices.status(),
        )

    @route("GET", "/v1/events", gives="text/event-stream")
    async def events(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events, starting with the state and the open problems."""
        present = [StateChanged(self.conversation.state), *self.problems.current]
        return await stream_events(request, self.bus, present)

    @route("POST", "/v1/devices/trial")
    async def try_devices(self) -> Listing[Finding]:
        """Use the microphone, the speaker and the camera for real, and tell what came of it."""
        return Listing(items=list(await self.devices.selftest()))


async def stream_events(request: web.Request, bus: Bus, first: list[Event]) -> web.StreamResponse:
    """A reader that falls too far behind is cut off, so that it knows it has missed something."""
    queue: asyncio.Queue[Event] = asyncio.Queue(_BACKLOG)

    def offer(event: Event) -> None:
        if isinstance(event, Signal):
            return
        if not queue.full():
            queue.put_nowait(event)
        elif request.transport:
            request.transport.abort()

    response = web.StreamResponse(
        headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"}
    )
    for event in first:
        offer(event)
    with bus.subscribed(offer), suppress(ConnectionError):
        await response.prepare(request)
        while True:
            try:
                async with asyncio.timeout(_KEEPALIVE_S):
                    event = await queue.get()
            except TimeoutError:
                await response.write(b": keepalive\n\n")
            else:
                shown = {f.name: getattr(event, f.name) for f in fields(event) if f.repr}
                data = json.dumps({"type": event.type, **shown})
                await response.write(f"event: {event.type}\ndata: {data}\n\n".encode())
    return response

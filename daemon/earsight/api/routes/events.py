"""The bus as server-sent events, and what of it a client that comes late can still see."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from aiohttp import web
from pydantic import Field

from earsight import events
from earsight.api.route import ON_REVOKED, route
from earsight.api.schemas import ApiError, Body
from earsight.clock import now
from earsight.conversation.conversation import Conversation
from earsight.events import Bus, Event, State, StateChanged
from earsight.problems import Problems

MOST_REPLAYED = 400
REPLAYED_S = 3600

_BACKLOG = 500
_KEEPALIVE_S = 20


@dataclass(frozen=True)
class Replay(Event):
    type = "replay"
    events: list[dict[str, Any]]


@dataclass(frozen=True)
class Revoked(Event):
    type = "revoked"


class RecentEvents:
    """The conversation of the last hour. It is held here, so that no client need store it."""

    def __init__(self) -> None:
        self._events: deque[tuple[float, Event]] = deque(maxlen=MOST_REPLAYED)
        self.jpeg: bytes | None = None

    def on_event(self, event: Event) -> None:
        match event:
            case events.Forgotten():
                self._events.clear()
                self.jpeg = None
            case events.PictureSent():
                self.jpeg = event.jpeg
                self._add(replace(event, jpeg=b""))
            case events.ToolCalled():
                self._add(replace(event, arguments={}))
            case events.Transcript() | events.TextShown() | events.Source():
                self._add(event)
            case StateChanged():
                if event.state is State.PRIVATE:
                    self.jpeg = None
                if event.state not in (State.THINKING, State.SPEAKING):  # it separates turns
                    self._add(event)

    def replay(self) -> Replay:
        self._expire()
        return Replay([_as_json(event) for _, event in self._events])

    def _add(self, event: Event) -> None:
        self._expire()
        self._events.append((now(), event))

    def _expire(self) -> None:
        while self._events and self._events[0][0] < now() - REPLAYED_S:
            self._events.popleft()


class Following(Body):
    replay: bool = Field(default=False, description="Begin with the recent conversation")
    keepalive_s: float = Field(
        default=_KEEPALIVE_S, ge=1, le=60, description="The longest that the stream is silent"
    )


@dataclass
class EventApi:
    conversation: Conversation
    problems: Problems
    bus: Bus
    recent: RecentEvents

    @route("GET", "/v1/events", gives="text/event-stream")
    async def follow(self, request: web.Request, query: Following) -> web.StreamResponse:
        """Server-sent events, starting with the state and the open problems."""
        past = [self.recent.replay()] if query.replay else []
        first = [*past, StateChanged(self.conversation.state), *self.problems.current]
        return await stream_events(request, self.bus, first, query.keepalive_s)

    @route("GET", "/v1/picture", gives="image/jpeg")
    async def picture(self) -> web.Response:
        """The last picture that was sent to the model. Privacy and forgetting drop it."""
        if self.recent.jpeg is None:
            raise ApiError(404, "not_found", "No picture is held.")
        return web.Response(body=self.recent.jpeg, content_type="image/jpeg")


async def stream_events(
    request: web.Request, bus: Bus, first: list[Event], keepalive_s: float = _KEEPALIVE_S
) -> web.StreamResponse:
    """A reader that falls too far behind is cut off, so that it knows it has missed something."""
    queue: asyncio.Queue[Event] = asyncio.Queue(_BACKLOG)
    ended = asyncio.Event()

    def offer(event: Event) -> None:
        if isinstance(event, events.Signal):
            return
        if not queue.full():
            queue.put_nowait(event)
        elif request.transport:
            request.transport.abort()

    async def on_revoked() -> None:
        offer(Revoked())
        await ended.wait()

    request[ON_REVOKED] = on_revoked
    response = web.StreamResponse(
        headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"}
    )
    for each in first:
        offer(each)
    with bus.subscribed(offer), suppress(ConnectionError):
        await response.prepare(request)
        event = None
        while not isinstance(event, Revoked):
            try:
                async with asyncio.timeout(keepalive_s):
                    event = await queue.get()
            except TimeoutError:
                await response.write(b": keepalive\n\n")
            else:
                data = json.dumps(_as_json(event))
                await response.write(f"event: {event.type}\ndata: {data}\n\n".encode())
        await response.write_eof()
    ended.set()
    return response


def _as_json(event: Event) -> dict[str, Any]:
    return {"type": event.type} | {f.name: getattr(event, f.name) for f in fields(event) if f.repr}

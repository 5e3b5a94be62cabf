"""The bus as server-sent events."""

import asyncio
import json
from contextlib import suppress
from dataclasses import fields

from aiohttp import web

from earsight.events import Bus, Event

_BACKLOG = 500
_KEEPALIVE_S = 20


async def stream_events(request: web.Request, bus: Bus, first: list[Event]) -> web.StreamResponse:
    """A reader that falls too far behind is cut off, so that it knows it has missed something."""
    queue: asyncio.Queue[Event] = asyncio.Queue(_BACKLOG)

    def offer(event: Event) -> None:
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

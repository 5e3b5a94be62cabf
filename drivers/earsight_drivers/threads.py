"""A thread for a native library that may hang, and must then not hold up the daemon's exit."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar

JOIN_S = 1.5

on_stop: ContextVar[Callable[[asyncio.Future[Exception | None]], None]] = ContextVar("on_stop")
"""Whoever runs the drivers may set this. It gets the end of each thread that is told to stop."""


def call_from_thread(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # a thread that hung may come back after the loop has closed
        loop.call_soon_threadsafe(callback)


@asynccontextmanager
async def own_thread(
    work: Callable[[], None], stop: Callable[[], None]
) -> AsyncIterator[asyncio.Future[Exception | None]]:
    """Run `work`, which opens and closes what it uses. The future gives what it raised."""
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[Exception | None] = loop.create_future()

    def run() -> None:
        outcome = None
        try:
            work()
        except Exception as error:
            outcome = error
        call_from_thread(loop, lambda: ended.set_result(outcome))

    threading.Thread(target=run, daemon=True).start()
    try:
        yield ended
    finally:
        stop()
        if watch := on_stop.get(None):
            watch(ended)
        await asyncio.wait([ended], timeout=JOIN_S)

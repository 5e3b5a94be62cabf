"""Work beside the event loop: a driver's background tasks, and threads for native libraries."""

import asyncio
import ctypes
import os
import platform
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from functools import cache

JOIN_S = 1.5

on_stop: ContextVar[Callable[[asyncio.Future[Exception | None]], None]] = ContextVar("on_stop")
"""Whoever runs the drivers may set this. It gets the end of each thread that is told to stop."""

Work = Callable[[], Awaitable[None]]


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


async def together(*works: Work | None) -> None:
    """Run them until all are done. The first to fail ends the rest."""

    async def run(work: Work) -> None:
        await work()

    async with asyncio.TaskGroup() as group:
        for work in filter(None, works):
            group.create_task(run(work))


@cache
def silence_c_libraries() -> None:
    """Point C's `stderr` at nothing. Python writes to the descriptor, and is not affected.

    ALSA, JACK, PortAudio and FFmpeg all chatter there, some with no switch to stop it, and
    FFmpeg repeats URLs with their passwords. Redirecting the descriptor would lose our own log.
    """
    if platform.libc_ver()[0] != "glibc":  # elsewhere the variable may be read-only
        return
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    if nowhere := libc.fopen(os.devnull.encode(), b"we"):
        ctypes.c_void_p.in_dll(libc, "stderr").value = nowhere

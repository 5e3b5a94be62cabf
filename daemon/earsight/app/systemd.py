"""Tells systemd that the daemon is ready, and then that its audio loop still turns."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

PINGS_PER_PERIOD = 4


@asynccontextmanager
async def supervised(heartbeat: Callable[[], object]) -> AsyncIterator[None]:
    """The watchdog is fed only while what `heartbeat` gives keeps changing."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        yield
        return
    period_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6

    def notify(state: bytes) -> None:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to:
            to.setblocking(False)
            to.sendto(state, f"\0{address[1:]}" if address.startswith("@") else address)

    async def feed() -> None:
        last = None
        while period_s:
            await asyncio.sleep(period_s / PINGS_PER_PERIOD)
            if last != (last := heartbeat()):
                notify(b"WATCHDOG=1")

    notify(b"READY=1")
    feeding = asyncio.create_task(feed())
    try:
        yield
    finally:
        feeding.cancel()
        notify(b"STOPPING=1")

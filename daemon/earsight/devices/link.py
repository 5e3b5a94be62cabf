"""One device's connection: made, lent to the parts that use it, and made again when it fails."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any, Protocol

from earsight.backoff import backoff_s
from earsight.devices.health import NOUNS, Health, as_fault
from earsight_drivers.types import Device, DeviceError, Parts

CONNECT_S = 30
LONGEST_WAIT_S = 5
HELD_S = 20
"""A connection that lasted this long was a good one, so the next try comes at once."""

EXTRAS = ("buttons", "display")
"""Models of one make differ in these, so their lack is no fault."""


class Socket(Protocol):
    """The daemon's end of one part, into which a connected device is plugged."""

    async def serve(self, part: Any, /) -> None:
        """Use the part until cancelled. Raising ends the connection."""


class Link:
    def __init__(self, device: Device, sockets: Mapping[str, Socket], health: Health) -> None:
        self._device = device
        self._sockets = sockets
        self._health = health
        self.tried = asyncio.Event()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        task = asyncio.current_task()
        failures = 0
        while True:
            began = loop.time()
            try:
                async with AsyncExitStack() as connection:
                    async with asyncio.timeout(CONNECT_S):
                        parts = await connection.enter_async_context(self._device.connect())
                    await self._serve(parts)
            except Exception as error:
                self._health.failed(self._sockets, as_fault(error))
                self.tried.set()
            if task and task.cancelling():  # a driver's error took the place of the cancellation
                raise asyncio.CancelledError
            failures = 1 if loop.time() - began >= HELD_S else failures + 1
            await asyncio.sleep(backoff_s(failures, longest_s=LONGEST_WAIT_S))

    async def _serve(self, parts: Parts) -> None:
        jobs = [asyncio.ensure_future(parts.watch())] if parts.watch else []
        for name, socket in self._sockets.items():
            if (part := getattr(parts, name)) is not None:
                jobs.append(asyncio.create_task(socket.serve(part)))
            elif name in EXTRAS:
                self._health.works(name)
            else:
                message = f"The chosen device has no {NOUNS.get(name, name)}."
                self._health.failed([name], DeviceError(message, f"Choose one with --{name}."))
        asyncio.get_running_loop().call_soon(self.tried.set)  # after each job's first step
        try:
            await asyncio.gather(*jobs)
            await asyncio.Future()
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

"""A headset's microphone, which is open only while it is read."""

import asyncio

from earsight_drivers.chores import together
from earsight_drivers.host import HostMic
from earsight_drivers.types import Microphone


class HeadsetMic:
    """It is opened by a read and closed by a `rest`, since even a stopped stream may record."""

    gated = False
    drops_silently = True
    """When the voice link (SCO) drops, PipeWire keeps the source running, on zeros."""

    def __init__(self, source: str) -> None:
        self._device = HostMic(source)
        self._wanted, self._unwanted = asyncio.Event(), asyncio.Event()
        self._mic: Microphone | None = None
        self._opened = asyncio.Event()

    async def read(self, seconds: float) -> bytes:
        self._wanted.set()
        while not self._mic:
            self._opened.clear()
            await self._opened.wait()
        return await self._mic.read(seconds)

    def rest(self) -> None:
        self._mic = None
        self._wanted.clear()
        self._unwanted.set()

    async def switch(self) -> None:
        while True:
            await self._wanted.wait()
            self._unwanted.clear()
            async with self._device.connect() as parts, asyncio.TaskGroup() as group:
                watching = group.create_task(together(parts.watch))
                if not self._unwanted.is_set():
                    self._mic = parts.mic
                    self._opened.set()
                await self._unwanted.wait()
                watching.cancel()

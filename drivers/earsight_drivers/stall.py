"""Notices a speaker that has stopped taking audio. It costs nothing while none is played."""

import asyncio
from collections.abc import Callable

from earsight_drivers.types import DeviceError

STALL_S = 2


class StallDetector:
    def __init__(self, waiting: Callable[[], int], stalled: DeviceError) -> None:
        """`waiting` counts the bytes that the speaker has yet to take."""
        self._waiting = waiting
        self._stalled = stalled
        self._written = 0
        self._activity = asyncio.Event()

    def add(self, size: int) -> None:
        """Note bytes that were queued, or with a negative size, that were taken back."""
        self._written += size
        self._activity.set()

    async def until_idle(self) -> None:
        """Return when a spell of playing is over. Raise if the speaker hangs during it."""
        await self._activity.wait()
        while self._activity.is_set() or self._waiting():
            self._activity.clear()
            waiting, taken = self._waiting(), self._taken()
            await asyncio.sleep(STALL_S)
            if waiting and self._waiting() and self._taken() == taken:
                raise self._stalled

    def _taken(self) -> int:
        return self._written - self._waiting()

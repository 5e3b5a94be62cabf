"""Notices a driver's thread that never ends. It cannot be killed, so only a restart mends it.

It may spin on a core, or hold a lock without which no sound device opens again.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from earsight.events import Earcon
from earsight.ports import Announcement
from earsight.problems import Problems

STUCK_S = 30
PART = "driver"
MESSAGE = "A device's driver is stuck, and may be draining the battery."
FIX = "earsight is about to restart by itself."


class StuckThreads:
    def __init__(self, problems: Problems, announcer: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._announcer = announcer
        self._stuck: set[asyncio.Future[Any]] = set()

    @property
    def found(self) -> bool:
        return bool(self._stuck)

    def expect(self, ended: asyncio.Future[Any]) -> None:
        """A thread has been told to stop."""
        overdue = ended.get_loop().call_later(STUCK_S, self._report, ended)
        ended.add_done_callback(lambda _: overdue.cancel())

    def _report(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.add(ended)
        ended.add_done_callback(self._clear)
        if self._problems.report(PART, MESSAGE, FIX):
            self._announcer(Announcement(f"{MESSAGE} {FIX}", Earcon.ERROR))

    def _clear(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.remove(ended)
        if not self._stuck:
            self._problems.clear(PART)

"""A native library's thread cannot be killed, and one that never ends may be keeping a core busy.

Its device works again on a new thread, so nothing else would show that the battery is draining.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from earsight.events import Earcon
from earsight.ports import Announcement
from earsight.problems import Problems

STUCK_S = 30
MESSAGE = "A device's driver is stuck, and may be draining the battery."
FIX = "Restart earsight."


class StuckThreads:
    def __init__(self, problems: Problems, announcer: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._announcer = announcer
        self._stuck: set[asyncio.Future[Any]] = set()

    def expect(self, ended: asyncio.Future[Any]) -> None:
        """A thread has been told to stop."""
        overdue = ended.get_loop().call_later(STUCK_S, self._report, ended)
        ended.add_done_callback(lambda _: overdue.cancel())

    def _report(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.add(ended)
        ended.add_done_callback(self._clear)
        if self._problems.report("driver", MESSAGE, FIX):
            self._announcer(Announcement(f"{MESSAGE} {FIX}", Earcon.ERROR))

    def _clear(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.remove(ended)
        if not self._stuck:
            self._problems.clear("driver")

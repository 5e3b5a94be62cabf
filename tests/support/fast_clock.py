"""An event loop whose clock stands still while there is work, and jumps when there is none.

Sockets on loopback, threads and child processes stay real. A test that waits out a minute of
deadlines takes a moment, and the load on the machine cannot change what it sees.
"""

import asyncio
import selectors
from contextlib import ExitStack
from unittest.mock import patch

from earsight import clock
from tests.support.host_clock import HostClock


class _JumpingSelector(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.now = 1000.0
        self.outside_work = 0

    def select(self, timeout=None):
        self.now += 1e-6  # or a wait for the last rounding error would never end
        if (ready := super().select(0)) or timeout == 0:
            return ready
        if self.outside_work or timeout is None:
            return super().select(1)
        self.now += timeout
        return []


class FastClockLoop(asyncio.SelectorEventLoop):
    """Time waits for work in threads, but not for a child process or a server on another loop.

    Until it is closed, the host's clocks are `host`, which keeps pace with it.
    """

    def __init__(self):
        super().__init__(_JumpingSelector())
        self.host = HostClock(self.time)
        self._patches = ExitStack()
        self._patches.enter_context(patch.object(clock, "read_host", self.host))
        self._patches.enter_context(clock.Clock().installed())

    def close(self):
        super().close()
        self._patches.close()

    def time(self):
        return self._selector.now

    def skip(self, seconds):
        self._selector.now += seconds

    def run_in_executor(self, executor, func, *args):
        future = super().run_in_executor(executor, func, *args)
        self._selector.outside_work += 1
        future.add_done_callback(self._work_done)
        return future

    async def shutdown_default_executor(self, timeout=None):
        await super().shutdown_default_executor()  # a time limit would be over at once

    def _work_done(self, _):
        self._selector.outside_work -= 1

"""With no systemd to do it, `earsight run` restarts itself when a driver's thread is stuck."""

import asyncio
import logging
import os
import sys
from typing import NoReturn

from earsight.cli.no_sound import is_attended
from earsight.devices import stuck
from earsight.events import Bus, Event, Problem, ProblemCleared
from earsight.problems import Problems

log = logging.getLogger(__name__)

NOTICE_S = 8
"""Time for the announcement, if the speaker still works."""


class RestartWhenStuck:
    def __init__(self, daemon: asyncio.Task[object]) -> None:
        self._daemon = daemon
        self._reports = 0
        self.due = False

    def on_event(self, event: Event) -> None:
        match event:
            case Problem(part=stuck.PART) if is_attended():  # else the watchdog sees to it
                self._reports += 1
                self._daemon.get_loop().call_later(NOTICE_S, self._stop)
            case ProblemCleared(part=stuck.PART):
                self._reports -= 1

    def _stop(self) -> None:
        if self._reports and not self._daemon.cancelling():
            self.due = True
            self._daemon.cancel()


def watch_threads(stopped: list[asyncio.Future[Exception | None]], bus: Bus) -> None:
    """For threads from before the daemon began to watch its own."""
    watcher = stuck.StuckThreads(Problems(bus), lambda _: None)
    for ended in stopped:
        watcher.expect(ended)


def exec_again() -> NoReturn:
    """This ends every thread, and keeps the process id and the terminal."""
    log.warning("restarting, since a driver is stuck")
    sys.stdout.flush()
    # A native library may hold its device open, and need not have marked it close-on-exec.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    # Not `execv`: a thread may have hung with C's environment steered at one sound device.
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ)

"""The process's clocks. Nothing else reads the host's.

`now` is for deadlines and capture times, which end with the process. `stamp` is for all that is
stored, erased by age or expired, and `read` gives the timeline that turns stamps into ages and
dates. `local` is for telling the time.
"""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path

from earsight.clock.timeline import Reading, Timeline

# The monotonic clock of Linux stops while the device is suspended.
_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def now() -> float:
    return asyncio.get_running_loop().time()


def read() -> Timeline:
    """The time at this moment. Any thread may ask."""
    return _clocks[-1].read()


def stamp() -> float:
    return read().stamp


def age(stamp: float) -> float:
    """At least this long has passed since then."""
    return read().age(stamp)


def local() -> datetime:
    """What the wall clock shows, with no zone. It takes up any change of the time zone."""
    time.tzset()
    return datetime.fromtimestamp(read().wall)


def read_host() -> Reading:
    return Reading(_boot_id(), time.clock_gettime(_UPTIME), time.time())


class Clock:
    """Keeps a timeline up to date. `on_step` is called, on any thread, at each new segment."""

    def __init__(self, on_step: Callable[[], object] = lambda: None) -> None:
        self._on_step = on_step
        self._timeline: Timeline | None = None
        self._lock = threading.Lock()

    def read(self) -> Timeline:
        with self._lock:
            before, reading = self._timeline, read_host()
            self._timeline = after = before.after(reading) if before else Timeline.starting(reading)
        if before and after.earlier is not before.earlier:
            self._on_step()
        return after

    def resume(self, timeline: Timeline) -> None:
        with self._lock:
            self._timeline = timeline

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Make it the clock of the process."""
        _clocks.append(self)
        try:
            yield
        finally:
            _clocks.remove(self)


_clocks = [Clock()]


@cache
def _boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:  # Android hides it; every start then counts as a new boot
        return uuid.uuid4().hex


def timestamp(stamp: float) -> str:
    """When a record was made."""
    return iso_time(read().date(stamp))


def iso_time(wall: float) -> str:
    return datetime.fromtimestamp(wall).astimezone().isoformat(timespec="seconds")

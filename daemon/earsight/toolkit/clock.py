"""The two kinds of time that a timer can follow."""

import time
import uuid
from datetime import datetime
from pathlib import Path

from earsight import clock
from earsight.clock import now


class Clock:
    def __init__(self) -> None:
        try:
            self.boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        except OSError:  # Android hides it; every start then counts as a new boot
            self.boot = uuid.uuid4().hex

    def uptime(self) -> float:
        """Seconds that nobody can set. All processes of one boot agree on them."""
        suspended = 0.0
        if hasattr(time, "CLOCK_BOOTTIME"):  # the loop's clock stops while the device sleeps
            suspended = time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()
        return now() + round(suspended, 1)

    def wall(self) -> float:
        """Seconds since the epoch. It also takes up any change of the time zone."""
        time.tzset()
        return time.time()


def timestamp(stamp: float) -> str:
    return iso_time(clock.read().date(stamp))


def iso_time(epoch_s: float) -> str:
    return datetime.fromtimestamp(epoch_s).astimezone().isoformat(timespec="seconds")

"""A host whose clock a test can set, and which it can suspend and reboot."""

import time
import uuid

from earsight.clock.timeline import Reading


class HostClock:
    """It stands in for `earsight.clock.read_host`, and keeps pace with `seconds`."""

    def __init__(self, seconds):
        self._seconds = seconds
        self.wall_offset = time.time() - seconds()
        self.reboot()

    def __call__(self):
        now = self._seconds()
        return Reading(self._boot, now + self._uptime_offset, now + self.wall_offset)

    @property
    def wall(self):
        return self().wall

    def set(self, wall):
        self.step(wall - self.wall)

    def step(self, seconds):
        """The wall clock is changed, and no time passes."""
        self.wall_offset += seconds

    def skip(self, seconds=0, *, minutes=0, hours=0, days=0):
        """Time passes, as in a suspend."""
        seconds += 60 * (minutes + 60 * (hours + 24 * days))
        self.wall_offset += seconds
        self._uptime_offset += seconds

    def reboot(self, off_s=0):
        self._boot, self._uptime_offset = uuid.uuid4().hex, 20 - self._seconds()
        self.wall_offset += off_s

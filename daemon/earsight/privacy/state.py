"""Whether the wearer wants privacy at a moment, and the file that keeps that.

It has a file of its own, which is small and is overwritten in place, so that it holds when the
database is damaged or the disk is full.
"""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from earsight import clock
from earsight.clock.timeline import DAY_S, Timeline
from earsight.config.settings import PrivacySettings, span_of

_SIZE = 64


@dataclass(frozen=True)
class PrivacyState:
    private_until: float = 0
    waived_until: float = 0
    """The wearer has ended quiet hours that would have lasted until then."""
    began_at: float | None = None
    """If set, it is a stamp, and privacy lasts for `private_until - began_at` elapsed seconds.

    Otherwise, and always for the quiet hours, times are on the wall clock.
    """

    def lasting(self, seconds: float, timeline: Timeline) -> "PrivacyState":
        return replace(self, private_until=timeline.stamp + seconds, began_at=timeline.stamp)

    def by_the_wall(self, timeline: Timeline) -> "PrivacyState":
        """The same state for as long as the clock does not step. The methods below need it so."""
        if self.began_at is None:
            return self
        left_s = self.private_until - self.began_at - timeline.age(self.began_at)
        return PrivacyState(timeline.wall + left_s, self.waived_until)

    def ends_at(self, now: float, quiet_hours: Sequence[str]) -> float | None:
        """When privacy will end, which may be infinity, or None if there is none now."""
        end = max(now, self.private_until)
        if end < math.inf:
            quiet_until = _quiet_until(end, quiet_hours)
            # A clock that is set back must not stretch the waiver over earlier nights.
            if not end < self.waived_until < quiet_until + DAY_S / 2:
                end = quiet_until
        return end if end > now else None

    def changes_at(self, now: float, quiet_hours: Sequence[str]) -> float:
        starts = (start for start, _ in _spans(now, quiet_hours) if start > now)
        return self.ends_at(now, quiet_hours) or min(starts, default=math.inf)

    def ended(self, now: float, quiet_hours: Sequence[str]) -> "PrivacyState":
        return PrivacyState(0, _quiet_until(now, quiet_hours))


def read(path: Path) -> PrivacyState:
    """A file that is empty or not understood may have asked for privacy, and so it does."""
    try:
        words = path.read_bytes().split()
        wanted = PrivacyState(*map(float, words)) if words else PrivacyState(math.inf)
    except FileNotFoundError:
        return PrivacyState()
    except (OSError, ValueError, TypeError):
        return PrivacyState(math.inf)
    return wanted if wanted.private_until < 2**33 else PrivacyState(math.inf)


def is_private(path: Path, settings: PrivacySettings) -> bool:
    """For a command that would open a device with no daemon to ask."""
    timeline = clock.read()
    return read(path).by_the_wall(timeline).ends_at(timeline.wall, settings.quiet_hours) is not None


def write(path: Path, wanted: PrivacyState) -> None:
    numbers = (str(each) for each in astuple(wanted) if each is not None)
    line = " ".join(numbers).ljust(_SIZE - 1) + "\n"
    is_new = not path.exists()
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
            file.write(line.encode())
            file.truncate()
            os.fsync(file)
    except OSError:
        if is_new and not wanted.private_until:  # left empty by a full disk, it would mean private
            path.unlink(missing_ok=True)
        raise


def _quiet_until(moment: float, quiet_hours: Sequence[str]) -> float:
    """Spans that touch or overlap count as one."""
    for start, end in sorted(_spans(moment, quiet_hours)):
        if start <= moment < end:
            moment = end
    return moment


def _spans(around: float, quiet_hours: Sequence[str]) -> Iterator[tuple[float, float]]:
    """In the hour that autumn repeats, a span starts in the first pass and ends in the second."""
    today = datetime.fromtimestamp(around).date()
    for start, end in map(span_of, quiet_hours):
        for day in (today + timedelta(days) for days in (-1, 0, 1)):
            last = datetime.combine(day + timedelta(end < start), end)
            ends = last.timestamp(), last.replace(fold=1).timestamp()
            yield datetime.combine(day, start).timestamp(), max(ends)

"""What is known of the time, from readings of a wall clock that may be wrong; no I/O.

A Pi has no real-time clock: it boots behind, or in 1970, and then steps. So a record carries a
*stamp* and not the wall time. Stamps never go backwards, and while the wall clock is right they
equal it. A *segment* is a stretch of one boot in which the wall clock did not step, and the
segments turn a stamp into an age or a date:

- Within a boot, time is uptime.
- Between boots, the power was off for as long as the wall clocks of both say, if both are trusted.
  Otherwise it may have been any time, so an age has a lower bound and no upper one.
- A clock is trusted unless there is evidence against it: it is before `EARLIEST`, behind the last
  trusted time, or over `LEAP_S` ahead of it. The trusted time may have been the wrong one, so a
  clock that runs steadily for `SETTLE_S` is trusted from then on.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise
from math import inf
from typing import NamedTuple, Self

DAY_S = 86_400
EARLIEST = 1_735_689_600
"""The start of 2025, which is before this program."""
STEP_S = 1
"""NTP slews uptime and the wall clock alike, so they part by this much only in a step."""
BEHIND_S = 60
LEAP_S = 60 * DAY_S
SETTLE_S = DAY_S
NO_BOOT = ""
"""Stands for the boot of records that have no segment, such as those of an earlier release."""
_APART_S = 0.001  # so that no stamp is in two segments


class Reading(NamedTuple):
    boot: str
    uptime: float
    wall: float


class ClockSegment(NamedTuple):
    """A reading, its stamp, and for how long the wall clock then kept pace with uptime."""

    stamp: float
    boot: str
    uptime: float
    wall: float
    trusted: bool
    seconds: float = 0

    @property
    def end(self) -> float:
        return self.stamp + self.seconds

    @property
    def booted_at(self) -> float:
        return self.wall - self.uptime


class ClockFault(Enum):
    UNSET = auto()
    BEHIND = auto()
    LEAPT = auto()


class Cutoff(NamedTuple):
    since: float
    """Whatever has this stamp, or a later one, is certainly within the span."""
    exact: bool
    """If not, something with an earlier stamp may be within it too."""


@dataclass(frozen=True)
class Timeline:
    """The time at one moment. Make it with `of`, and get the next with `after`."""

    earlier: tuple[ClockSegment, ...]
    current: ClockSegment
    # The time that passed before each segment, as a lower and an upper bound on ages need it.
    _least_gaps: Sequence[float]
    _most_gaps: Sequence[float]
    _booted_at: dict[str, float]  # by the last clock of each boot that was trusted

    @classmethod
    def of(cls, segments: Sequence[ClockSegment]) -> Self:
        booted_at = {each.boot: each.booted_at for each in segments if each.trusted}
        return cls(tuple(segments[:-1]), segments[-1], *_gaps(segments, booted_at), booted_at)

    @classmethod
    def starting(cls, reading: Reading) -> Self:
        return cls.of([ClockSegment(reading.wall, *reading, trusted=reading.wall >= EARLIEST)])

    def after(self, reading: Reading) -> Self:
        last = self.current
        same_boot = reading.boot == last.boot
        seconds = max(last.seconds, reading.uptime - last.uptime) if same_boot else last.seconds
        timeline = replace(self, current=last._replace(seconds=seconds))
        steady = same_boot and abs(reading.wall - reading.uptime - last.booted_at) < STEP_S
        if steady and (last.trusted or not timeline._has_settled()):
            return timeline
        past = timeline.segments
        new = ClockSegment(timeline.stamp + _APART_S, *reading, trusted=False)
        suspect = self.of([*past, new])
        # A clock that stepped away and came back is as good as it was.
        returned = any(
            each.trusted and each.boot == new.boot and _agree(each, new) for each in past
        )
        if suspect.fault and not steady and not returned:
            return suspect
        return self.of([*past, new._replace(stamp=max(new.stamp, new.wall), trusted=True)])

    @property
    def segments(self) -> tuple[ClockSegment, ...]:
        return (*self.earlier, self.current)

    @property
    def stamp(self) -> float:
        return self.current.end

    @property
    def wall(self) -> float:
        """What the wall clock shows, right or wrong."""
        return self.current.wall + self.current.seconds

    @property
    def estimate(self) -> float:
        """The wall time if it is trusted, or else the last that was, plus the uptime since."""
        if self.current.trusted:
            return self.wall
        anchor = next((each for each in reversed(self.earlier) if each.trusted), self.current)
        return anchor.wall + anchor.seconds + self.age(anchor.end)

    @property
    def time_of_day(self) -> float:
        """The wall time for reminders. Within a day, the estimate is no better."""
        return self.wall if abs(self.wall - self.estimate) < DAY_S else self.estimate

    @property
    def fault(self) -> ClockFault | None:
        if self.current.trusted:
            return None
        if self.wall < EARLIEST:
            return ClockFault.UNSET
        if _plausible(ahead_s := self.wall - self.estimate):
            return None
        return ClockFault.BEHIND if ahead_s < 0 else ClockFault.LEAPT

    def age(self, stamp: float) -> float:
        """At least this long has passed since then."""
        passed = gap = 0.0
        for segment, gap_before in self._backwards(self._least_gaps):
            if stamp >= segment.stamp:
                return passed + max(0, gap + segment.end - stamp)
            passed, gap = passed + gap + segment.seconds, gap_before
        return passed + segment.stamp - stamp

    def older_than(self, seconds: float) -> float:
        """Whatever has an earlier stamp than this is certainly so old, and may expire."""
        stamp = self._back(seconds, self._least_gaps)
        if self.segment_of(stamp).boot == NO_BOOT:  # its newest record may be from a wrong clock
            return min(stamp, self.wall - seconds)
        return stamp

    def within(self, seconds: float) -> Cutoff:
        since = self._back(seconds, self._most_gaps)
        return Cutoff(since, exact=since < self._back(seconds, self._least_gaps) + _APART_S / 2)

    def date(self, stamp: float) -> float:
        """The wall time of a stamp. A clock that was set later in that boot corrects it."""
        segment = self.segment_of(stamp)
        correction = self._booted_at.get(segment.boot, segment.booted_at) - segment.booted_at
        return self.shown(stamp) + correction

    def shown(self, stamp: float) -> float:
        """What the wall clock showed then."""
        segment = self.segment_of(stamp)
        return stamp + (segment.wall - segment.stamp)

    def stamp_at(self, wall: float) -> float:
        """The inverse of `date`, for searching by time. The future comes after every stamp."""
        later = inf
        for segment, _ in self._backwards(self._least_gaps):
            stamp = segment.stamp + (wall - self.date(segment.stamp))
            dated = segment.boot in self._booted_at or not self._booted_at
            if dated and stamp >= segment.stamp:
                return min(stamp, later)
            later = segment.stamp
        return min(stamp, later)

    def segment_of(self, stamp: float) -> ClockSegment:
        if stamp >= self.current.stamp or not self.earlier:
            return self.current
        return self.earlier[max(0, bisect_right(self.earlier, stamp, key=lambda s: s.stamp) - 1)]

    def _back(self, seconds: float, gaps: Sequence[float]) -> float:
        for segment, gap in self._backwards(gaps):
            if seconds <= segment.seconds + gap:
                return segment.end - min(seconds, segment.seconds)
            seconds -= segment.seconds + gap
        return segment.stamp - seconds

    def _backwards(self, gaps: Sequence[float]) -> Iterable[tuple[ClockSegment, float]]:
        return zip(reversed(self.segments), reversed(gaps), strict=True)

    def _has_settled(self) -> bool:
        """Whether a clock in doubt has gone only forwards for long enough, reboots included."""
        first = self.current
        for segment in reversed(self.earlier):
            if segment.trusted or not _plausible(first.wall - segment.wall - segment.seconds):
                break
            first = segment
        return self.wall >= EARLIEST and self.age(first.stamp) >= SETTLE_S


def resumed(
    segments: Sequence[ClockSegment], newest: float | None, saved_every_s: float, reading: Reading
) -> Timeline:
    """The timeline of a new process, from the saved segments and the newest record's stamp."""
    past = list(segments)
    if newest is not None and (not past or newest > past[-1].end + saved_every_s):
        past.append(ClockSegment(newest, NO_BOOT, newest, newest, trusted=newest >= EARLIEST))
    elif newest is not None and newest > past[-1].end:  # the power was cut between two saves
        past[-1] = past[-1]._replace(seconds=newest - past[-1].stamp)
    return Timeline.of(past).after(reading) if past else Timeline.starting(reading)


def _plausible(off_s: float) -> bool:
    return -BEHIND_S <= off_s <= LEAP_S


def _agree(a: ClockSegment, b: ClockSegment) -> bool:
    return abs(a.booted_at - b.booted_at) <= BEHIND_S


def _gaps(
    segments: Sequence[ClockSegment], booted_at: dict[str, float]
) -> tuple[list[float], list[float]]:
    """Across boots that had no trusted clock, only the sum of the times switched off is known.

    All of it counts as before those boots for the lower bound, and as after them for the upper.
    """
    most = [0.0] + [0 if a.boot == b.boot else inf for a, b in pairwise(segments)]
    least = [0.0] * len(segments)
    dated = [i for i, each in enumerate(segments) if each.boot in booted_at]
    for i, j in pairwise(dated):
        a, b = segments[i], segments[j]
        if j == i + 1 and a.boot == b.boot:
            continue
        running_s = sum(each.seconds for each in segments[i:j])
        off_s = booted_at[b.boot] + b.uptime - (booted_at[a.boot] + a.uptime) - running_s
        if _plausible(off_s):
            most[i + 1 : j + 1] = [0] * (j - i)
            least[i + 1] = most[j] = max(0, off_s)
    return least, most

"""Whether the wearer wants privacy at a moment; no I/O."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from earsight.clock.timeline import DAY_S, Timeline
from earsight.config.keeping import span_of


@dataclass(frozen=True)
class Wish:
    private_until: float = 0
    waived_until: float = 0
    """The wearer has ended quiet hours that would have lasted until then."""
    began_at: float = 0
    """If set, it is a stamp, and privacy lasts for `private_until - began_at` elapsed seconds.

    Otherwise, and always for the quiet hours, times are on the wall clock.
    """

    def lasting(self, seconds: float, timeline: Timeline) -> "Wish":
        return replace(self, private_until=timeline.stamp + seconds, began_at=timeline.stamp)

    def by_the_wall(self, timeline: Timeline) -> "Wish":
        """The same wish for as long as the clock does not step. The methods below need it so."""
        if not self.began_at:
            return self
        left_s = self.private_until - self.began_at - timeline.age(self.began_at)
        return Wish(timeline.wall + left_s, self.waived_until)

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

    def ended(self, now: float, quiet_hours: Sequence[str]) -> "Wish":
        return Wish(0, _quiet_until(now, quiet_hours))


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

"""Which timer a request means. Every caller's choice is made here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from earsight.clock.timeline import Timeline
from earsight.i18n import msg
from earsight.timers.timer import Timer, TimerKind
from earsight.timers.wording import NO_SUCH, titles
from earsight.types import NotFound, ToolError

ALL = "*"


@dataclass(frozen=True)
class Which:
    """All that is given must hold."""

    id: int | None = None
    kinds: Sequence[TimerKind] = ()
    """Any of these."""
    label: str = ""
    """The whole label, or else some of its words in a row. `ALL` allows several matches."""
    at: Sequence[str] = ()
    """Any of these local times: HH:MM, YYYY-MM-DD or YYYY-MM-DDTHH:MM."""
    length_s: float = 0

    def among(self, timers: Iterable[Timer], timeline: Timeline) -> list[Timer]:
        found = [timer for timer in timers if self._fits(timer, timeline)]
        if self.label in ("", ALL):
            return found
        named = [timer for timer in found if timer.label.casefold() == self.label.casefold()]
        words = _words(self.label)
        return named or [t for t in found if words.strip() and words in _words(t.label)]

    def choose(self, timers: Iterable[Timer], timeline: Timeline) -> list[Timer]:
        """Raises `ToolError` unless it is clear what is meant."""
        if not (found := self.among(timers, timeline)):
            raise NotFound(NO_SUCH[self.kinds[0] if self.kinds else "timer"])
        if len(found) > 1 and self.label != ALL:
            unclear = msg(
                "{timers} match, so say which one. List them, and use an id.", timers=titles(found)
            )
            raise ToolError(unclear, retry=True)
        return found

    def _fits(self, timer: Timer, timeline: Timeline) -> bool:
        return (
            self.id in (None, timer.id)
            and (not self.kinds or timer.kind in self.kinds)
            and (not self.length_s or abs(self.length_s - (timer.length_s or -1)) < 0.5)
            and (not self.at or not _times(timer, timeline).isdisjoint(t.zfill(5) for t in self.at))
        )


def _words(text: str) -> str:
    words = re.findall(r"\w+", text.casefold())
    return f" {' '.join(word for word in words if word not in ('a', 'an', 'the', 'my'))} "


def _times(timer: Timer, timeline: Timeline) -> set[str]:
    if timer.paused and timer.local_time:
        return {timer.local_time[11:16]}
    due = datetime.fromtimestamp(round(timeline.wall + timer.left_s(timeline)))
    return {f"{due:%H:%M}", f"{due:%Y-%m-%d}", f"{due:%Y-%m-%dT%H:%M}"}

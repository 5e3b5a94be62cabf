"""One timer, alarm or reminder, as it is stored, and what it becomes when it is changed. No I/O.

A countdown follows elapsed time, so setting the clock does not move it. One that is set for a time
of day follows the local clock, wherever that now is.
"""

import re
import sqlite3
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, time, timedelta
from typing import Any, Literal, Self

from earsight.clock.timeline import DAY_S, LEAP_S, Timeline
from earsight.i18n import msg
from earsight.timers.recurrence import Recurrence
from earsight.types import ToolError

TimerKind = Literal["timer", "alarm", "reminder"]

LONGEST_S = 10 * 366 * DAY_S

_STILL_MEANT_S = 3600
"""A reminder that a corrected clock has passed by less than this is missed, and is not moved."""


@dataclass(frozen=True)
class Timer:
    kind: TimerKind
    label: str
    id: int | None = None
    due_at: float = 0
    """A stamp for a countdown, and otherwise the wall time. It tells one ring from the next."""
    seconds: float | None = None
    """Of a countdown, which runs from the stamp `due_at - seconds`."""
    length_s: float | None = None
    """What the countdown was first set for."""
    local_time: str | None = None
    set_at: float | None = None
    """The stamp at which `local_time` was chosen."""
    paused_s: float | None = None
    """What was left when it was paused."""
    repeat: str | None = None
    repeat_from: str | None = None
    moved_s: float = 0
    """How far this one occurrence has been moved from where `repeat` puts it."""
    missed_at: float | None = None

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        stored = {each.name: row[each.name] for each in fields(cls)}
        # 0.1.0 stored neither of these.
        stored["kind"] = row["kind"] or usual_kind(row["label"], timed=bool(row["local_time"]))
        stored["length_s"] = row["length_s"] or row["seconds"]
        return cls(**stored)

    @property
    def row(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def paused(self) -> bool:
        return self.paused_s is not None

    @property
    def missed(self) -> bool:
        return self.missed_at is not None

    def left_s(self, timeline: Timeline) -> float:
        """Below zero if it is overdue."""
        if self.paused_s is not None:
            return self.paused_s
        if self.seconds is not None:
            return self.seconds - timeline.age(self.due_at - self.seconds)
        due, now = self._due_and_now(timeline)
        return due - now

    def counting(self, seconds: float, timeline: Timeline) -> Self:
        """As a countdown from now, which rings once."""
        once = type(self)(self.kind, self.label, self.id, length_s=self.length_s or seconds)
        return replace(once, due_at=timeline.stamp + seconds, seconds=seconds)

    def at(self, moment: datetime, timeline: Timeline) -> Self:
        due_at, local_time = moment.timestamp(), moment.isoformat()
        return replace(self, due_at=due_at, local_time=local_time, set_at=timeline.stamp, moved_s=0)

    def moved(self, by_s: float, timeline: Timeline) -> Self:
        """Time that is added to one that rings counts from now."""
        before = self.left_s(timeline)
        left = max(0, before) + by_s
        if left <= 0:
            raise ToolError(msg("There is not that much time left."), retry=True)
        if left > LONGEST_S:
            raise ToolError(msg("That is too far off."), retry=True)
        if self.paused and self.repeat:
            raise ToolError(msg("That one is paused. Resume it first."), retry=True)
        if self.paused:
            return replace(self, paused_s=left)
        if self.seconds is not None:
            return self.counting(left, timeline)
        moved = self.at(datetime.fromtimestamp(round(timeline.wall + left)), timeline)
        return replace(moved, moved_s=self.moved_s + round(left - before))

    def pause(self, timeline: Timeline) -> Self:
        left = self.left_s(timeline)
        if not self.repeat and (self.seconds is None or left <= 0):
            raise ToolError(msg("Only a running countdown, or one that repeats, can be paused."))
        return replace(self, paused_s=max(0, left))

    def resume(self, timeline: Timeline) -> Self:
        """One that repeats leaves out what fell due meanwhile."""
        if not self.repeat:
            return self.counting(self.left_s(timeline), timeline)
        running = replace(self, paused_s=None)
        return running if running.left_s(timeline) > 0 else running.following(timeline) or running

    def following(self, timeline: Timeline) -> Self | None:
        """Its next occurrence that is still to come, if it has one."""
        if not (self.repeat and self.repeat_from):
            return None
        due, now = self._due_and_now(timeline)
        this = datetime.fromtimestamp(due - self.moved_s)
        start = min(datetime.fromisoformat(self.repeat_from), this)  # the clock may have been ahead
        latest = max(this, datetime.fromtimestamp(now))
        if not (moment := Recurrence.parse(self.repeat).after(latest, start)):
            return None
        when = datetime.fromtimestamp(first_after(moment, now) or moment.timestamp())
        following = replace(self.at(when, timeline), repeat_from=start.isoformat())
        return following if timeline.current.trusted else replace(following, set_at=self.set_at)

    def _due_and_now(self, timeline: Timeline) -> tuple[float, float]:
        """Both by the wall clock that this one follows."""
        local = datetime.fromisoformat(self.local_time or "")
        due = first_after(local, self.due_at - 1) or local.timestamp()
        if (set_at := self.set_at) is None:
            return due, timeline.time_of_day
        now, shown, dated = timeline.time_of_day, timeline.shown(set_at), timeline.date(set_at)
        if not timeline.segment_of(set_at).trusted:
            now = timeline.wall
            if abs((latest := now - timeline.age(set_at)) - dated) > LEAP_S:
                dated = latest
        if due < dated - _STILL_MEANT_S or dated < shown - DAY_S:
            # Its date came from a wrong clock, but its time of day came from the wearer.
            due = _next_time_of_day(local.time(), dated + (due - shown) // DAY_S * DAY_S)
        return due, now


def usual_kind(label: str, *, timed: bool) -> TimerKind:
    return ("reminder" if label else "alarm") if timed else "timer"


def new_timer(
    timeline: Timeline, *, seconds: float, at: str, repeat: str, label: str, kind: TimerKind | None
) -> Timer:
    """Raises `ToolError`."""
    if (seconds and at) or not (seconds or at or repeat):
        raise ToolError("Give either seconds, above zero, or at.", retry=True)
    timer, now = Timer(kind or usual_kind(label, timed=bool(at or repeat)), label), timeline.wall
    if not repeat:
        return timer.at(_moment(at, now), timeline) if at else timer.counting(seconds, timeline)
    recurrence = Recurrence.parse(repeat)
    if not (seconds or at or recurrence.has_time):
        raise ToolError("One that repeats needs a time of day. Give at.", retry=True)
    start = _moment(at, now) if at else datetime.fromtimestamp(round(now + seconds))
    if re.fullmatch(r"\d\d?:\d\d", at):
        # In the hour that spring skips the first ring is moved, but not the later ones.
        start = datetime.combine(start, time.fromisoformat(at.zfill(5)))
    before = start - timedelta(seconds=1 if seconds or at else 0)
    first = recurrence.after(before, start)
    if not first or first.timestamp() > now + LONGEST_S:
        raise ToolError(msg("That would never ring, or not within ten years."), retry=True)
    timer = timer.at(datetime.fromtimestamp(first_after(first, now) or now), timeline)
    return replace(timer, repeat=repeat, repeat_from=start.isoformat())


def first_after(local: datetime, after: float) -> float | None:
    """A local time in the hour that autumn repeats comes twice."""
    passes = (local.replace(fold=fold).timestamp() for fold in (0, 1))
    return next((each for each in passes if each > after), None)


def _next_time_of_day(at: time, after: float) -> float:
    today = datetime.combine(datetime.fromtimestamp(after), at)
    return first_after(today, after) or (today + timedelta(days=1)).timestamp()


def _moment(text: str, now: float) -> datetime:
    """In local time, with no zone."""
    try:
        due = _due(text, now)
    except (ValueError, OverflowError, ToolError):
        advice = "Write at as HH:MM, fri HH:MM or YYYY-MM-DDTHH:MM, in 24 hours."
        raise ToolError(advice, retry=True) from None
    if not now < due <= now + LONGEST_S:
        shown = f"{datetime.fromtimestamp(now):%Y-%m-%dT%H:%M}"
        raise ToolError(
            msg("That is past, or too far off. It is {shown}.", shown=shown), retry=True
        )
    return datetime.fromtimestamp(due)


def _due(text: str, now: float) -> float:
    if ":" not in text:
        raise ValueError("no time of day")
    if text[0].isalpha():
        weekly, today = Recurrence.parse(text), datetime.fromtimestamp(now)
        if len(text.split()) != 2 or len(weekly.parts.get("byday", "")) != 2:
            raise ValueError("not one day and one time")
        return first_after(weekly.after(today, today) or today, now) or now
    if "-" in text[:5]:
        return first_after(datetime.fromisoformat(text), now) or now
    return _next_time_of_day(time.fromisoformat(text.zfill(5)), now)

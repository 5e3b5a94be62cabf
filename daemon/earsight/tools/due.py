"""When a timer is due, whatever the clock has done since it was set; no I/O."""

import sqlite3
from datetime import datetime, time, timedelta

from earsight.clock.timeline import DAY_S, LEAP_S, Timeline

_STILL_MEANT_S = 3600
"""A reminder that a corrected clock has passed by less than this is missed, and is not moved."""


def seconds_left(timer: sqlite3.Row, timeline: Timeline) -> float:
    """Below zero if it is overdue."""
    if not timer["local_time"]:
        return float(timer["seconds"] - timeline.age(timer["due_at"] - timer["seconds"]))
    local, set_at = datetime.fromisoformat(timer["local_time"]), timer["set_at"]
    due = first_after(local, timer["due_at"] - 1) or local.timestamp()
    if set_at is None:
        return due - timeline.time_of_day
    now, shown, dated = timeline.time_of_day, timeline.shown(set_at), timeline.date(set_at)
    if not timeline.segment_of(set_at).trusted:
        now = timeline.wall
        if abs((latest := now - timeline.age(set_at)) - dated) > LEAP_S:
            dated = latest
    if due < dated - _STILL_MEANT_S or dated < shown - DAY_S:
        # Its date came from a wrong clock, but its time of day came from the wearer.
        due = next_time_of_day(local.time(), dated + (due - shown) // DAY_S * DAY_S)
    return due - now


def next_time_of_day(at: time, after: float) -> float:
    today = datetime.combine(datetime.fromtimestamp(after), at)
    return first_after(today, after) or (today + timedelta(days=1)).timestamp()


def first_after(local: datetime, after: float) -> float | None:
    """A local time in the hour that autumn repeats comes twice."""
    passes = (local.replace(fold=fold).timestamp() for fold in (0, 1))
    return next((each for each in passes if each > after), None)

"""What the device says of timers, alarms and reminders."""

from collections.abc import Sequence
from datetime import datetime

from earsight.clock.timeline import Timeline
from earsight.text import counted
from earsight.timers.timer import Timer


def duration(seconds: float) -> str:
    parts, rest = [], max(1, round(seconds))
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1):
        count, rest = divmod(rest, size)
        if count:
            parts.append(counted(count, unit))
    return " ".join(parts)


def title(timer: Timer) -> str:
    if timer.label:
        return f"your {timer.kind}: {timer.label}"
    if timer.kind == "timer" and timer.length_s:
        return f"your timer of {duration(timer.length_s)}"
    return f"your {timer.kind}"


def titles(timers: Sequence[Timer]) -> str:
    if len(timers) == 1:
        return title(timers[0])
    kinds = [timer.kind for timer in timers]
    return " and ".join(counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))


def was_set(timer: Timer, timeline: Timeline) -> str:
    when = duration(timer.seconds) if timer.seconds else _date(timer, timeline)
    if timer.repeat:
        when += ", repeating" if "=" in timer.repeat else f", repeating {timer.repeat}"
    return f"{timer.kind.capitalize()} set for {when}{f': {timer.label}' if timer.label else ''}."


def outlook(timer: Timer, timeline: Timeline) -> str:
    if timer.local_time:
        return "It stays silent." if timer.paused else f"It rings on {_date(timer, timeline)}."
    return f"It has {duration(timer.left_s(timeline))} left."


def _date(timer: Timer, timeline: Timeline) -> str:
    due = datetime.fromtimestamp(round(timeline.wall + timer.left_s(timeline)))
    year = "" if due.year == datetime.fromtimestamp(timeline.wall).year else f" {due.year}"
    return f"{due:%A %d %B}{year}, {due:%H:%M}"

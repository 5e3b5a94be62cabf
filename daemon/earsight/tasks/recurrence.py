"""When a schedule comes due, in local time: `07:30`, `weekdays 07:30` or `mon,fri 07:30`."""

import re
from datetime import datetime, time, timedelta

from earsight.actions import ToolError

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {
    "daily": range(7),
    "weekdays": range(5),
    "weekends": range(5, 7),
    **{name: range(i, i + 1) for i, day in enumerate(_WEEK) for name in (day, day[:3])},
}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")


def next_moment(repeat: str, after: datetime) -> datetime:
    """Raises `ToolError` if `repeat` is not understood."""
    words = repeat.lower().replace(",", " ").split()
    days = {day for word in words for day in _DAYS.get(word, ())} or set(range(7))
    clocks = [_TIME.fullmatch(word) for word in words if word not in _DAYS]
    if not clocks or not all(clocks):
        raise ToolError("Write repeat like 07:30, weekdays 07:30 or mon,fri 07:30.", retry=True)
    times = [time(int(clock[1]), int(clock[2])) for clock in clocks if clock]
    dates = (after.date() + timedelta(days=ahead) for ahead in range(8))
    moments = (datetime.combine(date, at) for date in dates for at in times)
    return min(moment for moment in moments if moment > after and moment.weekday() in days)

"""When something repeats, in local time with no zone. Words become an RRULE (RFC 5545)."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache

from earsight.types import ToolError

MAX_COUNT = 1000
MAX_TIMES_A_DAY = 48

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {name: day[:2] for day in _WEEK for name in (day, f"{day}s", day[:3])} | {
    "weekdays": "mo,tu,we,th,fr",
    "weekends": "sa,su",
}
_FREQUENCIES = {
    "minute": "minutely", "hour": "hourly", "day": "daily",
    "week": "weekly", "month": "monthly", "year": "yearly",
}  # fmt: skip
_STEP_S = {"minutely": 60, "hourly": 3600, "daily": 86400, "weekly": 7 * 86400}
_PARTS = {"freq", "interval", "count", "until", "wkst", "byday", "bymonth", "byhour", "byminute"}
_MONTHLY_PARTS = {"bymonthday", "bysetpos"}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_WORDS = re.compile(
    rf"(?:every (?:(?P<interval>\d{{1,4}}) )?(?P<unit>{'|'.join(_FREQUENCIES)})s? )?"
    r"(?P<rest>.*?)(?:until (?P<until>\d{4}-\d\d-\d\d) )?"
)
_ADVICE = (
    "That way of repeating is not understood. Write repeat like weekdays 07:30, mon,fri 07:30, "
    "every 2 hours or monthly until 2030-12-31, or as an RRULE."
)


@dataclass(frozen=True)
class Recurrence:
    parts: Mapping[str, str]
    """Of the RRULE, in lower case."""
    times: tuple[time, ...] = ()
    """With none, the time of day is that of the start."""
    clamped: bool = False
    """A month that lacks the start's day takes its last, where an RRULE would skip it."""

    @staticmethod
    def parse(repeat: str) -> "Recurrence":
        """Raises `ToolError`."""
        text = repeat.strip().lower().removeprefix("rrule:")
        try:
            return _from_rrule(text) if "=" in text else _from_words(text)
        except ValueError:
            raise ToolError(_ADVICE, retry=True) from None

    @property
    def has_time(self) -> bool:
        """It needs no start to give it a time of day."""
        return bool(self.times) or "byhour" in self.parts or self._within_a_day

    @property
    def least_gap_s(self) -> float:
        """Between periods. Several times of day that are each named count as one."""
        if self._within_a_day and "byminute" in self.parts:
            return 60
        return self._step_s or 28 * 86400

    def after(self, moment: datetime, start: datetime) -> datetime | None:
        """The first occurrence after `moment`, if any is left. Raises `ToolError`."""
        # An occurrence is at a whole minute, unless it is counted from the start.
        on_the_minute = bool(self.times) or bool(self.parts.keys() & {"byhour", "byminute"})
        start = start.replace(microsecond=0)
        parts = dict(self.parts) | ({"bysecond": "0"} if on_the_minute else {})
        if "byhour" in parts and parts["freq"] != "minutely":
            parts.setdefault("byminute", "0")
        if self.clamped and start.day > 28:
            days = ",".join(map(str, range(28, start.day + 1)))
            parts |= {"bymonthday": days, "bysetpos": "-1"}
            parts |= {"bymonth": str(start.month)} if parts["freq"] == "yearly" else {}
        try:
            if self._step_s and "count" not in parts:  # skip whole periods, to keep the cost flat
                step = timedelta(seconds=self._step_s)
                start += max(0, (moment - start) // step - 1) * step
            until = _until(parts.pop("until")) if "until" in parts else datetime.max
            clocks = [{"byhour": str(at.hour), "byminute": str(at.minute)} for at in self.times]
            found = [_next(parts | clock, start, moment) for clock in clocks or [{}]]
        except (ValueError, OverflowError, IndexError):
            raise ToolError(_ADVICE, retry=True) from None
        return min((each for each in found if each and each <= until), default=None)

    @property
    def _step_s(self) -> int:
        return _STEP_S.get(self.parts["freq"], 0) * int(self.parts.get("interval", 1))

    @property
    def _within_a_day(self) -> bool:
        return self.parts["freq"] in ("minutely", "hourly")


def _from_words(text: str) -> Recurrence:
    if not (said := _WORDS.fullmatch(" ".join(text.replace(",", " ").split()) + " ")):
        raise ValueError(text)
    words = said["rest"].split()
    frequencies = {word for word in words if word in _FREQUENCIES.values()}
    frequencies |= {_FREQUENCIES[said["unit"]]} if said["unit"] else set()
    days = ",".join(_DAYS[word] for word in words if word in _DAYS)
    clocks = [_TIME.fullmatch(word) for word in words if word not in {*_DAYS, *frequencies}]
    times = tuple(time(int(clock[1]), int(clock[2])) for clock in clocks if clock)
    if len(times) < len(clocks) or not (frequencies or days or times):
        raise ValueError(text)
    (frequency,) = frequencies or {"daily"}
    clamped = frequency not in _STEP_S
    if (days and clamped) or (times and frequency in ("minutely", "hourly")):
        raise ValueError(text)
    until = (said["until"] or "").replace("-", "")
    parts = {"freq": frequency, "interval": said["interval"], "byday": days, "until": until}
    return Recurrence(_checked({key: part for key, part in parts.items() if part}), times, clamped)


def _from_rrule(text: str) -> Recurrence:
    return Recurrence(_checked(dict(part.split("=") for part in text.strip(";").split(";"))))


def _checked(parts: dict[str, str]) -> dict[str, str]:
    """Only the rules whose next occurrence is quick to find."""
    frequency = parts.get("freq")
    allowed = _PARTS if frequency in _STEP_S else _PARTS | _MONTHLY_PARTS
    hours, minutes = (parts.get(key, "").count(",") + 1 for key in ("byhour", "byminute"))
    if (
        frequency not in _FREQUENCIES.values()
        or not parts.keys() <= allowed
        or not 0 < int(parts.get("interval", 1)) < 10_000
        or not 0 < int(parts.get("count", 1)) <= MAX_COUNT
        or hours * minutes > MAX_TIMES_A_DAY
    ):
        raise ValueError(parts)
    return parts


def _until(text: str) -> datetime:
    """A date includes the whole of that day."""
    until = datetime.fromisoformat(text.upper() if "t" in text else f"{text}T235959")
    return until.astimezone().replace(tzinfo=None) if until.tzinfo else until


def _next(parts: Mapping[str, str], start: datetime, moment: datetime) -> datetime | None:
    from dateutil.rrule import rrulestr

    # For a rule that never occurs, such as 30 February, dateutil searches up to the year 9999.
    # So it is asked about years just before that one, which have the same calendar.
    ahead = _to_the_last_years(moment.year)
    rule = rrulestr(";".join(map("=".join, parts.items())), dtstart=start + ahead)
    found: datetime | None = rule.after(moment + ahead)
    return found - ahead if found else None


@lru_cache(maxsize=4)
def _to_the_last_years(year: int) -> timedelta:
    like = (each for each in range(9960, 9988) if each % 4 == year % 4)
    same = next(y for y in like if calendar.weekday(y, 3, 1) == calendar.weekday(year, 3, 1))
    return datetime(same, 3, 1) - datetime(year, 3, 1)

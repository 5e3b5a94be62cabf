"""From the slots of a sentence to a time, a date and a recurrence. No I/O.

The sentences in `en.yaml` say which words may stand together. Here every one of them is used, and
what they leave open or contradict raises `NotDone`, with a question or a reason for the wearer.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, date, datetime, time, timedelta
from typing import TYPE_CHECKING

from dateutil.relativedelta import relativedelta

from earsight.i18n import dated, msg
from earsight.intents.context import NotDone
from earsight.speech.grammar import BETWEEN_FILLINGS, plain

if TYPE_CHECKING:
    from earsight.intents.language import Language

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {name: {n} for n, name in enumerate(_DAYS)}
_DAY_GROUPS |= {"weekday": {0, 1, 2, 3, 4}, "weekend": {5, 6}}
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_ADVERBS |= {"yearly": "year", "annually": "year", "everyday": "day", "nightly": "day"}
_PERIODS = {"weeks": 7 * 86400, "days": 86400, "hours": 3600, "minutes": 60}
_LONGEST_NAP = timedelta(hours=3)
_ONE_DAY = timedelta(days=1)
_CONTRADICTION = msg("That does not come to one time. Please say it another way.")


@dataclass(frozen=True)
class When:
    at: datetime | None
    """The first time. None if that is one period from now."""
    repeat: str = ""
    """As `set_timer` takes it."""


@dataclass(frozen=True)
class _Recurrence:
    count: int
    period: str
    weekdays: frozenset[int]

    @property
    def is_within_a_day(self) -> bool:
        return self.period in ("hours", "minutes")


def when(slots: Mapping[str, str], language: "Language", now: datetime) -> When:
    """When a new alarm or reminder is to ring."""
    every = _recurrence(slots["repeat"], language) if "repeat" in slots else None
    days = _days(slots, language, now)
    if every and days and "starting" not in slots:  # "every month on the 3rd" is the one such pair
        is_longer = every.period in ("weeks", "months", "years") and not every.weekdays
        if not (is_longer and "date" in slots):
            raise NotDone(_CONTRADICTION)
    if _names_a_time(slots):
        day, at = _first(slots, language, now, days, every)
    elif every and every.is_within_a_day and not (days or _parts_of_day(slots)):
        day, at = now.date(), None
    else:
        raise NotDone(msg("Say it with a time of day, such as: at nine in the morning."))
    repeat = _as_text(every, days_later=(at.date() - day).days if at else 0) if every else ""
    if "until" in slots:
        if not every or BETWEEN_FILLINGS in slots["until"]:
            raise NotDone(_CONTRADICTION)
        repeat += f" until {_dates(slots['until'], language, now.date(), first=day)[0]}"
    return When(at, repeat)


def times_meant(slots: Mapping[str, str], language: "Language", now: datetime) -> list[str]:
    """All that "my alarm at seven" may mean, as the tool `timers` takes them."""
    days = _days(slots, language, now)
    if not _names_a_time(slots):
        return [day.isoformat() for day in days]
    offsets = _offsets(slots, language)
    form = "%Y-%m-%dT%H:%M" if days else "%H:%M"
    return [f"{_midnight(day) + each:{form}}" for day in days or [now.date()] for each in offsets]


def _first(
    slots: Mapping[str, str],
    language: "Language",
    now: datetime,
    days: list[date],
    every: _Recurrence | None,
) -> tuple[date, datetime]:
    """The day that is meant, and the moment, which is on the next one if it is after midnight."""
    offsets = _offsets(slots, language)
    is_alarm = "waking" in slots or "asleep" in slots
    is_by_the_day = every and not every.is_within_a_day
    if len(offsets) > 1 and (is_by_the_day or (days and days[0] != now.date())):
        # An alarm at six is for the morning, and a reminder for the evening.
        hour = _hour_and_minute(slots, language)[0] % 12
        offsets = [offsets[0 if hour > 6 or (hour and is_alarm) else 1]]
    days = days or [now.date() + n * _ONE_DAY for n in range(-1, 8)]
    if every and every.weekdays:
        days = [days[0] + n * _ONE_DAY for n in range(9)]
        days = [day for day in days if day.weekday() in every.weekdays]
    moments = [(day, _midnight(day) + each) for day in days for each in offsets]
    moments = [(day, at) for day, at in moments if at > now]
    if "asleep" in slots and len(offsets) > 1:  # "wake me at seven" is seldom for the evening
        moments = [(day, at) for day, at in moments if at.hour < 17 or at - now <= _LONGEST_NAP]
    if not moments:
        raise NotDone(msg("That time has passed."))
    return moments[0]


def _names_a_time(slots: Mapping[str, str]) -> bool:
    return bool(slots.keys() & {"hour", "noon", "midnight"})


def _parts_of_day(slots: Mapping[str, str]) -> set[str]:
    return slots.keys() & {"am", "pm", "night", "noon", "midnight"}


def _hour_and_minute(slots: Mapping[str, str], language: "Language") -> tuple[int, int]:
    hours, _, minutes = slots.get("hour", "12").replace(".", ":").partition(":")
    if hours.isdecimal() and len(hours) > 2 and not minutes:  # 630 is 6:30
        hours, minutes = hours[:-2], hours[-2:]
    said = slots.get("minute", minutes)
    hour, minute = language.amount(hours), language.amount(said)
    if minute < 1 and not re.search(r"\d", said):  # half, or a quarter
        minute *= 60
    is_whole = minute % 1 == 0 and ":" not in said
    if (
        hour > 23
        or minute > 59
        or not is_whole
        or (minutes and (len(minutes) < 2 or said != minutes))
    ):
        raise NotDone(msg("That is not a time of day."))
    return int(hour), int(minute)


def _offsets(slots: Mapping[str, str], language: "Language") -> list[timedelta]:
    """What the time may mean, from the start of its day. A night runs on past 24 hours."""
    hour, minute = _hour_and_minute(slots, language)
    is_before = "to_the_hour" in slots
    early, late = hour % 12, hour % 12 + 12
    said = plain(f"{slots.get('am', '')} {slots.get('pm', '')}")
    meanings = {
        "am": {early, early + 24} if early < 6 else {early},
        "pm": {late},
        "night": {early + 24 if early < 6 else late},
        "noon": {12},
        "midnight": {24},
    }
    if hour == 12 and "evening" in said:
        meanings["pm"] = {24}
    elif hour == 12 and is_before and "morning" in said:
        meanings["am"] = {12}
    elif hour == 12 and is_before and said and "afternoon" not in said:
        raise NotDone(
            msg("Is that before noon or before midnight? Please say it again with that word.")
        )
    parts = _parts_of_day(slots)
    is_of_24 = hour > 12 or hour == 0 or (slots.get("hour", "").startswith("0") and not parts)
    hours = {hour, hour + 24} if is_of_24 else {early, late, early + 24}
    hours = hours.intersection(*(meanings[part] for part in parts))
    if not hours:
        raise NotDone(_CONTRADICTION)
    offset = timedelta(minutes=-minute if is_before else minute)
    offsets = [timedelta(hours=each) + offset for each in sorted(hours)]
    on_the_day = [each for each in offsets if timedelta() <= each < _ONE_DAY]
    return on_the_day or offsets[-1:]


def _days(slots: Mapping[str, str], language: "Language", now: datetime) -> list[date]:
    """The days that fit all that was said, in order. Empty if it names none."""
    today, named = now.date(), []
    parts = plain(" ".join(slots[part] for part in _parts_of_day(slots))).split()
    if "tonight" in parts:  # which may have begun yesterday
        named.append([today - _ONE_DAY, today])
    if "today" in slots or "this" in parts:
        named.append([today])
    if "tomorrow" in slots:
        named.append([today + _ONE_DAY])
    for said in slots["date"].split(BETWEEN_FILLINGS) if "date" in slots else ():
        named.append(_dates(said, language, today, first=today))
    if not named:
        return []
    if not (days := [day for day in named[0] if all(day in each for each in named)]):
        raise NotDone(_CONTRADICTION)
    return days


def _dates(said: str, language: "Language", today: date, *, first: date) -> list[date]:
    """The next two days, from `first` on, that fit. The second is for a time that has passed."""
    words = plain(said).split()
    weekdays = {_DAYS.index(word) for word in words if word in _DAYS}
    rest = [word for word in words if word not in _DAYS]
    if "tomorrow" in rest:
        days = [today + (2 if "after" in rest else 1) * _ONE_DAY]
    elif "in" in rest:
        count, period = _interval(rest, language)
        try:
            days = [today + relativedelta(**{period: count})]  # type: ignore[arg-type]
        except (ValueError, OverflowError):
            days = []
    elif figures := [word for word in rest if "/" in word or "-" in word]:
        days = _on_the_calendar(*_in_figures(figures[0]), first)
    elif language.amount(" ".join(rest)):
        days = _on_the_calendar(*_in_words(rest, language), first)
    else:
        return _on_a_weekday(weekdays, today, first, is_next="next" in rest)
    # In the calendar's last year, adding a time of day or a few days could overflow.
    days = [day for day in days if weekdays <= {day.weekday()} and day.year < MAXYEAR]
    if not days:
        raise NotDone(msg("There is no such date ahead."))
    return days


def _on_a_weekday(weekdays: set[int], today: date, first: date, *, is_next: bool) -> list[date]:
    if len(weekdays) != 1:
        raise NotDone(_CONTRADICTION)
    day = first + relativedelta(weekday=min(weekdays))
    later = day + 7 * _ONE_DAY
    if not is_next:
        return [day, later] if day == today else [day]
    if day == today:
        return [later]
    if day.isocalendar().week == today.isocalendar().week:  # people differ on "next Friday"
        raise _which(day, later)
    return [day]


def _in_figures(word: str) -> tuple[int | None, int, int]:
    """The year, month and day."""
    one, two, *third = map(int, re.split("[-/]", word))
    if "-" in word:
        return one, two, third[0]
    if one != two and 0 < min(one, two) <= max(one, two) <= 12:
        raise _which(date(2000, one, two), date(2000, two, one))
    year = third[0] % 2000 + 2000 if third else None
    return year, min(one, two), max(one, two)


def _in_words(words: list[str], language: "Language") -> tuple[int | None, int | None, int]:
    years = [word for word in words if word.isdecimal() and len(word) == 4]
    months = [_MONTHS.index(word) + 1 for word in words if word in _MONTHS]
    rest = " ".join(word for word in words if word not in years)
    # Only "twenty first" and its like are one number in two words.
    numbers = re.sub(r"\b(twenty|thirty) (?=[a-z])", "", rest).split()
    day = language.amount(rest)
    if years[1:] or day % 1 or sum(bool(language.amount(n)) for n in numbers) > 1:
        raise NotDone(_CONTRADICTION)
    return next(map(int, years), None), next(iter(months), None), int(day)


def _on_the_calendar(year: int | None, month: int | None, day: int, first: date) -> list[date]:
    days = []
    for each_year in range(first.year, first.year + 5) if year is None else [year]:
        for each_month in range(1, 13) if month is None else [month]:
            with suppress(ValueError):
                days.append(date(each_year, each_month, day))
    days = [each for each in days if each >= first]
    return days[: 2 if first in days else 1]


def _which(one: date, other: date) -> NotDone:
    first, second = (
        dated(f"{day:%B %-d}", datetime(day.year, day.month, day.day), "MMMMd")
        for day in (one, other)
    )
    return NotDone(
        msg(
            "Do you mean {first} or {second}? Please say it again with that date.",
            first=first,
            second=second,
        )
    )


def _recurrence(said: str, language: "Language") -> _Recurrence:
    words = re.sub("monday (to|through) friday", "weekday", plain(said)).split()
    words = [_ADVERBS.get(word, word) for word in words]
    weekdays = frozenset().union(*(_DAY_GROUPS.get(word.removesuffix("s"), ()) for word in words))
    count, period = _interval(words, language)
    if BETWEEN_FILLINGS in said and not (weekdays and period):
        raise NotDone(msg("I cannot repeat it in that way."))
    if not weekdays:
        return _Recurrence(count, period or "days", weekdays)
    if count == 1 and period in ("", "days", "weeks"):
        return _Recurrence(1, "weeks", weekdays)
    if len(weekdays) == 1 and period in ("", "weeks"):
        return _Recurrence(count, "weeks", weekdays)
    raise NotDone(msg("I cannot repeat it in that way."))


def _interval(words: list[str], language: "Language") -> tuple[int, str]:
    """A count of the longest period that it is a whole number of. The period may be empty."""
    said, factor = " ".join(words), 2 if "other" in words else 1
    long = [f"{unit}s" for unit in ("month", "year") if {unit, f"{unit}s"} & set(words)]
    seconds = language.seconds(said) if language.has_unit(said) else 0
    count = language.amount(said) if any(map(language.has_number, words)) else 1
    if not long and not language.has_unit(said):
        return factor, ""
    if len(long) == 1 and not seconds and count >= 1 and count % 1 == 0:
        return factor * int(count), long[0]
    for period, size in _PERIODS.items():
        if seconds and not long and seconds % size == 0:
            return factor * int(seconds // size), period
    raise NotDone(msg("I cannot count in that way."))


def _as_text(every: _Recurrence, days_later: int) -> str:
    """In words that can be read back."""
    if every.count > 1:
        return f"every {every.count} {every.period}"
    if not every.weekdays:
        adverbs = (adverb for adverb, unit in _ADVERBS.items() if f"{unit}s" == every.period)
        return next(adverbs, "every 1 minute")
    # "Every Monday at midnight" rings on Tuesdays.
    days = {(day + days_later) % 7 for day in every.weekdays}
    groups = (f"{name}s" for name in ("weekday", "weekend") if _DAY_GROUPS[name] == days)
    return next(groups, ",".join(_DAYS[day] for day in sorted(days)))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())

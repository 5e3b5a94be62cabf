"""iCalendar, to and from plain events. It runs in the worker, which imports the libraries."""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from earsight.text import visible

MAX_EVENTS = 20_000
MAX_TEXT = 200
MAX_NOTES = 300

_YEARS = range(1900, 2201)
_EVENT = re.compile(r"^BEGIN:VEVENT\s.*?(?:^END:VEVENT\s|\Z)", re.DOTALL | re.MULTILINE)
_UID = re.compile(r"^UID[:;].*", re.MULTILINE)
_TOO_OFTEN = re.compile(
    r"^RRULE.*(SECONDLY|MINUTELY|BY(SECOND|MINUTE)=\d+,)", re.MULTILINE | re.IGNORECASE
)
"""Anyone can send an invitation, and such a rule would unfold into millions of events."""


@dataclass(frozen=True)
class CalendarEvent:
    """One occurrence. A time with no zone, as of an all-day event, is local wherever one is."""

    title: str
    start: datetime
    end: datetime
    all_day: bool = False
    place: str = ""
    notes: str = ""
    alarms: tuple[datetime, ...] = ()

    def overlaps(self, since: float, until: float) -> bool:
        start, end = self.start.timestamp(), self.end.timestamp()
        return start < until and (end > since or start >= since)


@dataclass(frozen=True)
class Agenda:
    """The events from the day `first` until the day `last`, which is left out."""

    first: date
    last: date
    events: tuple[CalendarEvent, ...]
    unreadable: int


def expand(documents: Sequence[str], first: date, last: date) -> Agenda:
    """Series by series, so that a bad one costs only itself, and a long history little memory."""
    from icalendar import Calendar, Event

    events: list[CalendarEvent] = []
    unreadable = 0
    for document in documents:
        text = re.sub(r"\r?\n[ \t]", "", document)
        series = defaultdict(list)
        for number, block in enumerate(_EVENT.findall(text)):
            series[uid[0] if (uid := _UID.search(block)) else str(number)].append(block)
        try:
            frame = Calendar.from_ical(_EVENT.sub("", text))  # it registers the time zones
        except Exception:
            unreadable += len(series) or 1
            continue
        for blocks in series.values():
            try:
                if any(map(_TOO_OFTEN.search, blocks)):
                    raise ValueError("it repeats too often")
                frame.subcomponents = [Event.from_ical(block) for block in blocks]
                found = list(_occurrences(frame, first, last))
            except Exception:  # the libraries raise many kinds for what others wrote
                found = None
            if found is None or len(events) + len(found) > MAX_EVENTS:
                unreadable += 1
            else:
                events += found
    return Agenda(first, last, tuple(events), unreadable)


def to_ical(event: CalendarEvent, uid: uuid.UUID, now: datetime) -> bytes:
    from icalendar import Alarm, Calendar, Event

    def written(moment: datetime) -> date:
        return moment.date() if event.all_day else moment.astimezone(UTC)

    entry, calendar = Event(), Calendar()
    fields = {"uid": str(uid), "dtstamp": now.astimezone(UTC), "summary": event.title}
    fields |= {"dtstart": written(event.start), "dtend": written(event.end)}
    for name, value in (fields | ({"location": event.place} if event.place else {})).items():
        entry.add(name, value)
    for at in event.alarms:
        entry.add_component(alarm := Alarm(action="DISPLAY"))
        alarm.add("description", event.title)
        alarm.add("trigger", at - event.start)
    calendar.add("prodid", "-//earsight//EN")
    calendar.add("version", "2.0")
    calendar.add_component(entry)
    return bytes(calendar.to_ical())


def one_line(text: object, limit: int = MAX_TEXT) -> str:
    return " ".join(visible(str(text)[:limit]).split())


def _occurrences(calendar: Any, first: date, last: date) -> Iterator[CalendarEvent]:
    import recurring_ical_events

    found = recurring_ical_events.of(calendar).between(first, last)
    taken_until = _moment(first).timestamp()
    for each in sorted(found, key=lambda each: _moment(each.start).timestamp()):
        if str(each.get("STATUS", "")).upper() == "CANCELLED":
            continue
        start, end = _moment(each.start), _moment(each.end)
        alarms = []
        for alarm in each.walk("VALARM"):
            trigger = getattr(alarm.get("TRIGGER"), "dt", None)
            if str(alarm.get("ACTION", "")).upper() not in ("DISPLAY", "AUDIO"):
                continue
            if isinstance(trigger, timedelta):
                alarms.append(_after(end if alarm.TRIGGER_RELATED == "END" else start, trigger))
            elif trigger and taken_until < _moment(trigger).timestamp() <= end.timestamp():
                alarms.append(_moment(trigger))  # a fixed time belongs to one occurrence
        taken_until = end.timestamp()
        yield CalendarEvent(
            one_line(each.get("SUMMARY", "")) or "Untitled",
            _portable(start),
            _portable(end),
            not isinstance(each.start, datetime),
            one_line(each.get("LOCATION", "")),
            one_line(each.get("DESCRIPTION", ""), MAX_NOTES),
            tuple(map(_portable, alarms)),
        )


def _after(moment: datetime, span: timedelta) -> datetime:
    """Days go by the calendar and hours by the clock, which differ when summer time changes."""
    days = timedelta(int(span / timedelta(1)))
    return _portable(moment + days) + (span - days)


def _moment(when: date) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time())


def _portable(moment: datetime) -> datetime:
    """A zone that the file defined exists only in this process."""
    if moment.year not in _YEARS:
        raise ValueError("it would overflow wherever it is shown")
    return moment.astimezone(UTC) if moment.tzinfo else moment

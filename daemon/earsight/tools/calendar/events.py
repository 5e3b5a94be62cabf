"""iCalendar, to and from plain events. It runs in the worker, which imports the libraries."""

import re
import signal
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from earsight.text import visible

MAX_EVENTS = 20_000
MAX_TEXT = 200
MAX_NOTES = 300
SERIES_CPU_S = 30
"""A rule that no day fits is searched up to the year 9999."""

_OUTLOOK_ALL_DAY = "X-MICROSOFT-CDO-ALLDAYEVENT"
"""Its invitations give such an event as from midnight to midnight, in the sender's zone."""
_YEARS = range(1900, 2201)
_EVENT = re.compile(r"^BEGIN:VEVENT\s.*?(?:^END:VEVENT\s|\Z)", re.DOTALL | re.MULTILINE)
_ALARM = re.compile(r"^BEGIN:VALARM\s.*?(?:^END:VALARM\s|\Z)", re.DOTALL | re.MULTILINE)
_UID = re.compile(r"^UID[:;].*", re.MULTILINE)
_DAY = re.compile(r"^DT(?:START|END)\b.*:(\d{8})", re.MULTILINE)
_GOES_ON = re.compile(r"^(RRULE|RDATE|DURATION)", re.MULTILINE | re.IGNORECASE)
_TOO_OFTEN = re.compile(
    r"^RRULE.*(SECONDLY|MINUTELY|BY(SECOND|MINUTE)=\d+,|INTERVAL=0+\b)",
    re.MULTILINE | re.IGNORECASE,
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
    unknown_zone: str = ""
    """A zone that the file names and does not define. The times are then as they were written."""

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
    import recurring_ical_events
    from icalendar import Calendar
    from icalendar.timezone import tzp

    events: list[CalendarEvent] = []
    unreadable = 0
    for document in documents:
        text = re.sub(r"\r?\n[ \t]", "", document)
        series = defaultdict(list)
        for number, block in enumerate(_EVENT.findall(text)):
            uid = _UID.search(_ALARM.sub("", block))  # Apple gives each alarm one too
            series[uid[0] if uid else str(number)].append(block)
        tzp.use_zoneinfo()  # it drops other files' zones, since Outlook gives many the same name
        try:
            frame = Calendar.from_ical(_EVENT.sub("", text))  # it registers the time zones
        except Exception:
            unreadable += len(series) or 1
            continue
        for blocks in series.values():
            if all(_ended_before(block, first) for block in blocks):
                continue
            try:
                if any(map(_TOO_OFTEN.search, blocks)):
                    raise ValueError("it repeats too often")
                with _cpu_limit(SERIES_CPU_S):
                    frame.subcomponents = [*map(_parse, blocks)]
                    zone = _unknown_zone(frame.subcomponents)
                    unfolded = recurring_ical_events.of(frame).between(first, last)
                    found = list(_occurrences(unfolded, _moment(first).timestamp(), zone))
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


def _ended_before(block: str, first: date) -> bool:
    """Google's file holds every event there ever was, and parsing them takes minutes on a Pi."""
    days = _DAY.findall(block)
    return (
        bool(days) and max(days) < f"{first - timedelta(2):%Y%m%d}" and not _GOES_ON.search(block)
    )


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _parse(block: str) -> Any:
    """An event stands without an alarm that is malformed."""
    from icalendar import Alarm, Event

    event = Event.from_ical(_ALARM.sub("", block))
    for alarm in _ALARM.findall(block):
        with suppress(ValueError):
            event.add_component(Alarm.from_ical(alarm))
    return event


def _occurrences(found: Iterable[Any], since: float, unknown_zone: str) -> Iterator[CalendarEvent]:
    for each in sorted(found, key=lambda each: _moment(each.start).timestamp()):
        if str(each.get("STATUS", "")).upper() == "CANCELLED":
            continue
        start, end = _moment(each.start), _moment(each.end)
        alarms = tuple(map(_portable, _alarms(each, since)))
        since = end.timestamp()
        all_day = not isinstance(each.start, datetime)
        if str(each.get(_OUTLOOK_ALL_DAY)).upper() == "TRUE" and start.time() == time():
            all_day, start, end = True, _moment(start.date()), _moment(end.date())
        yield CalendarEvent(
            one_line(each.get("SUMMARY", "")) or "Untitled",
            _portable(start),
            _portable(end),
            all_day,
            one_line(each.get("LOCATION", "")),
            one_line(each.get("DESCRIPTION", ""), MAX_NOTES),
            alarms,
            "" if all_day else unknown_zone,
        )


def _alarms(occurrence: Any, since: float) -> Iterator[datetime]:
    """One at a fixed time belongs to one occurrence: `since` is when the last one ended."""
    start, end = _moment(occurrence.start), _moment(occurrence.end)
    for alarm in occurrence.walk("VALARM"):
        trigger = getattr(alarm.get("TRIGGER"), "dt", None)
        if str(alarm.get("ACTION", "")).upper() not in ("DISPLAY", "AUDIO"):
            continue
        if isinstance(trigger, timedelta):
            yield _after(end if alarm.TRIGGER_RELATED == "END" else start, trigger)
        elif isinstance(trigger, date) and since < _moment(trigger).timestamp() <= end.timestamp():
            yield _moment(trigger)


def _unknown_zone(series: Iterable[Any]) -> str:
    """The library takes a time in such a zone for one with no zone."""
    starts = (event["DTSTART"] for event in series)
    names = (s.params.get("TZID", "") for s in starts if not getattr(s.dt, "tzinfo", True))
    return one_line(next(names, ""))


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

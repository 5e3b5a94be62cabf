"""Announces the events' own alarms, each once, in the device's voice."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from earsight import clock
from earsight.i18n import msg
from earsight.i18n.dates import day_in_words, time_in_words
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.tools.calendar.events import CalendarEvent
from earsight.tools.calendar.source import CalendarSource
from earsight.types import Announcement, Announcer
from earsight.waits import first_of

CHECK_EVERY_S = 20
GRACE_S = 900
"""An alarm that had to wait is still worth saying until this long after its event began."""


class CalendarAlarms:
    def __init__(self, sources: Sequence[CalendarSource], store: Store, announcer: Announcer):
        self._sources = sources
        self._store = store
        self._announcer = announcer
        self._told: set[str] = set()

    async def run(self) -> None:
        with suppress(StoreError):  # an alarm is then said twice, rather than never
            self._told = {
                key for (key,) in await self._store.execute("SELECT key FROM calendar_alarms")
            }
        while True:
            if not (due := self._due()):
                await asyncio.sleep(CHECK_EVERY_S)
                continue
            key, event = min(due.items(), key=lambda each: each[1].start.timestamp())
            await first_of(self._announce(key, event), self._until_outdated(key))

    def _due(self) -> dict[str, CalendarEvent]:
        """Of several alarms that have passed for one event, only the last counts."""
        now, due = clock.read().wall, {}
        agendas = (each.agenda for each in self._sources if each.agenda and each.settings.alarms)
        for event in (event for agenda in agendas for event in agenda.events if event.alarms):
            if passed := [at for alarm in event.alarms if (at := alarm.timestamp()) <= now]:
                begins = (event.end if event.all_day else event.start).timestamp()
                if now < max(begins, *passed) + GRACE_S * (not event.all_day):
                    alarm = f"{event.title} {event.start.timestamp()} {max(passed)}"
                    due[hashlib.sha256(alarm.encode()).hexdigest()] = event
        return {key: event for key, event in due.items() if key not in self._told}

    async def _announce(self, key: str, event: CalendarEvent) -> None:
        await self._announcer.announce(Announcement(_wording(event)))
        self._told.add(key)
        sql = "INSERT OR IGNORE INTO calendar_alarms VALUES (?, ?)"
        with suppress(StoreError):
            await asyncio.shield(self._store.execute(sql, key, event.end.timestamp()))
            long_ago = clock.read().wall - 30 * 86_400
            await self._store.execute("DELETE FROM calendar_alarms WHERE ends_at < ?", long_ago)

    async def _until_outdated(self, key: str) -> None:
        """While it waits for a quiet moment, the event may pass or move, and "today" may end."""
        today = clock.local().date()
        while True:
            await asyncio.sleep(CHECK_EVERY_S)
            if key not in self._due() or clock.local().date() != today:
                return


def when_in_words(start: datetime, *, all_day: bool, unknown_zone: bool) -> str:
    now = clock.local()
    when = msg("today") if start.date() == now.date() else day_in_words(start, now)
    if not all_day:
        when = msg("{day} at {time}", day=when, time=time_in_words(start))
    return msg("{when}, in a time zone that I do not know", when=when) if unknown_zone else when


def _wording(event: CalendarEvent) -> str:
    """The event's text comes last and is named as such, since anyone can send an invitation."""
    start, title = event.start.astimezone(), event.title
    when = when_in_words(start, all_day=event.all_day, unknown_zone=bool(event.unknown_zone))
    return msg("Your calendar has an event for {when}, titled: {title}", when=when, title=title)

"""One `[calendars.NAME]`: its copy on the device, which is kept fresh, and adding to it."""

import asyncio
import hashlib
import importlib
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from earsight import clock
from earsight.config.tools import CalendarSettings
from earsight.events import Bus, Earcon, Sent
from earsight.i18n import msg, plural, sentences
from earsight.problems import Finding, Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.text import counted
from earsight.tools.calendar.events import Agenda, CalendarEvent, expand, to_ical
from earsight.tools.remote import InDoubt, RemoteError, not_installed
from earsight.types import Announcement, ToolError
from earsight.waits import backoff_s
from earsight.worker.process import Worker, WorkerError

if TYPE_CHECKING:
    from earsight.tools.calendar.client import CalendarClient, Collection

DAYS_BACK, DAYS_AHEAD = 31, 366
REFRESH_S = 900
FRESH_S = 60
EXPAND_S = 600


class CalendarSource:
    def __init__(
        self,
        name: str,
        settings: CalendarSettings,
        store: Store,
        worker: Worker,
        bus: Bus,
        problems: Problems,
        post: Callable[[Announcement], None],
    ) -> None:
        self.name = name
        self.settings = settings
        self.agenda: Agenda | None = None
        self.fetched_at = 0.0
        """A stamp."""
        self.fault = ""
        """Why the last refresh failed, as a sentence."""
        self._store = store
        self._worker = worker
        self._bus = bus
        self._problems = problems
        self._post = post
        self._part = f"calendars.{name}"
        secrets = settings.caldav, settings.ics, settings.user
        self.key = _digest([name, *(each.get_secret_value() for each in secrets if each)])
        """Of its copy, so that one account's events are never taken for another's."""
        self._codec = TypeAdapter(Agenda)
        self._version = ""
        self._told = ""
        self._wanted = asyncio.Event()
        self._tried = asyncio.Event()

    async def run(self) -> None:
        await self._load()
        failures = 0
        while True:
            self._wanted.clear()
            try:
                await self._refresh()
                failures, wait_s = 0, float(REFRESH_S)
            except RemoteError as fault:
                self._note_failure(fault)
                failures += 1
                # Trying a wrong password often would lock the account.
                passing = fault.unreachable or isinstance(fault, InDoubt)
                wait_s = backoff_s(failures + 6, longest_s=REFRESH_S) if passing else REFRESH_S
            self._tried.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), wait_s)

    @property
    def is_fresh(self) -> bool:
        return bool(self.agenda) and not self.fault and clock.age(self.fetched_at) < FRESH_S

    async def freshen(self) -> None:
        """Return once the copy is fresh, or a refresh has failed."""
        if not self.is_fresh:
            self._tried.clear()
            self._wanted.set()
            await self._tried.wait()

    async def forget(self) -> None:
        self.agenda, self._version = None, ""
        await self._store.execute("DELETE FROM calendar_cache WHERE key = ?", self.key)
        self._wanted.set()

    async def destination(self) -> "Collection":
        try:
            return await (await self._client()).destination()
        except RemoteError as fault:
            raise self._not_added(fault) from None

    async def add(self, collection: "Collection", event: CalendarEvent) -> None:
        document = await self._worker.run(to_ical, event, uid := uuid.uuid4(), clock.local())
        try:
            await (await self._client()).put(collection, str(uid), document)
        except InDoubt as fault:
            outcome = msg("It may or may not have been added.")
            raise ToolError(sentences(self._report(fault), outcome)) from None
        except RemoteError as fault:
            raise self._not_added(fault) from None
        finally:
            self._wanted.set()
        if self.agenda:  # at once, since the refresh may be slow, or the network gone by then
            self.agenda = replace(self.agenda, events=(*self.agenda.events, event))
            self._version = ""

    async def _client(self) -> "CalendarClient":
        def note_sent(host: str, size: int) -> None:
            self._bus.publish(Sent(host, f"calendar {self.name}", size))

        return await _connect(self._part, self.settings, note_sent)

    async def _refresh(self) -> None:
        documents = await (await self._client()).documents(*(days := _window()))
        version = await asyncio.to_thread(_digest, [str(days), *documents])
        if changed := version != self._version:
            self.agenda = await _expanded(self._worker, documents, *days)
            self._version = version
        self.fetched_at, self.fault, self._told = clock.stamp(), "", ""
        assert self.agenda
        if self.agenda.unreadable:
            self._problems.report(self._part, *_left_out(self.name, self.agenda))
        else:
            self._problems.clear(self._part)
        try:
            await self._save(self.agenda, changed)
        except StoreError as error:
            self._version = ""
            report_store(self._problems, error)

    async def _load(self) -> None:
        sql = "SELECT fetched_at, agenda FROM calendar_cache WHERE key = ?"
        with suppress(StoreError, ValidationError):  # the server has it all
            for fetched_at, agenda in await self._store.execute(sql, self.key):
                self.agenda = await asyncio.to_thread(self._codec.validate_json, agenda)
                self.fetched_at = fetched_at

    async def _save(self, agenda: Agenda, changed: bool) -> None:
        row = self.fetched_at, self.key
        if changed:
            sql = "INSERT OR REPLACE INTO calendar_cache (fetched_at, key, agenda) VALUES (?, ?, ?)"
            encoded = await asyncio.to_thread(partial(self._codec.dump_json, agenda))
            await self._store.execute(sql, *row, encoded)
        else:
            await self._store.execute(
                "UPDATE calendar_cache SET fetched_at = ? WHERE key = ?", *row
            )

    def _note_failure(self, fault: RemoteError) -> None:
        """The wearer counts on its alarms, so they hear once of what waiting will not mend."""
        self.fault = self._report(fault)
        if not (fault.unreachable or isinstance(fault, InDoubt)) and self.fault != self._told:
            self._told = self.fault
            self._post(Announcement(self.fault, Earcon.ERROR))

    def _not_added(self, fault: RemoteError) -> ToolError:
        return ToolError(sentences(self._report(fault), msg("Nothing was added.")))

    def _report(self, fault: RemoteError) -> str:
        self._problems.report(self._part, message := _describe(self.name, fault), fault.fix)
        return message


async def check_calendar(name: str, settings: CalendarSettings) -> Finding:
    """For `doctor`."""
    part = f"calendars.{name}"
    try:
        client = await _connect(part, settings, lambda host, size: None)
        documents = await client.documents(*(days := _window()))
        async with Worker.open(Bus()) as worker:
            agenda = await _expanded(worker, documents, *days)
        adding = f"; new ones go to {(await client.destination()).name}" if settings.caldav else ""
    except RemoteError as fault:
        return Finding(part, False, _describe(name, fault), fault.fix)
    if agenda.unreadable:
        return Finding(part, False, *_left_out(name, agenda))
    return Finding(part, True, f"it has {counted(len(agenda.events), 'event')}{adding}")


async def _connect(
    part: str, settings: CalendarSettings, note_sent: Callable[[str, int], None]
) -> "CalendarClient":
    if not find_spec("recurring_ical_events"):
        raise not_installed("calendar")
    await asyncio.to_thread(importlib.import_module, "earsight.tools.calendar.client")
    from earsight.tools.calendar.client import CalendarClient

    return CalendarClient(part, settings, note_sent)


async def _expanded(worker: Worker, documents: list[str], first: date, last: date) -> Agenda:
    try:
        return await asyncio.wait_for(worker.run(expand, documents, first, last), EXPAND_S)
    except (WorkerError, TimeoutError):
        fix = "Check that the host has memory and processor time to spare, or archive old events."
        raise InDoubt(msg("could not be read in time"), fix) from None


def _window() -> tuple[date, date]:
    today = clock.local().date()
    return today - timedelta(DAYS_BACK), today + timedelta(DAYS_AHEAD)


def _digest(texts: list[str]) -> str:
    """Without `DTSTAMP`, which some servers set anew at each request."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(re.sub(r"\nDTSTAMP.*", "", text).encode() + b"\0")
    return digest.hexdigest()


def _describe(name: str, fault: RemoteError) -> str:
    return msg("The calendar {name} {what}.", name=name, what=fault.what)


def _left_out(name: str, agenda: Agenda) -> tuple[str, str]:
    return (
        plural(
            "The calendar {name} has {count} event that cannot be read.",
            "The calendar {name} has {count} events that cannot be read.",
            agenda.unreadable,
            name=name,
        ),
        "Correct or remove any that is malformed, or that repeats more often than hourly.",
    )

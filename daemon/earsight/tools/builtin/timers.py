"""Countdowns and reminders. One is forgotten only after the wearer has heard it.

A countdown follows elapsed time, so setting the clock does not move it. A reminder follows the
local time of day, wherever that now is.
"""

import asyncio
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, time, timedelta
from functools import partial
from time import tzset
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from earsight import clock
from earsight.clock import iso_time
from earsight.clock.timeline import DAY_S, LEAP_S, Timeline
from earsight.events import Earcon
from earsight.problems import Problems
from earsight.storage.changes import delete_rows, insert_row
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.toolkit.tool import Effect, Plan, Tool, Transaction, planner
from earsight.types import Announcement, Announcer, ToolError

MAX_TIMERS = 500
LONGEST_S = 10 * 366 * 86400
MISSED_AFTER_S = 60
RECHECK_S = 20
"""Nothing tells a process that the clock was set, so it looks this often while a timer is set."""

Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Seconds = Annotated[float, Field(ge=0, le=LONGEST_S)]

_STILL_MEANT_S = 3600
"""A reminder that a corrected clock has passed by less than this is missed, and is not moved."""


@dataclass(frozen=True)
class Timer:
    id: int
    label: str
    due_at: str
    remaining_s: int
    length_s: float | None
    """None for a reminder."""


class Timers:
    def __init__(self, store: Store, announcer: Announcer, problems: Problems) -> None:
        self._store = store
        self._announcer = announcer
        self._problems = problems
        self._changed = asyncio.Event()
        self._ringing: dict[int, asyncio.Task[None]] = {}
        """Until its row is gone, so that one which cannot be deleted does not ring for ever."""

    def tools(self) -> list[Tool]:
        return [planner(each, caseless=True) for each in (self.set_timer, self.timers)]

    def reconsider(self) -> None:
        self._changed.set()

    async def pending(self) -> list[Timer]:
        now, schedule = await self._schedule()
        return [
            Timer(
                row["id"],
                row["label"],
                iso_time(round(now + left)),
                max(0, round(left)),
                row["seconds"],
            )
            for left, row in schedule
        ]

    def set_timer(self, seconds: Seconds = 0, label: Label = "", at: Label = "") -> Plan:
        """Set a timer or reminder: in seconds, or at a local HH:MM or YYYY-MM-DDTHH:MM."""
        if bool(seconds) == bool(at):
            raise ToolError("Give either seconds, above zero, or at.", retry=True)
        tzset()
        timeline = clock.read()
        row: dict[str, Any] = {"label": label}
        if at:
            moment = _next_moment(at, timeline.wall)
            row |= {"due_at": moment.timestamp(), "local_time": moment.isoformat()}
            row |= {"set_at": timeline.stamp}
            summary = f"Reminder set for {moment:%A %d %B, %H:%M}"
        else:
            row |= {"due_at": timeline.stamp + seconds, "seconds": seconds}
            summary = f"Timer set for {_duration(seconds)}"
        summary += f": {label}." if label else "."
        return Plan(Effect.LOCAL, Transaction(partial(_add, row, summary), self.reconsider))

    def timers(self, cancel: Label = "") -> Plan:
        """Get the time and the timers. Or cancel one: its label, id, or * for all."""
        if cancel:
            return Plan(Effect.LOCAL, Transaction(partial(_cancel, cancel), self.reconsider))
        return Plan(Effect.NONE, self._list)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                self._changed.clear()
                try:
                    next_look = await self._ring_what_is_due(group)
                except StoreError as error:
                    report_store(self._problems, error)
                    next_look = clock.now() + RECHECK_S
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(next_look):
                        await self._changed.wait()

    async def _list(self) -> dict[str, Any]:
        timers = [asdict(timer) for timer in await self.pending()]
        listing = {"now": iso_time(clock.read().wall), "timers": timers[:50]}
        return listing | ({"later_ones_not_shown": len(timers) - 50} if timers[50:] else {})

    async def _schedule(self) -> tuple[float, list[tuple[float, sqlite3.Row]]]:
        """The wall clock, and each timer with the seconds that it has left, soonest first."""
        rows = await self._store.execute("SELECT * FROM timers")
        tzset()
        timeline = clock.read()
        schedule = ((seconds_left(row, timeline), row) for row in rows)
        return timeline.wall, sorted(schedule, key=lambda each: each[0])

    async def _ring_what_is_due(self, group: asyncio.TaskGroup) -> float | None:
        """Return when to look again, on the loop's clock."""
        _, schedule = await self._schedule()
        for gone in self._ringing.keys() - {row["id"] for _, row in schedule}:
            self._ringing.pop(gone).cancel()
        waiting = []
        for left, row in schedule:
            if left > 0.001:
                waiting.append(left)
            elif row["id"] not in self._ringing:
                self._ringing[row["id"]] = group.create_task(self._ring(row, late_s=-left))
        return clock.now() + min(RECHECK_S, waiting[0]) if waiting else None

    async def _ring(self, row: sqlite3.Row, late_s: float) -> None:
        if late_s > LONGEST_S:  # an earlier release set it by a wrong clock
            text = f"You missed {_title(row)}."
        elif late_s > MISSED_AFTER_S:
            text = f"You missed {_title(row)}, {_duration(late_s // 60 * 60)} ago."
        else:
            text = f"It is time for {_title(row)}."
        await self._announcer.announce(Announcement(text, Earcon.ALARM))
        while True:  # or the next start would ring it again
            try:
                await self._store.execute("DELETE FROM timers WHERE id = ?", row["id"])
                return self.reconsider()
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(RECHECK_S)


def _add(row: dict[str, Any], summary: str, db: sqlite3.Connection) -> str:
    if db.execute("SELECT count(*) FROM timers").fetchone()[0] >= MAX_TIMERS:
        raise ToolError(f"{MAX_TIMERS} timers are set already.")
    insert_row(db, summary, "timers", row)
    return summary


def _cancel(which: str, db: sqlite3.Connection) -> str:
    rows = db.execute("SELECT * FROM timers").fetchall()
    if which != "*":
        labelled = [row for row in rows if row["label"].casefold() == which.casefold()]
        rows = [row for row in rows if str(row["id"]) == which] or labelled
    if not rows or (len(rows) > 1 and which != "*"):
        raise ToolError(f"{len(rows)} timers match. List them, and use an id.", retry=True)
    summary = f"Cancelled {_title(rows[0]) if len(rows) == 1 else 'every timer'}."
    delete_rows(db, summary, "timers", rows)
    return summary


def _next_moment(text: str, now: float) -> datetime:
    """In local time, with no zone."""
    try:
        if "-" not in text[:5]:
            due = next_time_of_day(time.fromisoformat(text.zfill(5)), now)
        elif ":" in text:
            due = first_after(datetime.fromisoformat(text), now) or now
        else:
            raise ValueError("a date with no time of day")
    except (ValueError, OverflowError):
        raise ToolError("Write at as HH:MM or YYYY-MM-DDTHH:MM, in 24 hours.", retry=True) from None
    if not now < due <= now + LONGEST_S:
        shown = f"{datetime.fromtimestamp(now):%Y-%m-%dT%H:%M}"
        raise ToolError(f"That is past, or too far off: it is {shown}.", retry=True)
    return datetime.fromtimestamp(due)


def _title(row: sqlite3.Row) -> str:
    if row["local_time"]:
        return f"your reminder: {row['label']}" if row["label"] else "your reminder"
    if row["label"]:
        return f"your timer: {row['label']}"
    return f"your timer of {_duration(row['seconds'])}"


def _duration(seconds: float) -> str:
    parts, rest = [], max(1, round(seconds))
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1):
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count} {unit}{'s' * (count > 1)}")
    return " ".join(parts)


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

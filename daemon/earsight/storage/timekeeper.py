"""Keeps the timeline beside the records that it dates, and reports a clock that is in doubt."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from math import inf

from earsight import clock
from earsight.clock.timeline import ClockFault, ClockSegment, Timeline, resumed
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.storage.jobs import RECHECK_S, StoreJob

SAVE_EVERY_S = 900
"""A power cut takes at most this much from the uptime that is known."""

_NEWEST = """SELECT max(at) FROM (
    SELECT max(at) AS at FROM passages UNION ALL SELECT max(ended_at) FROM turns
    UNION ALL SELECT max(at) FROM calls UNION ALL SELECT max(at) FROM changes
    UNION ALL SELECT max(coalesce(ended_at, at)) FROM tasks
    UNION ALL SELECT max(last_at) FROM schedules UNION ALL SELECT max(due_at - seconds) FROM timers
    UNION ALL SELECT max(asked_at) FROM waiting_questions UNION ALL SELECT max(at) FROM inbox
    -- The demo and the doctor also write to the receipt, with stamps that are not this store's.
    UNION ALL SELECT max(last_at) FROM receipt WHERE NOT EXISTS (SELECT 1 FROM clock_segments))"""
_EVIDENCE = {
    ClockFault.UNSET: msg("it has not been set"),
    ClockFault.BEHIND: msg("it shows a time before the newest record"),
    ClockFault.LEAPT: msg("it has leapt far ahead"),
}
_FIX = "Set the date and time, or connect to a network. If they are right, this clears in a day."


class Timekeeper(StoreJob):
    def __init__(self, store: Store, problems: Problems) -> None:
        super().__init__(store, problems)
        loop = asyncio.get_running_loop()
        self.clock = clock.Clock(lambda: loop.call_soon_threadsafe(self.reconsider))
        self._loaded = False
        self._saved_segments = 0
        self._saved_at = -inf

    async def load(self) -> None:
        """Raises `StoreError`."""
        segments, newest = await self._store.transact(_load)
        self.clock.resume(resumed(segments, newest, 2 * SAVE_EVERY_S, clock.read_host()))
        self._loaded, self._saved_segments = True, len(segments)
        self._report(self.clock.read())

    async def save(self) -> None:
        """Raises `StoreError`."""
        if not self._loaded:
            return
        timeline = self.clock.read()
        changed = timeline.segments[max(0, self._saved_segments - 1) :]
        sql = "INSERT OR REPLACE INTO clock_segments VALUES (?, ?, ?, ?, ?, ?)"
        # If mere uptime counted as a change, an idle device would copy its database every hour.
        stepped = len(timeline.segments) > self._saved_segments
        await self._store.transact(
            lambda db: db.executemany(sql, changed).rowcount, sync=False, snapshot=stepped
        )
        self._saved_segments, self._saved_at = len(timeline.segments), timeline.stamp

    async def _do_what_is_due(self) -> float:
        self._report(timeline := self.clock.read())
        stepped = len(timeline.segments) > self._saved_segments
        with suppress(StoreError):  # it is reported by whoever has something of the user's to save
            if not self._loaded:
                await self.load()
            if stepped or timeline.stamp >= self._saved_at + SAVE_EVERY_S:
                await self.save()
        return RECHECK_S

    def _report(self, timeline: Timeline) -> None:
        if fault := timeline.fault:
            message = msg(
                "The clock is in doubt: {why}. Nothing is erased by it.", why=_EVIDENCE[fault]
            )
            self._problems.report("clock", message, _FIX)
        else:
            self._problems.clear("clock")


@asynccontextmanager
async def keeping_time(store: Store, problems: Problems) -> AsyncIterator[Timekeeper]:
    """Within it, the process's stamps are those of this store. Enter it before any is taken."""
    keeper = Timekeeper(store, problems)
    with keeper.clock.installed():
        with suppress(StoreError):
            await keeper.load()
        running = asyncio.create_task(keeper.run())
        try:
            yield keeper
        finally:
            running.cancel()
            await asyncio.wait([running])
            with suppress(StoreError):
                await keeper.save()


def _load(db: sqlite3.Connection) -> tuple[list[ClockSegment], float | None]:
    rows = db.execute("SELECT * FROM clock_segments ORDER BY stamp")
    return [ClockSegment(*row) for row in rows], db.execute(_NEWEST).fetchone()[0]

"""Deletes what is older than the user wants kept, and what does not fit."""

import sqlite3
from functools import partial

from earsight import clock
from earsight.clock import now
from earsight.config.keeping import HistorySettings
from earsight.events import Event, SettingsChanged
from earsight.problems import Problems
from earsight.store import Store
from earsight.store.chores import Chore

DAY_S = 86_400
EVERY_S = 3600
BATCH = 500
"""Rows in one transaction, so that other work gets its turn at the store."""

_OLD_TURNS = "DELETE FROM turns WHERE id IN (SELECT id FROM turns WHERE ended_at < ? LIMIT ?)"
# The calls of a stored turn go with it. An open task needs its own, so as to repeat none.
_OLD_CALLS = """DELETE FROM calls WHERE id IN (
    SELECT id FROM calls WHERE at < ? AND NOT untold
        AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.question = calls.question)
        AND question NOT IN (SELECT 'task-' || id FROM tasks WHERE ended_at IS NULL)
    LIMIT ?)"""
_MEDIA_SIZES = "SELECT rowid, length(content) FROM turn_media ORDER BY turn DESC"
# The search index holds each text again, and then its words.
_TURN_SIZES = """SELECT id, 200 + 3 * length(CAST(heard || said || sources AS BLOB)) + (
        SELECT total(length(arguments) + coalesce(length(response), 0)) FROM calls
        WHERE calls.question = turns.question
    ) FROM turns ORDER BY id DESC"""


class Retention(Chore):
    def __init__(self, settings: HistorySettings, store: Store, problems: Problems) -> None:
        super().__init__(store, problems)
        self._settings = settings
        self._unscrubbed = False
        self._scrub_at = 0.0
        self._first_pass = True

    def notice(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self.reconsider()

    async def _do_what_is_due(self) -> float:
        keep_s = self._settings.keep_days * DAY_S
        calls_s = keep_s if self._settings.enabled else min(keep_s, DAY_S)
        for sql, age_s in (_OLD_TURNS, keep_s), (_OLD_CALLS, calls_s):
            delete = partial(_delete, sql, clock.read().older_than(age_s))
            while await self._store.transact(delete, sync=False):
                self._unscrubbed = True
        await self._store.transact(partial(_fit, self._settings.max_mb * 10**6), sync=False)
        if self._unscrubbed and now() >= self._scrub_at:  # it rewrites the index, so once a day
            self._unscrubbed, self._scrub_at = False, now() + DAY_S
            await self._store.scrub_expired()
        elif self._first_pass:  # the last run may have stopped between deleting and scrubbing
            self._unscrubbed = True
        self._first_pass = False
        return EVERY_S


def _delete(sql: str, before: float, db: sqlite3.Connection) -> int:
    return db.execute(sql, (before, BATCH)).rowcount


def _fit(room: float, db: sqlite3.Connection) -> None:
    """Words are kept in preference to sound and pictures, and the newer to the older."""
    (used,) = db.execute(
        """SELECT (page_count - freelist_count) * page_size
           FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    ).fetchone()
    if used <= room:
        return
    for table, sizes in ("turns", _TURN_SIZES), ("turn_media", _MEDIA_SIZES):
        excess = [(id,) for id, size in db.execute(sizes) if (room := room - size) < 0]
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", excess)

"""Writes each turn down as it ends, and deletes what is too old or does not fit."""

import asyncio
import json
import sqlite3
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from earsight import clock
from earsight.clock import now
from earsight.config.settings import HistorySettings
from earsight.events import Event, Forgotten, SettingsChanged, Source, Usage
from earsight.problems import Problems
from earsight.storage import changes
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.storage.jobs import StoreJob
from earsight.text import well_formed
from earsight.types import Turn
from earsight_drivers.types import MIC_RATE, SPEAKER_RATE, as_wav

MOST_WAITING = 200
MOST_SOURCES = 50
LATE_USAGE_S = 30
"""The usage of an interrupted reply comes after the wearer has moved on."""

_BESIDE_LIVE = ("search", "answer", "read")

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
_OLD_CHANGES = "DELETE FROM changes WHERE id IN (SELECT id FROM changes WHERE at < ? LIMIT ?)"
_MEDIA_SIZES = "SELECT rowid, length(content) FROM turn_media ORDER BY turn DESC"
# The search index holds each text again, and then its words.
_TURN_SIZES = """SELECT id, 200 + 3 * length(CAST(heard || said || sources AS BLOB)) + (
        SELECT total(length(arguments) + coalesce(length(response), 0)) FROM calls
        WHERE calls.question = turns.question
    ) FROM turns ORDER BY id DESC"""

EraseTurns = Callable[
    [Callable[[sqlite3.Connection], set[str]], Callable[[sqlite3.Connection], None]],
    Awaitable[None],
]
"""Erases the turns of the questions that its first argument finds, as it runs its second."""


@dataclass
class _Record:
    turn: Turn
    ended_at: float
    sources: list[Source]
    usage: list[Usage]
    id: int | None = None


class HistoryWriter(StoreJob):
    """A turn that the disk will not take waits in memory, without its audio and picture."""

    def __init__(
        self,
        settings: HistorySettings,
        store: Store,
        problems: Problems,
        on_write: Callable[[], None],
    ) -> None:
        super().__init__(store, problems)
        self._settings = settings
        self._on_write = on_write
        self._waiting: deque[_Record] = deque(maxlen=MOST_WAITING)
        self._writing = asyncio.Lock()
        self._sources: deque[Source] = deque(maxlen=MOST_SOURCES)
        self._usage: deque[Usage] = deque(maxlen=1000)
        self._unbilled: _Record | None = None

    def on_event(self, event: Event) -> None:
        if isinstance(event, Source):
            self._sources.append(event)
        elif isinstance(event, Forgotten):  # they may be those of a question that was dropped
            self._sources.clear()
        elif isinstance(event, Usage) and event.kind in _BESIDE_LIVE:
            self._usage.append(event)
        elif isinstance(event, Usage) and event.kind == "live":
            late, self._unbilled = self._unbilled, None
            if late and clock.age(late.ended_at) < LATE_USAGE_S:
                late.usage = [*late.usage, event]
                self._queue(late)
            else:
                self._usage.append(event)

    def record(self, turn: Turn) -> None:
        sources, usage = list(dict.fromkeys(self._sources)), list(self._usage)
        self._sources.clear()
        self._usage.clear()
        if not self._settings.enabled:
            return
        kept = _kept(turn, sound=self._settings.sound, picture=self._settings.pictures)
        record = _Record(kept, clock.stamp(), sources, usage)
        billed = any(each.kind == "live" for each in usage)
        owed = turn.by == "live" and turn.outcome != "failed" and not billed
        self._unbilled = record if owed else None
        self._queue(record)

    async def forget(self, since: float) -> int:
        self._unbilled = None
        async with self._writing:
            lost = [each for each in self._waiting if each.ended_at >= since]
            for record in lost:
                self._waiting.remove(record)
            sql = "DELETE FROM turns WHERE ended_at >= ? RETURNING id"
            return len(await self._store.execute(sql, since)) + sum(not r.id for r in lost)

    def _queue(self, record: _Record) -> None:
        self._waiting.append(record)
        self.reconsider()

    async def _do_what_is_due(self) -> None:
        await asyncio.shield(self._flush())

    async def _flush(self) -> None:
        async with self._writing:
            while self._waiting:
                record = self._waiting.popleft()
                try:
                    record.id = await self._store.transact(_writer(record))
                except StoreError:
                    self._waiting.appendleft(record)
                    for each in self._waiting:
                        each.turn = _kept(each.turn, sound=False, picture=False)
                    raise
                self._problems.clear("store")
                self._on_write()


class Retention(StoreJob):
    def __init__(self, settings: HistorySettings, store: Store, problems: Problems) -> None:
        super().__init__(store, problems)
        self._settings = settings
        self._unscrubbed = False
        self._scrub_at = 0.0
        self._first_pass = True

    def on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self.reconsider()

    async def _do_what_is_due(self) -> float:
        keep_s = self._settings.keep_days * DAY_S
        calls_s = keep_s if self._settings.enabled else min(keep_s, DAY_S)
        for sql, age_s in (
            (_OLD_TURNS, keep_s),
            (_OLD_CALLS, calls_s),
            (_OLD_CHANGES, changes.KEPT_S),
        ):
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


def _kept(turn: Turn, *, sound: bool, picture: bool) -> Turn:
    heard, said = (well_formed(text).strip() for text in (turn.heard, turn.said))
    turn = replace(turn, heard=heard, said=said, jpeg=turn.jpeg if picture else None)
    return turn if sound else replace(turn, question_audio=b"", reply_audio=b"")


def _writer(record: _Record) -> Callable[[sqlite3.Connection], int]:
    def write(db: sqlite3.Connection) -> int:
        id, usage = record.id or _insert(db, record), record.usage
        tokens = sum(u.input_tokens for u in usage), sum(u.output_tokens for u in usage)
        db.execute(
            "UPDATE turns SET input_tokens = ?, output_tokens = ?, usd = ? WHERE id = ?",
            (*tokens, sum(u.usd for u in usage), id),
        )
        return id

    return write


def _insert(db: sqlite3.Connection, record: _Record) -> int:
    turn = record.turn
    db.execute(
        """INSERT INTO conversations (key) SELECT :key
           WHERE NOT EXISTS (SELECT 1 FROM conversations WHERE key = :key)""",
        {"key": turn.conversation},
    )
    sources = json.dumps([asdict(source) for source in record.sources])
    (id,) = db.execute(
        """INSERT INTO turns
               (conversation, question, at, ended_at, heard, said, outcome, answered_by, sources)
           SELECT id, :question, :asked_at, :ended_at, :heard, :said, :outcome, :by, :sources
           FROM conversations WHERE key = :conversation RETURNING id""",
        vars(turn) | {"ended_at": record.ended_at, "sources": sources},
    ).fetchone()
    media = {
        "question.wav": turn.question_audio and as_wav(turn.question_audio, MIC_RATE),
        "reply.wav": turn.reply_audio and as_wav(turn.reply_audio, SPEAKER_RATE),
        "picture.jpg": turn.jpeg,
    }
    rows = [(id, name, content) for name, content in media.items() if content]
    db.executemany("INSERT INTO turn_media VALUES (?, ?, ?)", rows)
    return int(id)


def _delete(sql: str, before: float, db: sqlite3.Connection) -> int:
    return db.execute(sql, (before, BATCH)).rowcount


def _fit(room: float, db: sqlite3.Connection) -> None:
    """Words are kept in preference to audio and pictures, and the newer to the older."""
    (used,) = db.execute(
        """SELECT (page_count - freelist_count) * page_size
           FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    ).fetchone()
    if used <= room:
        return
    for table, sizes in ("turns", _TURN_SIZES), ("turn_media", _MEDIA_SIZES):
        excess = [(id,) for id, size in db.execute(sizes) if (room := room - size) < 0]
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", excess)

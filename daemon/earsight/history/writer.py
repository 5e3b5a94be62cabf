"""Writes each turn down as it ends, with the sources and the usage that came with it."""

import asyncio
import json
import sqlite3
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from earsight import clock
from earsight.config.keeping import HistorySettings
from earsight.events import Event, Forgotten, Source, Usage
from earsight.ports import Turn
from earsight.problems import Problems
from earsight.store import Store, StoreError
from earsight.store.chores import Chore
from earsight.unicode import well_formed
from earsight.wav import as_wav
from earsight_drivers.types import MIC_RATE, SPEAKER_RATE

MOST_WAITING = 200
MOST_SOURCES = 50
LATE_USAGE_S = 30
"""The usage of an interrupted reply comes after the wearer has moved on."""

_BESIDE_LIVE = ("search", "answer", "read")


@dataclass
class _Record:
    turn: Turn
    ended_at: float
    sources: list[Source]
    usage: list[Usage]
    id: int | None = None


class HistoryWriter(Chore):
    """A turn that the disk will not take waits in memory, without its sound and picture."""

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

    def notice(self, event: Event) -> None:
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

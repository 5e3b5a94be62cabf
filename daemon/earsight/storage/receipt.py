"""What left the device: when, to whom, how much and why. It holds none of the content."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from earsight import clock
from earsight.clock import timestamp
from earsight.events import Event, Sent
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.storage.jobs import StoreJob

KEPT_DAYS = 90

MOST_WAITING = 20_000

K = TypeVar("K")
V = TypeVar("V")


class _Line(NamedTuple):
    minute: int
    recipient: str
    why: str


class _Amount(NamedTuple):
    at: float
    last_at: float
    bytes: int
    sound_s: float
    frames: int


class Receipt(StoreJob):
    def __init__(self, store: Store, problems: Problems) -> None:
        super().__init__(store, problems)
        self._sums = Sums(store, _plus, _write)

    def on_event(self, event: Event) -> None:
        if isinstance(event, Sent):
            at = clock.stamp()
            amount = _Amount(at, at, event.bytes, event.sound_s, event.frames)
            self._sums.add(_Line(int(at // 60), event.to, event.why), amount)
            self.reconsider()

    async def lines(self, since: float, limit: int, offset: int) -> list[dict[str, Any]]:
        """Newest first, with one line for each minute, recipient and reason."""
        await self.settle_for_reading()
        rows = await self._store.execute(
            """SELECT id, at, recipient, why, bytes, sound_s, frames FROM receipt
               WHERE last_at >= ? ORDER BY id DESC LIMIT ? OFFSET ?""",
            *(since, limit, offset),
        )
        return [
            {"id": id, "at": timestamp(at), **_shown((to, why), [amount])}
            for id, at, to, why, *amount in rows
        ]

    async def totals(self, since: float) -> list[dict[str, Any]]:
        """One for each recipient and reason. Up to a minute from before `since` may be counted."""
        await self.settle_for_reading()
        unwritten = [(*line[1:], *amount[2:]) for line, amount in self._waiting(since)]
        rows = await self._store.execute(
            """SELECT recipient, why, sum(bytes), sum(sound_s), sum(frames) FROM receipt
               WHERE minute >= ? / 60 - 1 AND last_at >= ? GROUP BY recipient, why""",
            *(since, since),
        )
        amounts: dict[tuple[str, str], list[Any]] = {}
        for recipient, why, *amount in [*rows, *unwritten]:
            amounts.setdefault((recipient, why), []).append(amount)
        return [_shown(line, each) for line, each in amounts.items()]

    async def _do_what_is_due(self) -> None:
        await self._sums.write()

    def _waiting(self, since: float) -> list[tuple[_Line, _Amount]]:
        return [each for each in self._sums.waiting.items() if each[1].last_at >= since]


class Sums(Generic[K, V]):
    def __init__(
        self,
        store: Store,
        plus: Callable[[V, V], V],
        upsert: Callable[[sqlite3.Connection, dict[K, V]], Any],
    ) -> None:
        self._store = store
        self._plus = plus
        self._upsert = upsert
        self._writing = asyncio.Lock()
        self.waiting: dict[K, V] = {}

    def add(self, key: K, value: V) -> None:
        self._merge({key: value})

    async def write(self) -> None:
        """Raises `StoreError`, and keeps what it could not write."""
        await asyncio.shield(self._flush())

    async def _flush(self) -> None:
        async with self._writing:
            if not (batch := self.waiting):
                return
            self.waiting = {}
            try:
                await self._store.transact(lambda db: self._upsert(db, batch), sync=False)
            except StoreError:
                newer, self.waiting = self.waiting, batch
                self._merge(newer)
                raise

    def _merge(self, more: dict[K, V]) -> None:
        for key, value in more.items():
            earlier = self.waiting.get(key)
            self.waiting[key] = value if earlier is None else self._plus(earlier, value)
        while len(self.waiting) > MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]


def _shown(line: Iterable[str], amounts: Iterable[Any]) -> dict[str, Any]:
    to, why = line
    size, sound_s, frames = map(sum, zip(*amounts, strict=True))
    return {"to": to, "why": why, "sound_s": round(sound_s, 2), "frames": frames, "bytes": size}


def _plus(a: _Amount, b: _Amount) -> _Amount:
    return _Amount(a.at, b.last_at, a.bytes + b.bytes, a.sound_s + b.sound_s, a.frames + b.frames)


def _write(db: sqlite3.Connection, batch: dict[_Line, _Amount]) -> None:
    db.executemany(
        """INSERT INTO receipt VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET last_at = excluded.last_at, bytes = bytes + excluded.bytes,
               sound_s = sound_s + excluded.sound_s, frames = frames + excluded.frames""",
        [(*line, *amount) for line, amount in batch.items()],
    )
    oldest = clock.read().older_than(KEPT_DAYS * 86_400)
    db.execute("DELETE FROM receipt WHERE minute < ?", [oldest // 60])

"""What left the device: when, to whom, how much and why. It holds none of the content."""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from earsight import clock
from earsight.events import Event, Sent
from earsight.problems import Problems
from earsight.store import Store
from earsight.store.chores import Chore
from earsight.toolkit.clock import timestamp
from earsight.usage.sums import Sums

KEPT_DAYS = 90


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


class Receipt(Chore):
    def __init__(self, store: Store, problems: Problems) -> None:
        super().__init__(store, problems)
        self._sums = Sums(store, _plus, _write)

    def notice(self, event: Event) -> None:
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

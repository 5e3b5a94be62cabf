"""What left the device: when, to whom, how much and why. It holds none of the content."""

import sqlite3
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from earsight.events import Event, Sent
from earsight.problems import Problems
from earsight.store import Store
from earsight.toolkit.clock import timestamp
from earsight.usage.sums import Sums

KEPT_DAYS = 90


class _Errand(NamedTuple):
    minute: int
    recipient: str
    why: str


class _Load(NamedTuple):
    at: float
    last_at: float
    bytes: int
    sound_s: float
    frames: int


class Receipt:
    def __init__(self, store: Store, problems: Problems) -> None:
        self._store = store
        self._sums = Sums(store, problems, _plus, _write)
        self.run, self.settle = self._sums.run, self._sums.settle

    def notice(self, event: Event) -> None:
        if isinstance(event, Sent):
            at = time.time()
            load = _Load(at, at, event.bytes, event.sound_s, event.frames)
            self._sums.add(_Errand(int(at // 60), event.to, event.why), load)

    async def lines(self, since: float, limit: int, offset: int) -> list[dict[str, Any]]:
        """Newest first, with one line for each minute, recipient and reason."""
        await self._sums.settle()
        rows = await self._store.execute(
            """SELECT id, at, recipient, why, bytes, sound_s, frames FROM receipt
               WHERE last_at >= ? ORDER BY id DESC LIMIT ? OFFSET ?""",
            *(since, limit, offset),
        )
        return [
            {"id": id, "at": timestamp(at), **_shown((to, why), [load])}
            for id, at, to, why, *load in rows
        ]

    async def totals(self, since: float) -> list[dict[str, Any]]:
        """One for each recipient and reason. Up to a minute from before `since` may be counted."""
        await self._sums.settle()
        unwritten = [(*errand[1:], *load[2:]) for errand, load in self._waiting(since)]
        rows = await self._store.execute(
            """SELECT recipient, why, sum(bytes), sum(sound_s), sum(frames) FROM receipt
               WHERE minute >= ? / 60 - 1 AND last_at >= ? GROUP BY recipient, why""",
            *(since, since),
        )
        loads: dict[tuple[str, str], list[Any]] = {}
        for recipient, why, *load in [*rows, *unwritten]:
            loads.setdefault((recipient, why), []).append(load)
        return [_shown(errand, each) for errand, each in loads.items()]

    def _waiting(self, since: float) -> list[tuple[_Errand, _Load]]:
        return [each for each in self._sums.waiting.items() if each[1].last_at >= since]


def _shown(errand: Iterable[str], loads: Iterable[Any]) -> dict[str, Any]:
    to, why = errand
    size, sound_s, frames = map(sum, zip(*loads, strict=True))
    return {"to": to, "why": why, "sound_s": round(sound_s, 2), "frames": frames, "bytes": size}


def _plus(a: _Load, b: _Load) -> _Load:
    return _Load(a.at, b.last_at, a.bytes + b.bytes, a.sound_s + b.sound_s, a.frames + b.frames)


def _write(db: sqlite3.Connection, batch: dict[_Errand, _Load]) -> None:
    db.executemany(
        """INSERT INTO receipt VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET last_at = excluded.last_at, bytes = bytes + excluded.bytes,
               sound_s = sound_s + excluded.sound_s, frames = frames + excluded.frames""",
        [(*errand, *load) for errand, load in batch.items()],
    )
    db.execute("DELETE FROM receipt WHERE minute < ?", [time.time() // 60 - KEPT_DAYS * 1440])

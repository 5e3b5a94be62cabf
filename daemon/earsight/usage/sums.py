"""Sums on their way into a table. They wait in memory for as long as the disk fails."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from earsight.store import Store, StoreError

MOST_WAITING = 20_000

K = TypeVar("K")
V = TypeVar("V")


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
            held = self.waiting.get(key)
            self.waiting[key] = value if held is None else self._plus(held, value)
        while len(self.waiting) > MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]

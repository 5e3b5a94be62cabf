"""Sums on their way into a table. They wait in memory for as long as the disk fails."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from earsight.problems import Problems
from earsight.store import Store, StoreError
from earsight.store.chores import Chore

MOST_WAITING = 20_000

K = TypeVar("K")
V = TypeVar("V")


class Sums(Chore, Generic[K, V]):
    def __init__(
        self,
        store: Store,
        problems: Problems,
        plus: Callable[[V, V], V],
        write: Callable[[sqlite3.Connection, dict[K, V]], Any],
    ) -> None:
        super().__init__(store, problems)
        self._plus = plus
        self._write = write
        self._writing = asyncio.Lock()
        self.waiting: dict[K, V] = {}

    def add(self, key: K, value: V) -> None:
        self._merge({key: value})
        self.reconsider()

    async def settle(self) -> None:
        """Write what waits, if that can be done."""
        with suppress(StoreError):
            await self._do_what_is_due()

    async def _do_what_is_due(self) -> None:
        await asyncio.shield(self._flush())

    async def _flush(self) -> None:
        async with self._writing:
            if not (batch := self.waiting):
                return
            self.waiting = {}
            try:
                await self._store.transact(lambda db: self._write(db, batch), sync=False)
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

"""One connection on a thread of its own, so that a slow disk never holds up the event loop."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from earsight.clock import now
from earsight.i18n import msg
from earsight.problems import StartupError
from earsight.storage.connection import Connection, Work
from earsight.storage.errors import FAILURES, Damaged, DiskFull, Locked, StoreError, classified
from earsight.storage.files import KEPT_SNAPSHOTS, StoreFiles

T = TypeVar("T")

LOCK_WAIT_S = 10
"""For another writer: the demo and the doctor add to the daemon's costs."""
READER_WAIT_S = 2
"""For another reader, before an erasure leaves the log to be emptied later."""
RETRY_S = 0.1


@dataclass(eq=False)
class _Transaction:
    blocked: bool = False


class Store:
    """Transactions run one at a time, in order. One that has returned survives a power cut.

    The exception is a write that waits for another program's lock: reads overtake it. The store
    opens even if the disk is full or the database is damaged, so that the wearer can still talk.
    """

    def __init__(self, thread: ThreadPoolExecutor, files: StoreFiles, *, owner: bool) -> None:
        self.files = files
        self.locked = asyncio.Event()
        """Set while a write waits for another program."""
        self.upkeep_due = asyncio.Event()
        """Set by an erasure, and by a recovery."""
        self.scrub_blocked_by: StoreError | None = None
        """Why erased text may still be in the database's files."""
        self._thread = thread
        self._connection = Connection(files, owner=owner)
        self._transactions: list[_Transaction] = []
        self._erasures = 0
        self._copying = asyncio.Lock()
        self._only_log_is_left = False

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path, *, owner: bool = True) -> AsyncIterator[Self]:
        """One that is not the `owner` leaves a damaged database as it is."""
        thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        store = cls(thread, StoreFiles(path), owner=owner)
        try:
            try:
                await store._on_thread(store._connection.open)
            except FAILURES as error:
                raise StartupError(f"Cannot open the database {path}: {error}.") from error
            yield store
        finally:
            closed = asyncio.get_running_loop().run_in_executor(thread, store._connection.close)
            thread.shutdown(wait=False)
            await asyncio.shield(closed)

    @property
    def changed(self) -> bool:
        """Since the last snapshot, or since it was opened."""
        return self._connection.changed

    @property
    def damaged(self) -> bool:
        return self._connection.damaged

    @property
    def scrub_notice(self) -> str:
        """For the user, or empty if all that was erased is gone."""
        if not self.scrub_blocked_by:
            return ""
        return msg(
            "Traces may be left in the database's files, because {scrub_blocked_by}. I "
            "will wipe them as soon as I can.",
            scrub_blocked_by=self.scrub_blocked_by,
        )

    async def transact(self, work: Work[T], *, sync: bool = True, snapshot: bool = True) -> T:
        """Run `work` on the store's thread: all of it, or if it raises, none. It may be retried.

        Without `sync` it survives a crash, but a power cut only once a later write has synced.
        Without `snapshot`, what it writes is no reason to take one.
        """
        this, earlier = _Transaction(), list(self._transactions)
        transact = partial(
            self._connection.transact,
            work,
            sync=sync,
            erasing=self._erasures > 0,
            snapshot=snapshot,
        )

        def attempt() -> T:
            try:
                return transact(may_write=not any(each.blocked for each in earlier))
            except Locked:
                this.blocked = True
                raise

        self._transactions.append(this)
        deadline = now() + (RETRY_S if self._connection.lock_seems_stuck else LOCK_WAIT_S)
        try:
            while True:
                try:
                    return await self._on_thread(attempt)
                except Locked:
                    if now() >= deadline:
                        self._connection.lock_seems_stuck = True
                        raise
                self.locked.set()
                await asyncio.sleep(RETRY_S)
        finally:
            self._transactions.remove(this)
            this.blocked = False
            if not any(each.blocked for each in self._transactions):
                self.locked.clear()

    async def execute(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """One statement as a transaction of its own."""
        return await self.transact(lambda db: db.execute(sql, values).fetchall())

    @asynccontextmanager
    async def erasing(self) -> AsyncIterator[None]:
        """What is deleted in this block is left in no file, and a full disk does not stop it.

        What cannot be scrubbed at once is scrubbed later: see `scrub_blocked_by`.
        """
        async with self._copying:
            if not self._erasures:  # while there is still a snapshot to recover from
                await self._on_thread(self._connection.check)
            self._erasures += 1
        try:
            yield
        finally:
            self._erasures -= 1
            self._only_log_is_left = False
            await asyncio.shield(self.finish_scrub(wait_s=READER_WAIT_S))
            self.upkeep_due.set()

    async def scrub(self) -> None:
        """Leave no trace of what has been deleted already, as `erasing` does."""
        async with self.erasing():
            await self._on_thread(self.files.discard_copies)
            await self._on_thread(partial(self.files.scrub_due.touch, 0o600))

    async def scrub_expired(self) -> None:
        """As `scrub`, but the file is not rebuilt, and what was set aside stays."""
        await self._on_thread(self._connection.scrub_expired)
        await self.snapshot(keep=1)

    async def finish_scrub(self, *, wait_s: float = 0) -> None:
        """Scrub after an erasure, if that is still due, in this run or from an earlier one."""
        deadline = now() + wait_s
        while not self._erasures:  # else the last of them will
            try:
                await self._on_thread(self._scrub)
                self.scrub_blocked_by = None
            except FAILURES as error:
                self.scrub_blocked_by = classified(error)
            if not isinstance(self.scrub_blocked_by, Locked) or now() >= deadline:
                return
            await asyncio.sleep(RETRY_S)

    async def snapshot(self, *, keep: int = KEPT_SNAPSHOTS) -> None:
        """It is made on another thread, so that transactions go on. Raises `StoreError`."""
        await asyncio.shield(self._snapshot(keep))

    async def check(self) -> None:
        """Find any damage now, and recover from it."""
        await self._on_thread(self._connection.check)

    async def _snapshot(self, keep: int) -> None:
        async with self._copying:
            if self._erasures:
                return
            self._connection.changed = False
            try:
                await asyncio.to_thread(self._take_snapshot, keep)
            except FAILURES as error:
                self._connection.changed = True
                if not isinstance(classified(error), Damaged):
                    raise classified(error) from error
                await self.check()

    def _take_snapshot(self, keep: int) -> None:
        if not self.files.has_room_for(copies=3):  # the last of the room is for the database
            raise DiskFull
        self.files.take_snapshot(keep)

    def _scrub(self) -> None:
        if not self.files.scrub_due.exists():
            return
        rebuilt = self._only_log_is_left or self._connection.scrub()
        self._only_log_is_left = rebuilt
        self._connection.empty_log()
        if not rebuilt:
            raise DiskFull
        self.files.scrub_due.unlink()

    async def _on_thread(self, function: Callable[[], T]) -> T:
        recoveries = self._connection.recoveries
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, function)
        finally:
            if self._connection.recoveries > recoveries:
                self.upkeep_due.set()

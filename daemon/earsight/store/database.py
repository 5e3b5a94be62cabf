"""One connection on a thread of its own, so that a slow disk never holds up the event loop."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from earsight.problems import Problems, StartupError

T = TypeVar("T")

MIGRATIONS = Path(__file__).with_name("migrations")
"""Applied in the order of their names. One that has been released is never edited."""


class StoreError(Exception):
    """The disk or the database failed, and the transaction changed nothing."""


def report_store(problems: Problems, error: StoreError) -> None:
    problems.report(
        "store", f"Nothing can be saved: {error}.", "Free some disk space, or check the disk."
    )


class Store:
    """Transactions run one at a time, in order. One that has returned survives a power cut."""

    _db: sqlite3.Connection

    def __init__(self, thread: ThreadPoolExecutor) -> None:
        self._thread = thread

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator[Self]:
        thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        store = cls(thread)
        try:
            await store._on_thread(store._connect, path)
            yield store
        finally:
            closed = store._on_thread(store._close)
            thread.shutdown(wait=False)
            await asyncio.shield(closed)

    async def transact(self, work: Callable[[sqlite3.Connection], T], *, sync: bool = True) -> T:
        """Run `work` on the store's thread: all of it, or if it raises, none.

        Without `sync` it survives a crash, but a power cut only once a later write has synced.
        """
        return await self._on_thread(self._transact, work, sync)

    async def execute(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """One statement as a transaction of its own."""
        return await self.transact(lambda db: db.execute(sql, values).fetchall())

    def _on_thread(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    def _transact(self, work: Callable[[sqlite3.Connection], T], sync: bool) -> T:
        try:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            with self._db:
                self._db.execute("BEGIN")
                return work(self._db)
        except sqlite3.Error as error:
            raise StoreError(str(error)) from error

    def _connect(self, path: Path) -> None:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.chmod(0o600)  # SQLite gives its side files the same mode
            self._db = sqlite3.connect(path, isolation_level=None)
            self._db.row_factory = sqlite3.Row
            _prepare(self._db, path)
        except (OSError, sqlite3.OperationalError) as error:
            raise StartupError(f"Cannot open the database {path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise StartupError(
                f"The database {path} is damaged ({error}). "
                "Restore it from a backup, or move it away to start afresh."
            ) from error

    def _close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    """Nothing is written until the database is known to be sound, and not from the future."""
    migrations = sorted(MIGRATIONS.glob("*.sql"))
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise StartupError(f"The database {path} is from a newer release. Upgrade earsight.")
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's own check")
    db.execute("PRAGMA journal_mode = WAL")
    for number, migration in enumerate(migrations[version:], start=version + 1):
        script = migration.read_text(encoding="utf-8")
        db.executescript(f"BEGIN; {script}\nPRAGMA user_version = {number}; COMMIT;")

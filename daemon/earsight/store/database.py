"""One connection on a thread of its own, so that a slow disk never holds up the event loop."""

import asyncio
import errno
import fcntl
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from earsight.problems import Problems, StartupError

T = TypeVar("T")

MIGRATIONS = Path(__file__).with_name("migrations")
"""Applied in the order of their names. One that has been released is never edited."""
CHECKED_BYTES = 2 * 2**20
"""A larger database is not read through on opening. SQLite checks each page as it is used."""
LOCK_WAIT_S = 10
"""For another writer: the demo and the doctor put their cost on the daemon's bill."""

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_DISK_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class StoreError(Exception):
    """The disk or the database failed, and the transaction changed nothing."""

    def __init__(self, reason: str, fix: str = "Free some disk space, or check the disk.") -> None:
        super().__init__(reason)
        self.fix = fix


def report_store(problems: Problems, error: StoreError) -> None:
    problems.report("store", f"Nothing can be saved: {error}.", error.fix)


class Store:
    """Transactions run one at a time, in order. One that has returned survives a power cut.

    It opens even if the disk is full or the database is damaged, so that the wearer can still
    talk. A full disk is tried again by each transaction. Damage stops all writing for good.
    """

    def __init__(self, thread: ThreadPoolExecutor, path: Path) -> None:
        self._thread = thread
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._damaged = False

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator[Self]:
        thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        store = cls(thread, path)
        try:
            await store._on_thread(store._open)
            yield store
        finally:
            closed = store._on_thread(store._close)
            thread.shutdown(wait=False)
            await asyncio.shield(closed)

    async def transact(self, work: Callable[[sqlite3.Connection], T], *, sync: bool = True) -> T:
        """Run `work` on the store's thread: all of it, or if it raises, none.

        Without `sync` it survives a crash, but a power cut only once a later write has synced.
        """

        def run(db: sqlite3.Connection) -> T:
            db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            with db:
                _begin(db)
                return work(db)

        return await self._on_thread(self._use, run)

    async def execute(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """One statement as a transaction of its own."""
        return await self.transact(lambda db: db.execute(sql, values).fetchall())

    async def scrub(self, *, rebuild: bool = True) -> None:
        """Leave no trace of what has been deleted in the search index, the file or its log."""
        await self._on_thread(self._use, lambda db: _scrub(db, rebuild))

    def _on_thread(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    def _open(self) -> None:
        try:
            self._connection()
        except (OSError, sqlite3.Error) as error:
            out_of_space = isinstance(error, OSError) and error.errno == errno.ENOSPC
            if not out_of_space and _code(error) not in (*_DAMAGE, *_DISK_FAULTS):
                raise StartupError(f"Cannot open the database {self._path}: {error}.") from error
            self._failure(error)

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if self._damaged and not self._db:
            raise self._damage()
        try:
            return work(self._connection())
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StoreError:
        if _code(error) in _DAMAGE:
            self._damaged = True
            if self._db:  # what is still sound can be read
                self._db.execute("PRAGMA query_only = ON")
        if self._damaged:
            return self._damage()
        if _code(error) == sqlite3.SQLITE_BUSY:
            return StoreError("another program holds the database", "Close that program.")
        return StoreError("the disk is full" if _code(error) == sqlite3.SQLITE_FULL else str(error))

    def _damage(self) -> StoreError:
        fix = f"Stop earsight. Restore {self._path} from a backup, or move it away to start afresh."
        return StoreError("the database is damaged", fix)

    def _connection(self) -> sqlite3.Connection:
        if not self._db:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._path.chmod(0o600)  # SQLite gives its side files the same mode
            db = sqlite3.connect(self._path, LOCK_WAIT_S, isolation_level=None)
            try:
                with _alone_in(self._path.parent):
                    _prepare(db, self._path)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def _close(self) -> None:
        if self._db:
            self._db.close()


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that is not its own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _begin(db: sqlite3.Connection) -> None:
    """SQLite waits for another writer only at the start, and not once the work has read."""
    try:
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_READONLY:
            raise
        db.execute("BEGIN")  # what cannot be written can still be read, and timers must ring


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two that open a database at the same moment must not both migrate it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    """Nothing is written to a database that is from the future, or is found to be damaged."""
    migrations = sorted(MIGRATIONS.glob("*.sql"))
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise StartupError(f"The database {path} is from a newer release. Upgrade earsight.")
    due = path.stat().st_size <= CHECKED_BYTES or version < len(migrations)
    if due and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        damage = sqlite3.DatabaseError("it fails SQLite's own check")
        damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise damage
    db.row_factory = sqlite3.Row
    for pragma in "journal_mode = WAL", "secure_delete = ON", "cell_size_check = ON":
        db.execute(f"PRAGMA {pragma}")
    for number, migration in enumerate(migrations[version:], start=version + 1):
        script = migration.read_text(encoding="utf-8")
        db.executescript(f"BEGIN IMMEDIATE; {script}\nPRAGMA user_version = {number}; COMMIT;")


def _scrub(db: sqlite3.Connection, rebuild: bool) -> None:
    db.execute("PRAGMA synchronous = FULL")
    db.execute("INSERT INTO words (words) VALUES ('optimize')")  # it only marks what is deleted
    # Deleted rows are zeroed, but one that once moved may have left a copy in the slack of a page.
    # On a disk with no room for rebuilding the file, the zeroing has to do.
    if rebuild:
        with suppress(sqlite3.OperationalError):
            db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise StoreError("another program is reading the database", "Close it, and erase again.")

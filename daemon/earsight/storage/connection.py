"""The connection, and what it does when the disk is full or the file is locked or damaged.

It blocks, and belongs to the store's thread.
"""

import logging
import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TypeVar

from earsight.storage import recovery, schema
from earsight.storage.errors import (
    FAILURES,
    Damaged,
    DiskFull,
    Locked,
    StoreError,
    classified,
    code_of,
    is_disk_fault,
)
from earsight.storage.files import StoreFiles

log = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

CHECKED_BYTES = 2 * 2**20
"""A larger database is not read through on opening. Its next snapshot finds any damage."""
IN_PLACE_BYTES = 100 * 2**20
"""The largest database whose rollback journal may be held in memory."""
RECOVERY_GAP_S = 60
"""Damage that comes straight back is the disk's, and another copy would only fill it."""

_EXCLUSIVE = "locking_mode = EXCLUSIVE"


class Connection:
    """Only the `owner` of the folder may replace the database."""

    def __init__(self, files: StoreFiles, *, owner: bool) -> None:
        self._files = files
        self._owner = owner
        self._db: sqlite3.Connection | None = None
        self._checked = False
        self._recovery_tried_at = -math.inf
        self.damaged = False
        """What is intact can be read, and nothing is written."""
        self.changed = False
        self.lock_seems_stuck = False
        """A write waited for it in vain, and it has not been free since."""
        self.recoveries = 0

    def open(self) -> None:
        """Raises only for what neither free space nor recovery would fix."""
        try:
            self._recovering(lambda: self._use(lambda _: None))
        except FAILURES as error:
            if not is_disk_fault(error) and not isinstance(classified(error), Damaged | Locked):
                raise

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def transact(
        self, work: Work[T], *, sync: bool, may_write: bool, erasing: bool, snapshot: bool
    ) -> T:
        """Raises `Locked` if `work` writes, and may not or cannot yet."""
        if erasing:
            work = partial(self._erase, work)
        run = partial(self._transact, work, sync, may_write, snapshot)
        with _as_store_error():
            return self._recovering(partial(self._making_room if erasing else self._use, run))

    def check(self) -> None:
        """Find any damage now, and recover from it."""
        with _as_store_error():
            self._recovering(partial(self._use, _check_whole))

    def scrub_expired(self) -> None:
        """Nobody waits for this, so it neither rebuilds the file nor makes room."""
        with _as_store_error(), suppress(Locked):
            self._recovering(partial(self._use, _scrub_index))
            self._use(_checkpoint)

    def scrub(self) -> bool:
        """Return whether there was room to rebuild the file. The log is left to `empty_log`."""
        with _as_store_error():
            self._recovering(partial(self._making_room, _scrub_index))
            try:
                # Deleted rows are zeroed, but one that once moved may have left a copy in the
                # slack of a page.
                self._recovering(partial(self._making_room, lambda db: db.execute("VACUUM")))
            except FAILURES as error:
                if not is_disk_fault(error):
                    raise
                return False
            return True

    def empty_log(self) -> None:
        """Raises `Locked` while another program reads, since it still needs the old pages."""
        with _as_store_error():
            self._making_room(_checkpoint)

    def _erase(self, work: Work[T], db: sqlite3.Connection) -> T:
        """The copies go before the commit, so that no crash leaves one to bring the rows back."""
        before = db.total_changes
        result = work(db)
        if db.total_changes > before:
            self._files.discard_copies()
            self._files.scrub_due.touch(mode=0o600)
        return result

    def _transact(
        self, work: Work[T], sync: bool, may_write: bool, snapshot: bool, db: sqlite3.Connection
    ) -> T:
        if db.in_transaction:
            return _read_only(db, work, DiskFull())
        if self.damaged or not may_write:
            return _read_only(db, work, Damaged() if self.damaged else Locked())
        db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            return _read_only(db, work, classified(error))
        self.lock_seems_stuck, before = False, db.total_changes
        with db:
            result = work(db)
        self.changed |= snapshot and db.total_changes > before
        return result

    def _recovering(self, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except FAILURES as error:
            if not isinstance(classified(error), Damaged):
                raise
        if self._owner and time.monotonic() < self._recovery_tried_at + RECOVERY_GAP_S:
            raise Damaged
        self.damaged = True
        if self._owner:
            self._recover()
        return attempt()

    def _recover(self) -> None:
        self.close()
        try:
            with self._files.locked():
                recovery.recover(self._files)
        except FAILURES as error:
            log.warning("the damaged database cannot be recovered yet: %s", classified(error))
        else:
            self.damaged, self.changed = False, True
            self.recoveries += 1
        self._recovery_tried_at = time.monotonic()

    def _making_room(self, work: Work[T]) -> T:
        """Deleting takes room in the log. Find some, or else do without a log."""
        with _unless_disk_fault():
            return self._use(work)
        self._files.discard_copies()
        self._files.reserve.unlink(missing_ok=True)
        with _unless_disk_fault():
            with suppress(Locked):
                self._use(_checkpoint)
            return self._use(work)
        if self._files.size() > IN_PLACE_BYTES:
            raise DiskFull
        self.close()
        with closing(schema.connect(self._files.database, _EXCLUSIVE)) as db:
            db.execute("PRAGMA journal_mode = MEMORY")
            try:
                schema.migrate(db)
                return work(db)
            finally:
                db.execute("PRAGMA journal_mode = WAL")

    def _use(self, work: Work[T]) -> T:
        if not self._db:
            with _unless_disk_fault():
                self._db = self._connect()
        if self._db:
            return work(self._db)
        # With no room for the log's shared index, SQLite can keep it in memory. That locks other
        # programs out, so this connection lasts for one transaction.
        with closing(self._connect(on_full_disk=True)) as db:
            return work(db)

    def _connect(self, *, on_full_disk: bool = False) -> sqlite3.Connection:
        path = self._files.database
        with self._files.locked():
            if self._owner and not path.exists():
                recovery.note_missing_database(self._files)
            if not path.exists():
                self._create()
            if not path.stat().st_size:
                raise Damaged
            path.chmod(0o600)  # SQLite gives its side files the same mode
            db = schema.connect(path, *[_EXCLUSIVE] * on_full_disk)
            try:
                self._prepare(db, on_full_disk)
            except BaseException:
                db.close()
                raise
        return db

    def _create(self) -> None:
        """An empty file is never left, for it would be taken for one that was cut short."""
        path = self._files.database
        path.touch(mode=0o600)
        try:
            schema.connect(path, "journal_mode = WAL").close()
        finally:
            if not path.stat().st_size:
                path.unlink()

    def _prepare(self, db: sqlite3.Connection, on_full_disk: bool) -> None:
        """Nothing is written to a database that is from the future, or is found to be damaged."""
        scripts = schema.pending(schema.version_of(db))  # the first read is what needs room
        if self.damaged:
            return
        if not self._checked and (scripts or self._files.size() <= CHECKED_BYTES):
            schema.check(db)
        self._checked = True
        try:
            db.execute("PRAGMA journal_mode = WAL")
            schema.migrate(db)
        except sqlite3.Error as error:
            if not (on_full_disk and is_disk_fault(error)):
                raise
            # A migration that is left uncommitted takes no room, and lets the rows be read.
            scripts = schema.pending(schema.version_of(db))
            db.executescript(f"PRAGMA cache_spill = OFF; BEGIN; {''.join(scripts)}")


def _read_only(db: sqlite3.Connection, work: Work[T], refusal: StoreError) -> T:
    db.execute("PRAGMA query_only = ON")
    try:
        if not db.in_transaction:
            db.execute("BEGIN")
        return work(db)
    except sqlite3.OperationalError as error:
        if code_of(error) == sqlite3.SQLITE_READONLY:
            raise refusal from None
        raise
    finally:
        db.rollback()
        db.execute("PRAGMA query_only = OFF")


def _check_whole(db: sqlite3.Connection) -> None:
    """The cache is emptied first, or it would hide what has happened to the file."""
    db.execute("PRAGMA shrink_memory")
    schema.check(db)


def _scrub_index(db: sqlite3.Connection) -> None:
    """Deleting only marks words. Merging drops them, and so does a rebuild, in less room."""
    db.execute("PRAGMA synchronous = FULL")
    logged = db.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    db.execute("INSERT INTO words (words) VALUES (?)", ["optimize" if logged else "rebuild"])


def _checkpoint(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise Locked


@contextmanager
def _unless_disk_fault() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        if not is_disk_fault(error):
            raise


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise classified(error) from error

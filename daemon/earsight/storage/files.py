"""The files that are kept beside the database. It blocks."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from earsight import clock
from earsight.config.paths import private_opener
from earsight.storage import schema
from earsight.storage.errors import Damaged

KEPT_SNAPSHOTS = 3
RESERVE_BYTES = 4 * 2**20
"""As much as the write-ahead log holds before SQLite checkpoints it."""


class StoreFiles:
    def __init__(self, database: Path) -> None:
        self.database = database
        self.folder = database.parent
        self.snapshot_dir = self.folder / "snapshots"
        self.set_aside_dir = self.folder / "set-aside"
        self.reserve = self._beside("reserve")
        """Disk space that is given up when an erasure finds the disk full."""
        self.scrub_due = self._beside("scrub")
        """Exists for as long as erased text may be left in the database or its log."""
        self.replacement = self._beside("new")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two that open the database at the same moment must not both create or migrate it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def size(self) -> int:
        return sum(f.stat().st_size for f in (self.database, self._beside("wal")) if f.exists())

    def has_room_for(self, copies: int) -> bool:
        return shutil.disk_usage(self.folder).free > copies * self.size()

    def keep_reserve(self) -> None:
        """It never takes more than half of the free space."""
        with suppress(OSError), open(self.reserve, "ab", opener=private_opener) as file:
            room = (shutil.disk_usage(self.folder).free + file.tell()) // 2
            os.posix_fallocate(file.fileno(), 0, min(RESERVE_BYTES, room))

    def snapshots(self) -> list[Path]:
        """Newest first. They are numbered, since the clock may be wrong."""
        found = [each for each in self.snapshot_dir.glob("*.db") if each.stem.isdecimal()]
        return sorted(found, key=lambda each: -int(each.stem))

    def take_snapshot(self, keep: int = KEPT_SNAPSHOTS) -> None:
        """An older one goes only once the new one has been checked."""
        self.snapshot_dir.mkdir(mode=0o700, exist_ok=True)
        older, partial = self.snapshots(), self.snapshot_dir / "partial"
        copy_database(self.database, partial)
        partial.rename(self.snapshot_dir / f"{int(older[0].stem) + 1 if older else 1}.db")
        sync(self.snapshot_dir)
        for each in older[keep - 1 :]:
            each.unlink()

    def discard_copies(self) -> None:
        """All that holds what the database once held."""
        for folder in self.snapshot_dir, self.set_aside_dir:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)
        self.replacement.unlink(missing_ok=True)

    def new_set_aside(self, reason: str) -> Path:
        self.set_aside_dir.mkdir(mode=0o700, exist_ok=True)
        prefix = f"{reason}-{clock.local():%Y-%m-%d}-"
        return Path(tempfile.mkdtemp(prefix=prefix, dir=self.set_aside_dir))

    def replace_database(self, set_aside: Path) -> None:
        """If this is cut short, `replacement` is there without a database. Call it again."""
        sync(self.replacement)
        for file in self.database, *map(self._beside, ("wal", "shm", "journal")):
            with suppress(FileNotFoundError):
                file.rename(set_aside / file.name)
        self.replacement.rename(self.database)
        sync(self.folder)

    def _beside(self, suffix: str) -> Path:
        return self.database.with_name(f"{self.database.name}-{suffix}")


def copy_database(source: Path, target: Path) -> None:
    """A checked copy as of one moment, which holds up no writer and has no deleted rows."""
    with new_file(target):
        with closing(open_to_read(source)) as db:
            db.execute("VACUUM INTO ?", [str(target.absolute())])
        with closing(schema.connect(target)) as copy:
            if not schema.version_of(copy):
                raise Damaged
            schema.check(copy)
        sync(target)


def open_to_read(path: Path, *pragmas: str) -> sqlite3.Connection:
    """On a disk with no room for the log's shared index, it keeps the index in memory."""
    pragmas = (*pragmas, "busy_timeout = 2000", "user_version")
    try:
        return schema.connect(path, *pragmas)
    except sqlite3.OperationalError:
        return schema.connect(path, "locking_mode = EXCLUSIVE", *pragmas)


@contextmanager
def new_file(path: Path) -> Iterator[None]:
    """Empty and private, and removed again if the block fails."""
    for stale in path, path.with_name(f"{path.name}-journal"):
        stale.unlink(missing_ok=True)
    path.touch(mode=0o600)
    try:
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def sync(path: Path) -> None:
    """Not for the live database: closing any descriptor of a file drops SQLite's locks on it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""The ways in which the store fails, and what the user can do about each."""

import errno
import sqlite3

from earsight.i18n import msg
from earsight.problems import Problems


class StoreError(Exception):
    """The disk or the database failed, and the transaction changed nothing."""

    def __init__(self, reason: str, fix: str = "Free some disk space, or check the disk.") -> None:
        super().__init__(reason)
        self.fix = fix


class Locked(StoreError):
    def __init__(self) -> None:
        super().__init__(msg("another program holds the database"), "Close that program.")


class DiskFull(StoreError):
    def __init__(self) -> None:
        super().__init__(msg("the disk is full"))


class Damaged(StoreError):
    def __init__(self) -> None:
        fix = "Free some disk space, so that earsight can recover it, or use: earsight restore"
        super().__init__(msg("the database is damaged"), fix)


FAILURES = (OSError, sqlite3.Error, StoreError)
_BAD_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH)


def report_store(problems: Problems, error: StoreError) -> None:
    problems.report("store", msg("Nothing can be saved: {error}.", error=error), error.fix)


def code_of(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that is not its own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_disk_fault(error: Exception) -> bool:
    """SQLite reports a full disk as an I/O error when it is the log's index that cannot grow."""
    return code_of(error) == sqlite3.SQLITE_IOERR or isinstance(classified(error), DiskFull)


def classified(error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    code = code_of(error)
    garbled = str(error).startswith("Could not decode to UTF-8")  # the message holds the text
    if garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return Damaged()
    if code == sqlite3.SQLITE_BUSY:
        return Locked()
    if code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull()
    if isinstance(error, sqlite3.ProgrammingError) or code in _BAD_STATEMENT:
        return StoreError(
            msg("there is an internal error ({error})", error=error), "Restart earsight."
        )
    return StoreError(str(error))

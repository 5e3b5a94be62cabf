"""Builds an intact database from what can be read of a damaged one, and from a snapshot."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from earsight import clock
from earsight.i18n import joined, listed, msg, sentences
from earsight.i18n.dates import moment_in_words
from earsight.problems import StartupError
from earsight.storage import schema
from earsight.storage.errors import FAILURES, Locked, classified, is_disk_fault
from earsight.storage.files import StoreFiles, new_file
from earsight.storage.spend_file import SpendFile

REPORT = "report.txt"
UNTOLD = "untold"
"""An empty file beside a report that the wearer has yet to hear."""
PROBES = 20_000
"""Row ids that are tried one by one past the last readable row. After that the stride doubles."""

_NOUNS = {
    "memories": msg("memories"),
    "list_items": msg("lists"),
    "timers": msg("timers"),
    "schedules": msg("schedules"),
    "tasks": msg("tasks"),
    "held_at_google": msg("tasks"),
    "agents": msg("saved agents"),
    "waiting_questions": msg("waiting questions"),
    "phones": msg("paired phones"),
    "invitations": msg("paired phones"),
    "scoped_tokens": msg("tokens"),
    "inbox": msg("waiting messages"),
    "voiceprint": msg("voiceprint"),
    "turns": msg("history"),
    "conversations": msg("history"),
    "turn_media": msg("history"),
    "calls": msg("journal"),
    "changes": msg("undo records"),
    "receipt": msg("receipt"),
    "spending": msg("bill"),
}
_NEVER_FROM_SNAPSHOT = ("phones", "invitations", "scoped_tokens", "waiting_questions", "inbox")
"""One may have been revoked, answered or said since."""
_ZEROED = "\0" * 4
"""SQLite cannot tell that part of a text was zeroed, or lay past the end of the file."""
_REBUILT_BY_TRIGGERS = ("passages", "meanings")


def recover(files: StoreFiles) -> None:
    """Set the database aside, with a report, and put another in its place. Close it first."""
    if files.size() and not files.database.stat().st_size:
        os.truncate(files.database, 4096)  # SQLite would delete the log of an empty file unread
    with new_file(files.replacement), closing(schema.connect(files.replacement)) as new:
        new.execute("PRAGMA journal_mode = MEMORY")
        incomplete = _salvage(files.database, new)
        schema.migrate(new)
        read_any = any(new.execute(f"SELECT 1 FROM {table}").fetchone() for table in _NOUNS)
        taken_at = _fill_from_snapshot(files, incomplete, new) if incomplete else None
        with _transaction(new):
            if incomplete & {"calls", "tasks"}:  # they are what keeps a task from repeating itself
                _close_open_tasks(new)
            _repair_references(new)
    if "spending" in incomplete:
        SpendFile(files.folder).distrust_database()
    folder = files.new_set_aside("damaged")
    _write_report(
        folder, sentences(msg("The database was damaged."), _losses(incomplete, read_any, taken_at))
    )
    files.replace_database(folder)


def note_missing_database(files: StoreFiles) -> None:
    """It may have been deleted on purpose, so its snapshot is offered, and not restored."""
    if files.replacement.exists():
        files.replace_database(files.new_set_aside("interrupted"))
    elif snapshots := files.snapshots():
        folder = files.new_set_aside("snapshot")
        snapshots[0].rename(folder / files.database.name)
        shutil.rmtree(files.snapshot_dir)
        _write_report(
            folder, msg("The database was missing, and starts empty. A snapshot was kept.")
        )


def cancel_pending_work(db: sqlite3.Connection) -> None:
    """What was still to be sent or told when a copy was made may have been done since."""
    db.execute("DELETE FROM waiting_questions")
    db.execute("DELETE FROM inbox")
    _close_open_tasks(db)
    db.execute("UPDATE tasks SET told = 1")
    db.execute(
        """UPDATE calls SET untold = 0,
               outcome = iif(outcome IN ('waiting', 'running'), 'unknown', outcome) WHERE untold"""
    )
    db.execute("UPDATE schedules SET last_at = max(last_at, ?)", [clock.stamp()])


def continue_ids(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """An id is never used twice: undo, the workspace and other programs may still hold it."""
    with _unless_damaged():
        for name, last in old.execute("SELECT * FROM sqlite_sequence WHERE seq < 1 << 32"):
            _raise_sequence(new, name, last)


def _close_open_tasks(db: sqlite3.Connection) -> None:
    db.execute(
        """UPDATE tasks SET status = 'unknown', sending = 0, picture = NULL, ended_at = max(at, ?),
               note = 'The database was restored while it was open.' WHERE ended_at IS NULL""",
        [clock.stamp()],
    )


def _salvage(path: Path, new: sqlite3.Connection) -> set[str]:
    """Copy each row that can be read, and name the tables that could not be read whole."""
    # With a writable schema, SQLite reads a file that is cut short or has a broken table.
    with _unless_damaged(), closing(schema.connect(path, "writable_schema = ON")) as old:
        if 0 < (version := schema.version_of(old)) <= len(schema.pending(0)):
            schema.migrate(new, up_to=version)
            with _transaction(new):
                incomplete = {table for table in _tables(new) if not _copy(table, old, new)}
                continue_ids(old, new)
            return incomplete
    schema.migrate(new)
    return set(_tables(new))


def _copy(table: str, old: sqlite3.Connection, new: sqlite3.Connection) -> bool:
    """Return whether every row was read."""
    with _unless_damaged():
        copied = sum(_insert(new, table, row) for row in old.execute(f"SELECT * FROM {table}"))
        # Counting reads no cell, so it also counts those that a garbled one made a scan skip.
        if copied == old.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchone()[0]:
            return True
    for row in _rows_around_damage(table, old):
        _insert(new, table, row)
    return False


def _rows_around_damage(table: str, old: sqlite3.Connection) -> Iterator[sqlite3.Row]:
    """A scan ends at the first bad page, but a lookup by id reaches the pages beyond it."""
    id = misses = 0
    while id < 2**62:
        row = None
        with _unless_damaged():
            row = old.execute(f"SELECT * FROM {table} WHERE rowid = ?", [id]).fetchone()
        if row:
            yield row
        misses = 0 if row else misses + 1
        id += 1 if misses < PROBES else id
        if misses == 1:  # skip ids that were never used, or whose rows were deleted
            with _unless_damaged():
                sql = f"SELECT min(rowid) FROM {table} WHERE rowid >= ?"
                after = old.execute(sql, [id]).fetchone()[0]
                id = max(id, after) if isinstance(after, int) and after < 2**32 else id


def _insert(db: sqlite3.Connection, table: str, row: sqlite3.Row) -> int:
    if any(isinstance(value, str) and _ZEROED in value for value in row):
        return 0
    with _unless_damaged():
        marks = ", ".join("?" * len(row))
        return db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row).rowcount
    return 0


def _fill_from_snapshot(files: StoreFiles, tables: set[str], new: sqlite3.Connection) -> float:
    """Return when the snapshot was taken, or 0 if none is intact."""
    scratch = files.snapshot_dir / "partial"
    for snapshot in files.snapshots():
        with _unless_damaged(), new_file(scratch):
            shutil.copyfile(snapshot, scratch)
            with closing(schema.connect(scratch, "journal_mode = MEMORY")) as old:
                scratch.unlink()
                if not schema.version_of(old):
                    continue
                schema.check(old)
                schema.migrate(old)
                cancel_pending_work(old)
                with _transaction(new):
                    for table in _tables(new):
                        if table in tables and table not in _NEVER_FROM_SNAPSHOT:
                            _copy(table, old, new)
                    continue_ids(old, new)
            return snapshot.stat().st_mtime
    return 0


def _raise_sequence(db: sqlite3.Connection, table: str, last: int) -> None:
    sql = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?"
    if not db.execute(sql, (last, table)).rowcount:
        db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))


def _repair_references(db: sqlite3.Connection) -> None:
    db.execute(
        """INSERT OR IGNORE INTO conversations
           SELECT DISTINCT conversation, 'recovered-' || conversation FROM turns"""
    )
    db.execute("DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM turns)")
    db.execute("DELETE FROM turn_media WHERE turn NOT IN (SELECT id FROM turns)")
    db.execute("UPDATE tasks SET ended_at = ended_at")  # its trigger indexes their results


def _tables(db: sqlite3.Connection) -> list[str]:
    """In the order of their making, and without the search index."""
    sql = """SELECT name FROM sqlite_schema WHERE type = 'table'
             AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'words%' ORDER BY rowid"""
    return [name for (name,) in db.execute(sql) if name not in _REBUILT_BY_TRIGGERS]


def _losses(incomplete: set[str], read_any: bool, snapshot_at: float | None) -> str:
    nouns = dict.fromkeys(noun for table, noun in _NOUNS.items() if table in incomplete)
    if not nouns:
        return msg("All of it was recovered.")
    if incomplete >= _NOUNS.keys():
        unread = (
            msg("Only some of it could be read.") if read_any else msg("None of it could be read.")
        )
    else:
        unread = msg("All was recovered but part of the {nouns}.", nouns=joined(", ", nouns))
    if not snapshot_at:
        return sentences(unread, msg("There was no snapshot, so that is lost."))
    when = moment_in_words(datetime.fromtimestamp(snapshot_at), clock.local())
    gone = listed(_NOUNS[table] for table in _NEVER_FROM_SNAPSHOT if table in incomplete)
    filled = sentences(
        unread,
        msg("That is back as it was on {when}, and later changes to it are lost.", when=when),
    )
    return sentences(filled, msg("So are {gone}.", gone=gone)) if gone else filled


def _write_report(folder: Path, text: str) -> None:
    (folder / UNTOLD).touch(mode=0o600)
    (folder / REPORT).write_text(text, encoding="utf-8")


@contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN")
        yield


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """Damage raises errors of any kind. A full disk or a lock is no reason to give rows up."""
    with suppress(StartupError, MemoryError, UnicodeError):
        try:
            yield
        except FAILURES as error:
            if is_disk_fault(error) or isinstance(classified(error), Locked):
                raise

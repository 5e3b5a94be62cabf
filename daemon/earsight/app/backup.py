"""All that the user stored, as one ZIP file. It blocks."""

import filecmp
import os
import shutil
import sqlite3
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from earsight import clock
from earsight.config.paths import Paths
from earsight.problems import StartupError
from earsight.storage import schema
from earsight.storage.changes import insert, settle_edits
from earsight.storage.errors import FAILURES, DiskFull, classified
from earsight.storage.files import StoreFiles, copy_database, new_file, open_to_read, sync
from earsight.storage.recovery import cancel_pending_work, continue_ids
from earsight.storage.spend_file import SpendFile
from earsight.timers.timer import Timer

FORMAT = b"earsight backup 1"
"""The archive's comment."""
DATABASE = "earsight.db"

_ONLY_IF_ABSENT = ("token", "https.pem", "privacy")
"""A restore must not bring back a token that was replaced, or end privacy."""
_COMPRESSED = (".jpg", ".png", ".mp3")
"""Deflating these would take most of a backup's time, and save nothing."""
_SQLITE_HEADER = b"SQLite format 3\0"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
"""zipfile raises a RuntimeError for an encrypted member, or an unknown compression method."""
# What has happened since the backup was made. An erased task stands for what Google still holds.
_CARRIED_OVER = (
    # A phone that was revoked stays revoked.
    "DELETE FROM main.phones WHERE id <= (SELECT seq FROM current.sqlite_sequence"
    " WHERE name = 'phones')",
    """INSERT OR REPLACE INTO main.phones (id, name, digest, remote, paired_at)
       SELECT id, name, digest, remote, paired_at FROM current.phones""",
    "DELETE FROM main.invitations",  # or a link would work twice
    """INSERT INTO spending SELECT * FROM current.spending WHERE true ON CONFLICT DO UPDATE SET
           usd = excluded.usd, unreported_usd = excluded.unreported_usd,
           input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens
       WHERE excluded.usd > usd""",
    """INSERT OR REPLACE INTO receipt
       SELECT NULL, minute, recipient, why, at, last_at, bytes, sound_s, frames
       FROM current.receipt ORDER BY id""",
    """INSERT OR IGNORE INTO tasks (id, at, ended_at, status, told, erased, spec)
       SELECT id, at, at, 'cancelled', 1, 1,
           json_object('request', '(erased)', 'kind', json_extract(spec, '$.kind'))
       FROM current.tasks WHERE id IN (SELECT task FROM current.held_at_google)""",
    "INSERT OR IGNORE INTO held_at_google SELECT * FROM current.held_at_google",
)
_KEPT_AS_THEY_ARE = ("scoped_tokens", "inbox", "calendar_alarms")
"""The tokens that work now, the messages that wait now, and the alarms that have been said."""


def back_up(paths: Paths, target: Path) -> int:
    """Return the number of files. It needs no room in the data folder, nor a stopped daemon."""
    if not paths.database.exists():
        raise StartupError(f"there is nothing to back up in {paths.data_dir}")
    own = paths.database, *_places(paths).values()
    if any(target.resolve().is_relative_to(each.resolve()) for each in own):
        raise StartupError(f"{target} would be part of its own backup; put it elsewhere")
    with _explained(f"cannot back up to {target}"):
        if target.exists() and not (target.is_file() and _replaceable(target)):
            raise StartupError(f"{target} exists, and is not a backup")
        with tempfile.TemporaryDirectory(prefix=".earsight-", dir=target.parent) as scratch:
            copy, partial = Path(scratch, DATABASE), Path(scratch, "backup")
            copy_database(paths.database, copy)
            members = [(DATABASE, copy), *_stored_files(paths)]
            with (
                new_file(partial),
                zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zip,
            ):
                zip.comment = FORMAT
                for name, file in members:
                    with suppress(FileNotFoundError):  # the daemon has just removed it
                        packing = zipfile.ZIP_STORED if file.suffix in _COMPRESSED else None
                        zip.write(file, os.fsencode(name).decode(errors="replace"), packing)
            sync(partial)
            partial.replace(target)
        sync(target.parent)
    return len(members)


def restore(paths: Paths, source: Path) -> Path:
    """From a backup or a snapshot, with the folder claimed. Return where the replaced files are.

    Nothing is replaced until all of it has been unpacked and checked.
    """
    files = StoreFiles(paths.database)
    with _explained(f"cannot restore {source}"), files.locked():
        scratch = files.new_set_aside("unpacked")  # where an erasure finds it, after a crash
        try:
            names = _unpack(source, scratch, paths)
            _prepare_database(scratch / DATABASE, files)
            replaced = files.new_set_aside("replaced")
            for name in names:
                destination = _destination(name, paths)
                if not (name in _ONLY_IF_ABSENT and destination.exists()):
                    _put_back(scratch / name, destination, replaced / name)
            (scratch / DATABASE).replace(files.replacement)
            files.replace_database(replaced)
            shutil.rmtree(files.snapshot_dir, ignore_errors=True)  # they are of the replaced one
        finally:
            shutil.rmtree(scratch)
    return replaced


def _places(paths: Paths) -> dict[str, Path]:
    """By their names in the archive, which are the same wherever the folders are."""
    settings = paths.config, paths.environment, paths.skills, paths.config_dir / "commands"
    data = paths.workspace, paths.token, paths.certificate, paths.privacy
    return {each.name: each for each in (*settings, *data)}


def _stored_files(paths: Paths) -> Iterator[tuple[str, Path]]:
    """A link in the workspace is left out, since a sandboxed command can point one anywhere."""
    for name, place in _places(paths).items():
        if place.is_file():
            yield name, place
        follow = place != paths.workspace
        for folder, _, found in os.walk(place, followlinks=follow):
            for file in (Path(folder, each) for each in sorted(found)):
                if file.is_file() and (follow or not file.is_symlink()):
                    yield f"{name}/{file.relative_to(place)}", file


def _replaceable(file: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as zip:
        return zip.comment == FORMAT
    return not file.stat().st_size


def _unpack(source: Path, scratch: Path, paths: Paths) -> list[str]:
    """Return the names of the files beside the database."""
    with source.open("rb") as file:
        if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
            copy_database(source, scratch / DATABASE)
            return []
    with zipfile.ZipFile(source) as zip:
        if zip.comment != FORMAT or DATABASE not in zip.namelist():
            raise StartupError(f"{source} is not a backup that this release of earsight can read")
        members = [each for each in zip.infolist() if not each.is_dir()]
        if sum(each.file_size for each in members) > shutil.disk_usage(scratch).free:
            raise DiskFull
        for member in members:
            if member.filename != DATABASE:
                _destination(member.filename, paths)
            executable = member.external_attr >> 16 & stat.S_IXUSR
            Path(zip.extract(member, scratch)).chmod(0o600 | executable)
    return sorted({each.filename for each in members} - {DATABASE})


def _destination(name: str, paths: Paths) -> Path:
    first, *rest = PurePosixPath(name).parts or [""]
    if not (place := _places(paths).get(first)) or ".." in rest:
        raise StartupError(f"the backup holds {name!r}, which earsight does not store")
    destination = place.joinpath(*rest)
    if place == paths.workspace and not destination.resolve().is_relative_to(place.resolve()):
        raise StartupError(f"{destination} leads out of the workspace; remove that link")
    return destination


def _prepare_database(path: Path, files: StoreFiles) -> None:
    with closing(schema.connect(path, "journal_mode = MEMORY")) as db:
        schema.check(db)
        if not schema.version_of(db):
            raise StartupError("that database is not earsight's")
        schema.migrate(db)
        cancel_pending_work(db)
        db.execute("DELETE FROM scoped_tokens")  # any may have been revoked since
        try:
            _carry_over(files.database, db)
        except FAILURES:  # it is missing or damaged, which is what a restore is for
            SpendFile(files.folder).distrust_database()


def _carry_over(current: Path, db: sqlite3.Connection) -> None:
    with closing(open_to_read(current)) as old:
        continue_ids(old, db)
        version = schema.version_of(old)
    db.execute("ATTACH ? AS current", [str(current)])
    for sql in _CARRIED_OVER:
        db.execute(sql)
    if version > 1:  # 0.1.0 had none of these, and made no backup of a timer that it rang
        for table in _KEPT_AS_THEY_ARE:
            db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM current.{table}")
        _drop_past_rings(db)


def _drop_past_rings(db: sqlite3.Connection) -> None:
    """A reminder that has rung since must not come back as missed, or a pill is taken twice."""
    timeline = clock.read()
    rows = db.execute(
        """SELECT * FROM main.timers AS old
           WHERE due_at < ? AND paused_s IS NULL AND missed_at IS NULL
           AND id <= (SELECT seq FROM current.sqlite_sequence WHERE name = 'timers')
           AND coalesce((SELECT label = old.label FROM current.timers WHERE id = old.id), true)""",
        [timeline.stamp],
    ).fetchall()
    for timer in map(Timer.of, rows):
        db.execute("DELETE FROM main.timers WHERE id = ?", [timer.id])
        sql = "INSERT INTO main.timers SELECT * FROM current.timers WHERE id = ?"
        gone = not db.execute(sql, [timer.id]).rowcount
        # The stamps are the daemon's, which this process cannot date.
        if gone and (following := replace(timer, set_at=None).following(timeline)):
            insert(db, "timers", replace(following, set_at=None).row)
        settle_edits(db, "timers", timer.id)


def _put_back(file: Path, destination: Path, replaced: Path) -> None:
    if destination.is_file() and filecmp.cmp(file, destination, shallow=False):
        return
    if destination.exists():
        replaced.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(destination, replaced)
    destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.move(file, destination)
    sync(destination)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE:
        raise StartupError(f"{failure}: it is not a backup, or it is damaged") from None
    except FAILURES as error:
        raise StartupError(f"{failure}: {classified(error)}") from None

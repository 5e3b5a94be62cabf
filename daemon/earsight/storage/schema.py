"""Connects to a database file, checks it, and migrates it. It blocks."""

import sqlite3
from pathlib import Path

from earsight.problems import StartupError
from earsight.storage.errors import Damaged

MIGRATIONS = Path(__file__).with_name("migrations")
"""Applied in the order of their names. One that has been released is never edited."""


def connect(path: Path, *pragmas: str) -> sqlite3.Connection:
    """The file must exist. No lock is waited for, since that would hold up the reads."""
    uri = f"{path.absolute().as_uri()}?mode=rw"
    db = sqlite3.connect(uri, timeout=0, isolation_level=None, uri=True)
    db.row_factory = sqlite3.Row
    try:
        for pragma in *pragmas, "secure_delete = ON", "cell_size_check = ON":
            db.execute(f"PRAGMA {pragma}")
    except BaseException:
        db.close()
        raise
    return db


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def check(db: sqlite3.Connection) -> None:
    """Read every page, and raise if one is damaged."""
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise Damaged


def pending(version: int) -> list[str]:
    """The scripts that bring a database of that version up to date."""
    files = sorted(MIGRATIONS.glob("*.sql"))
    if version > len(files):
        raise StartupError("The database is from a newer release. Upgrade earsight.")
    return [
        f"{file.read_text(encoding='utf-8')}\nPRAGMA user_version = {number};"
        for number, file in enumerate(files[version:], start=version + 1)
    ]


def migrate(db: sqlite3.Connection, up_to: int | None = None) -> None:
    version = version_of(db)
    for script in pending(version)[: up_to and up_to - version]:
        with db:
            db.executescript(f"BEGIN IMMEDIATE; {script}")

"""Changes that can be undone. A change and its record are saved in one transaction."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from earsight import clock
from earsight.actions import ToolError
from earsight.toolkit.tool import clip

KEPT_DAYS = 7
MAX_KEPT_BYTES = 200_000_000


def record(
    db: sqlite3.Connection,
    summary: str,
    kind: str,
    details: Mapping[str, Any],
    content: bytes | None = None,
) -> int | None:
    # Only age makes room, or a flood of changes could push out the one that matters.
    db.execute("DELETE FROM changes WHERE at < ?", [clock.read().older_than(KEPT_DAYS * 86400)])
    if content:
        (kept,) = db.execute("SELECT total(length(content)) FROM changes").fetchone()
        if kept + len(content) > MAX_KEPT_BYTES:
            raise ToolError("Too much has been overwritten this week for more to be undoable.")
    return db.execute(
        "INSERT INTO changes (at, summary, kind, details, content) VALUES (?, ?, ?, ?, ?)",
        (clock.stamp(), clip(summary, 200), kind, json.dumps(details), content),
    ).lastrowid


def insert_row(db: sqlite3.Connection, summary: str, table: str, row: Mapping[str, Any]) -> int:
    id = insert(db, table, row)
    record(db, summary, "rows", {"table": table, "added": [id], "removed": []})
    return id


def delete_rows(
    db: sqlite3.Connection, summary: str, table: str, rows: Sequence[sqlite3.Row]
) -> None:
    delete(db, table, [row["id"] for row in rows])
    record(db, summary, "rows", {"table": table, "added": [], "removed": [dict(r) for r in rows]})


def insert(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    sql = f"INSERT INTO {table} ({columns}) VALUES ({marks}) RETURNING id"
    return int(db.execute(sql, [*row.values()]).fetchone()[0])


def delete(db: sqlite3.Connection, table: str, ids: Sequence[int]) -> int:
    return db.executemany(f"DELETE FROM {table} WHERE id = ?", [(id,) for id in ids]).rowcount

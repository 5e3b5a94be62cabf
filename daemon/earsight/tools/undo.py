"""Taking changes back, newest first. A change and its record are saved in one transaction."""

import json
import sqlite3
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from earsight.actions import ToolError
from earsight.store import Store
from earsight.toolkit.tool import Effect, Tool, clip, tool

KEPT_DAYS = 7
MAX_KEPT_BYTES = 200_000_000


@dataclass(frozen=True)
class Change:
    id: int
    details: dict[str, Any]
    content: bytes | None


Undoer = Callable[[Change], Awaitable[str]]
"""Takes back a change outside the database, and returns anything more that should be said."""


def record(
    db: sqlite3.Connection,
    summary: str,
    kind: str,
    details: Mapping[str, Any],
    content: bytes | None = None,
) -> int | None:
    # Only age makes room, or a flood of changes could push out the one that matters.
    db.execute("DELETE FROM changes WHERE at < ?", [time.time() - KEPT_DAYS * 86400])
    if content:
        (kept,) = db.execute("SELECT total(length(content)) FROM changes").fetchone()
        if kept + len(content) > MAX_KEPT_BYTES:
            raise ToolError("Too much has been overwritten this week for more to be undoable.")
    return db.execute(
        "INSERT INTO changes (at, summary, kind, details, content) VALUES (?, ?, ?, ?, ?)",
        (time.time(), clip(summary, 200), kind, json.dumps(details), content),
    ).lastrowid


def insert_row(db: sqlite3.Connection, summary: str, table: str, row: Mapping[str, Any]) -> None:
    record(db, summary, "rows", {"table": table, "added": [_insert(db, table, row)], "removed": []})


def delete_rows(
    db: sqlite3.Connection, summary: str, table: str, rows: Sequence[sqlite3.Row]
) -> None:
    _delete(db, table, [row["id"] for row in rows])
    record(db, summary, "rows", {"table": table, "added": [], "removed": [dict(r) for r in rows]})


class Undo:
    def __init__(
        self, store: Store, undoers: Mapping[str, Undoer], after: Callable[[], None]
    ) -> None:
        """`undoers` go by the kind of change. A change to rows needs none."""
        self._store = store
        self._undoers = undoers
        self._after = after

    def tools(self) -> list[Tool]:
        return [tool(self.undo, Effect.LOCAL)]

    async def undo(self) -> str:
        """Undo the last change to a timer, list or file."""
        rows = await self._store.execute("SELECT * FROM changes ORDER BY id DESC LIMIT 1")
        if not rows:
            raise ToolError("There is nothing to undo.")
        (row,) = rows
        change = Change(row["id"], json.loads(row["details"]), row["content"])
        remark = "" if row["kind"] == "rows" else await self._undoers[row["kind"]](change)

        def finish(db: sqlite3.Connection) -> None:
            if _delete(db, "changes", [change.id]) and row["kind"] == "rows":
                _delete(db, change.details["table"], change.details["added"])
                for removed in change.details["removed"]:
                    _insert(db, change.details["table"], removed)

        await self._store.transact(finish)
        self._after()
        return remark or f"Undone: {row['summary']}"


def _insert(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int | None:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    return db.execute(
        f"INSERT INTO {table} ({columns}) VALUES ({marks})", [*row.values()]
    ).lastrowid


def _delete(db: sqlite3.Connection, table: str, ids: Sequence[int]) -> int:
    return db.executemany(f"DELETE FROM {table} WHERE id = ?", [(id,) for id in ids]).rowcount

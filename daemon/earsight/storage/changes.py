"""Changes that can be undone. A change and its record are saved in one transaction."""

import json
import sqlite3
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from earsight import clock
from earsight.i18n import from_json, msg, recalled, to_json
from earsight.toolkit.tool import clip
from earsight.types import ToolError

KEPT_S = 7 * 86400
MAX_KEPT_BYTES = 200_000_000
RECENT_S = 600
"""For this long, the model may remove a memory or a schedule that it made, without asking."""


@dataclass(frozen=True)
class Change:
    id: int
    at: float
    summary: str
    kind: str
    details: dict[str, Any]
    content: bytes | None
    undone: bool
    """It was taken back, so reversing it restores what the summary says."""


def newest(db: sqlite3.Connection, *, undone: bool) -> Change | None:
    sql = "SELECT * FROM changes WHERE undone = ? AND at >= ? ORDER BY id DESC LIMIT 1"
    row = db.execute(sql, (undone, clock.read().older_than(KEPT_S))).fetchone()
    return _change(row) if row else None


def is_as_recorded(db: sqlite3.Connection, change: Change) -> bool:
    row = db.execute("SELECT * FROM changes WHERE id = ?", [change.id]).fetchone()
    return row is not None and _change(row).details == change.details


def _change(row: sqlite3.Row) -> Change:
    details = json.loads(row["details"], object_hook=_decode_blob)
    summary = recalled(from_json(details.pop("spoken", row["summary"])))
    return Change(
        row["id"], row["at"], summary, row["kind"], details, row["content"], bool(row["undone"])
    )


def is_recent(stamp: float | None) -> bool:
    """In doubt, it is not."""
    return stamp is not None and stamp >= clock.read().within(RECENT_S).since


def added_recently(db: sqlite3.Connection, table: str, id: int) -> bool:
    """Whether a tool made this row in the last `RECENT_S`."""
    sql = """SELECT max(json_extract(details, '$.made_at')) FROM changes
             WHERE json_extract(details, '$.table') = ?
             AND json_extract(details, '$.added[0]') = ?"""
    return is_recent(db.execute(sql, (table, id)).fetchone()[0])


def record(
    db: sqlite3.Connection,
    summary: str,
    kind: str,
    details: Mapping[str, Any],
    content: bytes | None = None,
) -> int:
    # Only age makes room, or a flood of changes could push out the one that matters.
    db.execute("DELETE FROM changes WHERE at < ?", [clock.read().older_than(KEPT_S)])
    if content:
        (kept,) = db.execute("SELECT total(length(content)) FROM changes").fetchone()
        if kept + len(content) > MAX_KEPT_BYTES:
            raise ToolError(msg("Too much has been overwritten this week for more to be undoable."))
    return _save(db, clip(summary, 200), kind, details, content, undone=False)


def record_reversal(
    db: sqlite3.Connection, change: Change, details: Mapping[str, Any], content: bytes | None = None
) -> int:
    """Keep what reversing a change replaces, so that this can be reversed in its turn."""
    return _save(db, change.summary, change.kind, details, content, undone=not change.undone)


def reverse_rows(db: sqlite3.Connection, change: Change) -> bool:
    """False if its rows have gone by another way. To reverse an edit brings none of those back."""
    table, added, removed = (change.details[key] for key in ("table", "added", "removed"))
    sql = f"DELETE FROM {table} WHERE id = ? RETURNING *"
    gone = [dict(row) for id in added for row in db.execute(sql, [id]).fetchall()]
    gone_before = {*added} - {row["id"] for row in gone}
    back = [insert(db, table, row) for row in removed if row["id"] not in gone_before]
    if gone or back:
        record_reversal(db, change, change.details | {"added": back, "removed": gone})
    return bool(gone or back)


def replaced_since(db: sqlite3.Connection, table: str, since: float) -> Iterator[dict[str, Any]]:
    """The rows that were edited or removed from this stamp on, as they were. Oldest first."""
    sql = """SELECT value FROM changes, json_each(details, '$.removed')
             WHERE at >= ? AND json_extract(details, '$.table') = ? ORDER BY changes.id"""
    return (json.loads(row, object_hook=_decode_blob) for (row,) in db.execute(sql, (since, table)))


def insert_row(db: sqlite3.Connection, summary: str, table: str, row: Mapping[str, Any]) -> int:
    id = insert(db, table, row)
    details = {"table": table, "added": [id], "removed": [], "made_at": clock.stamp()}
    record(db, summary, "rows", details)
    return id


def delete_rows(
    db: sqlite3.Connection, summary: str, table: str, rows: Sequence[sqlite3.Row]
) -> None:
    replace_rows(db, summary, table, [*map(dict, rows)], [])


def replace_rows(
    db: sqlite3.Connection,
    summary: str,
    table: str,
    old: Sequence[Mapping[str, Any]],
    new: Sequence[Mapping[str, Any]],
) -> list[int]:
    """As one change. A row is edited by replacing it with one of the same id."""
    delete(db, table, [row["id"] for row in old])
    added = [insert(db, table, row) for row in new]
    record(db, summary, "rows", {"table": table, "added": added, "removed": [*map(dict, old)]})
    return added


def settle_edits(db: sqlite3.Connection, table: str, id: int | None) -> None:
    """The row has moved on by itself, so to reverse an edit of it would bring back the past.

    The edits keep their place, or an `undo` that is meant for one would take back an older change.
    """
    db.execute(
        """UPDATE changes
           SET details = json_set(details, '$.added', json_array(), '$.removed', json_array())
           WHERE json_extract(details, '$.table') = ?
           AND json_array_length(details, '$.removed')
           AND ? IN (SELECT value FROM json_each(details, '$.added'))""",
        (table, id),
    )


def insert(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    sql = f"INSERT INTO {table} ({columns}) VALUES ({marks}) RETURNING id"
    return int(db.execute(sql, [*row.values()]).fetchone()[0])


def delete(db: sqlite3.Connection, table: str, ids: Sequence[int]) -> int:
    return db.executemany(f"DELETE FROM {table} WHERE id = ?", [(id,) for id in ids]).rowcount


def _save(
    db: sqlite3.Connection,
    summary: str,
    kind: str,
    details: Mapping[str, Any],
    content: bytes | None,
    *,
    undone: bool,
) -> int:
    row = {"at": clock.stamp(), "summary": summary, "kind": kind, "undone": undone}
    details = {**details, "spoken": to_json(summary)}
    encoded = json.dumps(details, default=lambda blob: {"base64": b64encode(blob).decode()})
    return insert(db, "changes", row | {"details": encoded, "content": content})


def _decode_blob(value: dict[str, Any]) -> Any:
    return b64decode(value["base64"]) if value.keys() == {"base64"} else value

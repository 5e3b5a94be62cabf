"""Named lists. Notes are the list called "notes"."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, StringConstraints

from earsight import clock
from earsight.clock import timestamp
from earsight.storage.calls import dictated
from earsight.storage.changes import delete_rows, insert_row
from earsight.storage.database import Store
from earsight.toolkit.tool import (
    MAX_OUTPUT,
    UNCONFIRMED,
    Effect,
    Plan,
    Tool,
    Transaction,
    clip,
    planner,
    tool,
)
from earsight.types import ToolError

MAX_ITEMS, MAX_BYTES = 10_000, 2_000_000
"""On one list. Clearing it holds the text several times over, for undo."""


def _key(name: str) -> str:
    """A model says "Shopping list" one day and "shopping" the next."""
    return " ".join(name.casefold().split()).removesuffix(" list")


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_key),
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


@dataclass(frozen=True)
class Item:
    id: int
    item: str
    added_at: str


class Lists:
    def __init__(self, store: Store) -> None:
        self._store = store

    def tools(self) -> list[Tool]:
        return [
            planner(self.add_to_list, caseless=True),
            tool(self.read_list, Effect.NONE),
            planner(self.remove_from_list, caseless=True),
        ]

    async def items(self, name: str) -> list[Item]:
        return await self._store.transact(
            lambda db: [
                Item(row["id"], row["item"], timestamp(row["added_at"]))
                for row in _rows(db, _key(name))
            ]
        )

    async def sizes(self) -> dict[str, int]:
        """Of the hundred longest lists."""
        rows = await self._store.execute(
            "SELECT list, count(*) FROM list_items GROUP BY list ORDER BY 2 DESC LIMIT 100"
        )
        return dict(map(tuple, rows))

    async def forget(self, since: float) -> int:
        """The records for undo go too, since they hold what was added and removed."""

        def erase(db: sqlite3.Connection) -> int:
            db.execute("DELETE FROM changes WHERE at >= ? AND kind = 'rows'", [since])
            return db.execute("DELETE FROM list_items WHERE added_at >= ?", [since]).rowcount

        return await self._store.transact(erase)

    def add_to_list(self, list: Name, item: Text) -> Plan:
        """Add one item. Notes go in the list notes."""
        confirmed = dictated.get()

        def add(db: sqlite3.Connection) -> str:
            count, size = _extent(db, list)
            if size + len(item.encode()) > MAX_BYTES:
                raise ToolError(f"The {list} list is full, at {MAX_BYTES // 10**6} MB.")
            if count >= MAX_ITEMS:
                raise ToolError(f"The {list} list is full, at {MAX_ITEMS:,} items.")
            summary = f"Added {clip(item, 100)} to the {list} list."
            row = {"list": list, "item": item, "confirmed": confirmed, "added_at": clock.stamp()}
            insert_row(db, summary, "list_items", row)
            return summary

        return Plan(Effect.LOCAL, Transaction(add))

    async def read_list(self, list: Name | None = None) -> dict[str, Any]:
        """Read a list, or name all."""
        items = [each.item for each in await self.items(list)] if list else []
        if not items:
            return ({"items": []} if list else {}) | {"lists": await self.sizes()}
        room, first = MAX_OUTPUT, len(items)
        while first and (room := room - len(items[first - 1]) - 4) >= 0:
            first -= 1
        listing = {"items": items[first:]} | ({"older_items_not_shown": first} if first else {})
        return listing | (await self._doubt_about_notes() if list == "notes" else {})

    async def _doubt_about_notes(self) -> dict[str, Any]:
        sql = "SELECT count(*) FROM list_items WHERE list = 'notes' AND NOT confirmed"
        ((count,),) = await self._store.execute(sql)
        return {"unconfirmed": count, "note": UNCONFIRMED} if count else {}

    def remove_from_list(self, list: Name, item: Text) -> Plan:
        """Remove an item, or * for all."""

        def remove(db: sqlite3.Connection) -> str:
            if item == "*" and _extent(db, list)[1] > MAX_BYTES:  # 0.1.0 had no such limit
                raise ToolError(f"The {list} list is too large to clear at once.")
            if item == "*":
                rows = [*_rows(db, list)]
            else:
                rows = [r for r in _rows(db, list) if r["item"].casefold() == item.casefold()][-1:]
            if not rows:
                raise ToolError(f"That is not on the {list} list. Read the list.", retry=True)
            what = "everything" if item == "*" else clip(item, 100)
            summary = f"Removed {what} from the {list} list."
            delete_rows(db, summary, "list_items", rows)
            return summary

        return Plan(Effect.LOCAL, Transaction(remove))


def _rows(db: sqlite3.Connection, name: str) -> Iterable[sqlite3.Row]:
    return db.execute("SELECT * FROM list_items WHERE list = ? ORDER BY id", [name])


def _extent(db: sqlite3.Connection, name: str) -> tuple[int, float]:
    """In items, and in bytes."""
    sql = "SELECT count(*), total(length(CAST(item AS BLOB))) FROM list_items WHERE list = ?"
    count, size = db.execute(sql, [name]).fetchone()
    return count, size

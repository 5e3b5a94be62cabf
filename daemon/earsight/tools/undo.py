"""Taking changes back, newest first."""

import json
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from earsight.actions import ToolError
from earsight.store import Store
from earsight.toolkit.changes import delete, insert
from earsight.toolkit.tool import Effect, Tool, tool


@dataclass(frozen=True)
class Change:
    id: int
    details: dict[str, Any]
    content: bytes | None


Undoer = Callable[[Change], Awaitable[str]]
"""Takes back a change outside the database, and returns anything more that should be said."""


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
        """Undo the last change."""
        rows = await self._store.execute("SELECT * FROM changes ORDER BY id DESC LIMIT 1")
        if not rows:
            raise ToolError("There is nothing to undo.")
        (row,) = rows
        change = Change(row["id"], json.loads(row["details"]), row["content"])
        remark = "" if row["kind"] == "rows" else await self._undoers[row["kind"]](change)

        def finish(db: sqlite3.Connection) -> None:
            if delete(db, "changes", [change.id]) and row["kind"] == "rows":
                delete(db, change.details["table"], change.details["added"])
                for removed in change.details["removed"]:
                    insert(db, change.details["table"], removed)

        await self._store.transact(finish)
        self._after()
        return remark or f"Undone: {row['summary']}"

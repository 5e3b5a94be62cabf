"""Taking changes back, newest first, and restoring what was taken back."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial

from earsight.i18n import joined, msg
from earsight.storage.changes import Change, delete, is_as_recorded, is_recent, newest, reverse_rows
from earsight.storage.database import Store
from earsight.toolkit.tool import Effect, Plan, Tool, planner
from earsight.types import Action, Result, ToolError

Undoer = Callable[[Change], Awaitable[str]]
"""Reverses a change outside the database. It returns what to say if that did not go as usual."""

Check = Callable[[sqlite3.Connection], None]
"""Raises `ToolError` if a table has no room for the rows that were put back."""

RedoCheck = Callable[[sqlite3.Connection, Change], None]
"""Raises `ToolError` if a change conflicts with what was done after it was undone."""


class Undo:
    def __init__(
        self,
        store: Store,
        undoers: Mapping[str, Undoer],
        redo_checks: Mapping[str, RedoCheck],
        after: Iterable[Callable[[], None]],
    ) -> None:
        """`undoers` go by kind of change, and one to rows needs none. `redo_checks` go by table."""
        self._store = store
        self._undoers = undoers
        self._redo_checks = redo_checks
        self._after = [*after]
        self._guarded: dict[str, Check] = {}
        self._reversing = asyncio.Lock()

    def tools(self) -> list[Tool]:
        return [planner(self.undo)]

    def guard(self, table: str, after: Callable[[], None], check: Check) -> None:
        """Have the wearer asked before any but a recent change to this table is reversed."""
        self._guarded[table] = check
        self._after.append(after)

    def undo(self, redo: bool = False) -> Plan:
        """Undo last change."""
        change: Change

        async def choose() -> Action:
            nonlocal change
            if not (found := await self._store.transact(partial(newest, undone=redo))):
                raise ToolError(
                    msg("There is nothing to redo.") if redo else msg("There is nothing to undo.")
                )
            change = found
            verb = msg("restore this change") if redo else msg("take back this change")
            return Action(verb, change.summary, prose=True, must_ask=self._must_ask(change))

        return Plan(Effect.LOCAL, lambda: self._reverse(change), prepare=choose)

    def _must_ask(self, change: Change) -> bool:
        if change.details.get("table") not in self._guarded:
            return False
        # To restore a row does not make it new, or it could then be removed without approval.
        removes = change.details["added"]
        return not is_recent(change.details.get("made_at") if removes else change.at)

    async def _reverse(self, change: Change) -> Result:
        def require_unchanged(db: sqlite3.Connection) -> None:
            if not is_as_recorded(db, change):
                raise ToolError(msg("That change was reversed or erased meanwhile."), retry=True)

        def reverse(db: sqlite3.Connection) -> str:
            require_unchanged(db)
            if change.undone and (redo_check := self._redo_checks.get(change.details["table"])):
                redo_check(db, change)
            delete(db, "changes", [change.id])
            if not reverse_rows(db, change):
                return joined(": ", [msg("That can no longer be changed"), change.summary])
            check = self._guarded.get(change.details["table"])
            if check and change.details["removed"]:
                check(db)
            return ""

        async with self._reversing:
            if change.kind == "rows":
                remark = await self._store.transact(reverse)
            else:
                await self._store.transact(require_unchanged)
                remark = await self._undoers[change.kind](change)
                await self._store.execute("DELETE FROM changes WHERE id = ?", change.id)
        for after in self._after:
            after()
        lead = msg("Restored") if change.undone else msg("Undone")
        text = remark or joined(": ", [lead, change.summary])
        return Result({"output": text}, announcement=text)

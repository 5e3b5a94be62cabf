"""Every call: what it was, who approved it, and how it ended.

An effect is written down before it runs, so that after a crash it is reported and not repeated.
"""

import json
import sqlite3
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from earsight import clock
from earsight.problems import Problems
from earsight.storage.calls import Outcome, ToolCall
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.text import well_formed
from earsight.toolkit.tool import clip

T = TypeVar("T")

MAX_ENTRIES = 10_000
MAX_ARGUMENT = 8_000
"""Characters that are kept of each argument."""


@dataclass
class JournalEntry:
    """The entry of a call that is under way. `Journal.save` writes it as it stands."""

    question: str
    tool: str
    arguments: Mapping[str, Any]
    fingerprint: str | None = None
    approved_by: str = ""
    outcome: Outcome = Outcome.WAITING
    response: Mapping[str, Any] | None = None
    untold: bool = False
    id: int | None = None


class Journal:
    """It is written on every call, so it is also what notices a failing store for the status."""

    def __init__(self, store: Store, problems: Problems) -> None:
        self._store = store
        self._problems = problems
        self._life = uuid.uuid4().hex

    async def earlier(self, entry: JournalEntry) -> ToolCall | None:
        """The same effect within the same question, if it was ever begun."""
        return await self._transact(lambda db: _earlier(db, entry))

    async def begin(self, entry: JournalEntry, *, sync: bool) -> ToolCall | None:
        """Save it, unless there is an `earlier`, which is returned instead."""
        found = await self._transact(
            lambda db: _earlier(db, entry) or _write(db, entry, self._life), sync
        )
        if isinstance(found, ToolCall):
            return found
        entry.id = found
        return None

    async def commit(
        self, entry: JournalEntry, work: Callable[[sqlite3.Connection], str]
    ) -> ToolCall | None:
        """`begin`, do the work and save its response: all or nothing. The next `save` syncs it."""

        def do(db: sqlite3.Connection) -> tuple[int, Mapping[str, Any]]:
            response = {"output": work(db)}
            done = replace(entry, outcome=Outcome.DONE, response=response)
            return _write(db, done, self._life), response

        found = await self._transact(lambda db: _earlier(db, entry) or do(db), sync=False)
        if isinstance(found, ToolCall):
            return found
        entry.id, entry.response = found
        return None

    async def save(self, entry: JournalEntry, *, sync: bool = True) -> None:
        def save(db: sqlite3.Connection) -> int:
            _drop_oldest(db, id := _write(db, entry, self._life))
            return id

        entry.id = await self._transact(save, sync)
        if entry.outcome is Outcome.DONE:
            self._problems.clear("store")

    def report(self, error: StoreError) -> None:
        report_store(self._problems, error)

    async def mark_told(self, id: int | None) -> None:
        await self._transact(
            lambda db: db.execute("UPDATE calls SET untold = 0 WHERE id = ?", [id])
        )

    async def forget(self, since: float) -> None:
        """An open task keeps its calls, so as to repeat none."""
        await self._store.execute(
            """DELETE FROM calls WHERE at >= ?
               AND question NOT IN (SELECT 'task-' || id FROM tasks WHERE ended_at IS NULL)""",
            since,
        )

    async def left_untold(self) -> list[ToolCall]:
        """Close what earlier runs of the daemon left open; return all that they did not tell."""

        def close(db: sqlite3.Connection) -> list[sqlite3.Row]:
            left = "untold AND life != ?"
            db.execute(
                f"UPDATE calls SET outcome = 'unknown' WHERE {left} AND outcome = 'running'",
                [self._life],
            )
            db.execute(
                f"""UPDATE calls SET outcome = 'cancelled', fingerprint = NULL
                    WHERE {left} AND outcome = 'waiting'""",
                [self._life],
            )
            return db.execute(f"SELECT * FROM calls WHERE {left}", [self._life]).fetchall()

        return [ToolCall.of(row) for row in await self._transact(close)]

    async def latest(self, limit: int) -> list[ToolCall]:
        sql = "SELECT * FROM calls ORDER BY id DESC LIMIT ?"
        bounded = max(0, min(limit, MAX_ENTRIES))
        return await self._transact(
            lambda db: [ToolCall.of(row) for row in db.execute(sql, [bounded])]
        )

    async def _transact(self, work: Callable[[sqlite3.Connection], T], sync: bool = True) -> T:
        try:
            return await self._store.transact(work, sync=sync)
        except StoreError as error:
            self.report(error)
            raise


def abridged(arguments: Mapping[str, Any], limit: int = MAX_ARGUMENT) -> dict[str, Any]:
    """Valid JSON of a bounded size, whatever the model sent."""
    kept = {}
    for key, value in list(arguments.items())[:64]:
        try:
            text = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            text = value = "[not JSON]"
        kept[key[:128]] = value if len(text) <= limit else clip(text, limit)
    return well_formed(kept)


def _write(db: sqlite3.Connection, entry: JournalEntry, life: str) -> int:
    row = vars(entry) | {
        "at": clock.stamp(),
        "life": life,
        "tool": well_formed(entry.tool[:128]),
        "arguments": json.dumps(abridged(entry.arguments)),
        "response": entry.response and json.dumps(entry.response),
    }
    (id,) = db.execute(
        """INSERT INTO calls VALUES (:id, :at, :life, :question, :tool, :arguments,
               :fingerprint, :approved_by, :outcome, :response, :untold)
           ON CONFLICT (id) DO UPDATE SET fingerprint = :fingerprint, outcome = :outcome,
               approved_by = :approved_by, response = :response, untold = :untold
           RETURNING id""",
        row,
    ).fetchone()
    return int(id)


def _drop_oldest(db: sqlite3.Connection, newest: int) -> None:
    """The calls of a stored turn stay for as long as it does."""
    db.execute(
        """DELETE FROM calls WHERE id BETWEEN :last - 100 AND :last AND NOT untold
           AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.question = calls.question)""",
        {"last": newest - MAX_ENTRIES},
    )


def _earlier(db: sqlite3.Connection, entry: JournalEntry) -> ToolCall | None:
    sql = "SELECT * FROM calls WHERE question = ? AND fingerprint = ? AND id IS NOT ?"
    row = db.execute(sql, (entry.question, entry.fingerprint, entry.id)).fetchone()
    return ToolCall.of(row) if row else None

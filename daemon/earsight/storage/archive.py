"""Reads, searches, resumes and deletes stored conversations."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, TypeVar

from earsight.clock import timestamp
from earsight.storage.calls import ToolCall
from earsight.storage.database import Store
from earsight.storage.history import EraseTurns, HistoryWriter
from earsight.storage.search import PassageKind, prefixes_of
from earsight.types import NotFound, Turn

T = TypeVar("T")
Json = dict[str, Any]

LISTED_TURNS = 20
"""Of each conversation in a listing."""
RESUMED_TURNS = 200


class Archive:
    """Its methods raise `NotFound` or `StoreError`."""

    def __init__(self, store: Store, writer: HistoryWriter, erase_turns: EraseTurns) -> None:
        self._store = store
        self._writer = writer
        self._erase_turns = erase_turns

    async def latest(self, limit: int, offset: int) -> list[Json]:
        """Newest first, each with its last turns."""

        def read(db: sqlite3.Connection) -> list[Json]:
            sql = "SELECT id FROM conversations ORDER BY id DESC LIMIT ? OFFSET ?"
            ids = db.execute(sql, (limit, offset)).fetchall()
            return [_conversation(db, id, _turns(db, id, LISTED_TURNS)) for (id,) in ids]

        return await self._read(read)

    async def search(self, words: str, limit: int, offset: int) -> list[Json]:
        """Newest first, each with those of its turns that hold all of the words."""

        def read(db: sqlite3.Connection) -> list[Json]:
            found: dict[int, list[sqlite3.Row]] = {}
            for turn in db.execute(
                """SELECT turns.* FROM words JOIN turns ON turns.id = words.rowid - :first
                   WHERE words MATCH :match AND words.rowid >= :first ORDER BY words.rowid DESC""",
                {
                    "match": " AND ".join(prefixes_of(words)) or '""',
                    "first": PassageKind.HISTORY.first,
                },
            ):
                found.setdefault(turn["conversation"], []).insert(0, turn)
                if len(found) > offset + limit:
                    break
            page = islice(found.items(), offset, offset + limit)
            return [_conversation(db, id, turns[-LISTED_TURNS:]) for id, turns in page]

        return await self._read(read)

    async def get(self, id: int) -> Json:
        return await self._read(lambda db: _conversation(db, id, _turns(db, id)))

    async def media(self, turn: int, name: str) -> bytes:
        sql = "SELECT content FROM turn_media WHERE turn = ? AND name = ?"
        if not (rows := await self._store.execute(sql, turn, name)):
            raise NotFound(f"Turn {turn} has no {name}.")
        return bytes(rows[0][0])

    async def turns(self, id: int) -> list[Turn]:
        """As the conversation takes them up again."""
        rows = await self._read(lambda db: _turns(db, id, RESUMED_TURNS))
        fields = ("question", "key", "at", "heard", "said", "outcome", "answered_by")
        return [Turn(*(row[name] for name in fields)) for row in rows]

    async def delete(self, id: int) -> None:
        await self._erase_turns(
            lambda db: {turn["question"] for turn in _turns(db, id)}, lambda db: None
        )

    async def _read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        await self._writer.settle_for_reading()
        return await self._store.transact(work)


def _turns(db: sqlite3.Connection, conversation: int, last: int = -1) -> list[sqlite3.Row]:
    sql = """SELECT turns.*, key FROM turns JOIN conversations ON conversations.id = conversation
             WHERE conversation = ? ORDER BY turns.id DESC LIMIT ?"""
    if not (rows := db.execute(sql, (conversation, last)).fetchall()):
        raise _missing(conversation)
    return rows[::-1]


def _conversation(db: sqlite3.Connection, id: int, turns: Sequence[sqlite3.Row]) -> Json:
    sql = "SELECT min(at), count(*), total(usd) FROM turns WHERE conversation = ?"
    at, count, usd = db.execute(sql, [id]).fetchone()
    shown = [_turn(db, row) for row in turns]
    return {"id": id, "at": timestamp(at), "turn_count": count, "usd": usd, "turns": shown}


def _turn(db: sqlite3.Connection, row: sqlite3.Row) -> Json:
    calls = db.execute("SELECT * FROM calls WHERE question = ? ORDER BY id", [row["question"]])
    media = db.execute("SELECT name FROM turn_media WHERE turn = ?", [row["id"]])
    return dict(row) | {
        "at": timestamp(row["at"]),
        "sources": json.loads(row["sources"]),
        "calls": [ToolCall.of(call) for call in calls],
        "media": [f"/v1/turns/{row['id']}/{name}" for (name,) in media],
    }


def _missing(id: int) -> NotFound:
    return NotFound(f"There is no conversation {id}.")

"""The wearer's lists, for the tools, the routes and the on-device commands. Notes are a list too.

A change is given as a function of the database, so that a tool can commit it together with its
entry in the journal. Other callers hand it to `apply`. Each is one change for `undo`.
"""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, StringConstraints

from earsight import clock
from earsight.clock import timestamp
from earsight.events import Bus, ListsChanged
from earsight.i18n import listed, msg, plural, sentences
from earsight.storage.changes import Change, insert, replace_rows, replaced_since
from earsight.storage.database import Store
from earsight.toolkit.tool import clip
from earsight.types import NotFound, ToolError

MAX_ITEMS, MAX_BYTES = 10_000, 2_000_000
"""On one list. Clearing it holds the text several times over, for undo."""
LONGEST_ITEM = 10_000
NOTES = "notes"

_ALIASES = {
    "grocery": "shopping", "groceries": "shopping", "grocery shopping": "shopping",
    "todo": "to-do", "to do": "to-do", "todos": "to-do", "to dos": "to-do", "to-dos": "to-do",
    "task": "to-do", "tasks": "to-do",
}  # fmt: skip
_ARTICLES = ("a", "an", "the", "some", "my")
_PLURALS = (
    ("$", "s"), ("(?<=[sxzho])$", "es"), ("(?<=[^aeiou])y$", "ies"), ("fe?$", "ves"),
)  # fmt: skip
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#]|^[-+=]|(?<=\d)[.)](?=\s)", re.MULTILINE)


def _key(name: str) -> str:
    """A model says "Shopping list" one day and "shopping" the next."""
    return " ".join(name.casefold().split()).removesuffix(" list")


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_key),
]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_ITEM)
]

_Row = Mapping[str, Any]
ItemReference = int | str
"""An item's id, or its words."""


@dataclass(frozen=True)
class Item:
    id: int
    item: str
    added_at: str
    done: bool

    @staticmethod
    def of(row: _Row) -> "Item":
        return Item(row["id"], row["item"], timestamp(row["added_at"]), bool(row["done"]))


class ListOutcome(NamedTuple):
    summary: str
    rows: Sequence[_Row]
    """As they now are, or if they were removed, as they were."""
    changed: bool = True


ListChange = Callable[[sqlite3.Connection], ListOutcome]


class Lists:
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus

    def publish_change(self) -> None:
        self._bus.publish(ListsChanged())

    async def apply(self, change: ListChange) -> ListOutcome:
        outcome = await self._store.transact(change)
        self.publish_change()
        return outcome

    async def items(self, name: str, *, done: bool | None = False) -> list[Item]:
        """With `done` as None, both those that are ticked and those that are not."""

        def read(db: sqlite3.Connection) -> list[Item]:
            rows = _rows(db, _resolve(db, name))
            return [Item.of(row) for row in rows if done in (None, row["done"])]

        return await self._store.transact(read)

    async def sizes(self, limit: int = 100) -> dict[str, int]:
        """How many items are not ticked, on each of the longest lists."""
        sql = "SELECT list, sum(NOT done) FROM list_items GROUP BY list ORDER BY 2 DESC LIMIT ?"
        return dict(map(tuple, await self._store.execute(sql, limit)))

    async def unconfirmed_notes(self, name: str, *, done: bool) -> int:
        """None on any other list than the notes."""

        def count(db: sqlite3.Connection) -> int:
            sql = "SELECT count(*) FROM list_items WHERE list = ? AND NOT confirmed AND done = ?"
            return (
                db.execute(sql, (NOTES, done)).fetchone()[0] if _resolve(db, name) == NOTES else 0
            )

        return await self._store.transact(count)

    async def markdown(self, name: str) -> str:
        """A task list, ticked items included. Notes are given with their dates."""

        def write(db: sqlite3.Connection) -> str:
            key = _resolve(db, name)
            lines = [f"# {_escaped(key.capitalize())}", ""]
            for item in map(Item.of, _rows(db, key)):
                lead = f"{item.added_at[:10]}:" if key == NOTES else "[x]" if item.done else "[ ]"
                lines.append(f"- {lead} {_escaped(item.item)}")
            return "\n".join(lines) + "\n"

        return await self._store.transact(write)

    async def forget(self, since: float) -> int:
        """The records for undo go too, since they hold what was added and removed.

        An older item that was reworded gets its old words back.
        """

        def erase(db: sqlite3.Connection) -> int:
            sql = "DELETE FROM list_items WHERE added_at >= ? RETURNING id"
            erased = {id for (id,) in db.execute(sql, [since])}
            reworded = {
                row["id"]: row
                for row in replaced_since(db, "list_items", since)
                if row["id"] in erased and row["added_at"] < since
            }
            for row in reworded.values():
                insert(db, "list_items", row)
            db.execute("DELETE FROM changes WHERE at >= ? AND kind = 'rows'", [since])
            return len(erased)

        count = await self._store.transact(erase)
        self.publish_change()
        return count


def adding(name: str, texts: Sequence[str], *, confirmed: bool) -> ListChange:
    """What is there already is not added again, but is unticked. Notes may repeat."""

    def change(db: sqlite3.Connection) -> ListOutcome:
        key, old, there = _resolve(db, name), [], []
        new: list[_Row] = []
        for text in texts:
            if key != NOTES and any(_same(text, row["item"]) for row in new):
                continue
            twin = None if key == NOTES else _find(db, key, text, done=False)
            if twin and not twin["done"]:
                there.append(twin)
            elif twin:
                old.append(twin)
                new.append({**twin, "done": False})
            else:
                new.append({"list": key, "item": text, "done": False} | _authorship(confirmed))
        told = (
            [msg("The {list} list already has {items}.", list=key, items=_named(there))]
            if there
            else []
        )
        if not new:
            return ListOutcome(told[0], there, changed=False)
        summary = msg("Added {items} to the {list} list.", items=_named(new), list=key)
        return ListOutcome(sentences(summary, *told), _save(db, key, summary, old, new))

    return change


def editing(
    name: str,
    wanted: Sequence[ItemReference],
    *,
    text: str | None = None,
    done: bool | None = None,
    confirmed: bool = False,
) -> ListChange:
    """Tick, untick or reword."""

    def change(db: sqlite3.Connection) -> ListOutcome:
        key = _resolve(db, name)
        old = _choose(db, key, wanted, done=done is False)
        edits: dict[str, Any] = {} if done is None else {"done": done}
        if text is not None:
            if len(old) != 1:
                raise ToolError(msg("Only one item can be reworded at a time."), retry=True)
            _require_no_twin(db, key, text, replaced=[old[0]["id"]])
            edits |= {"item": text} | _authorship(confirmed)
            summary = msg(
                "Changed {items} to {text} on the {list} list.",
                items=_named(old),
                text=clip(text, 100),
                list=key,
            )
        elif done:
            summary = msg("Ticked off {items} on the {list} list.", items=_named(old), list=key)
        else:
            summary = msg("Put {items} back on the {list} list.", items=_named(old), list=key)
        if (new := [{**row, **edits} for row in old]) == old:
            ticked = msg(
                "On the {list} list, {items} is ticked off already.", list=key, items=_named(old)
            )
            unticked = msg(
                "On the {list} list, {items} is not ticked off.", list=key, items=_named(old)
            )
            return ListOutcome(ticked if done else unticked, old, changed=False)
        return ListOutcome(summary, _save(db, key, summary, old, new))

    return change


def removing(name: str, wanted: Sequence[ItemReference]) -> ListChange:
    def change(db: sqlite3.Connection) -> ListOutcome:
        key = _resolve(db, name)
        old = _choose(db, key, wanted, done=False)
        items = msg("everything") if "*" in wanted else _named(old)
        summary = msg("Removed {items} from the {list} list.", items=items, list=key)
        replace_rows(db, summary, "list_items", old, [])
        return ListOutcome(summary, old)

    return change


def clearing_done(name: str) -> ListChange:
    def change(db: sqlite3.Connection) -> ListOutcome:
        key = _resolve(db, name)
        if not (old := [row for row in _rows(db, key) if row["done"]]):
            return ListOutcome(
                msg("Nothing is ticked off on the {list} list.", list=key), [], changed=False
            )
        summary = plural(
            "Cleared {count} ticked item from the {list} list.",
            "Cleared {count} ticked items from the {list} list.",
            len(old),
            list=key,
        )
        replace_rows(db, summary, "list_items", old, [])
        return ListOutcome(summary, old)

    return change


def require_no_duplicate(db: sqlite3.Connection, change: Change) -> None:
    """Before a redo, since what was undone may have been added anew."""
    for row in change.details["removed"]:
        if not row.get("done"):
            _require_no_twin(db, row["list"], row["item"], replaced=change.details["added"])


def _require_no_twin(db: sqlite3.Connection, key: str, text: str, replaced: Sequence[int]) -> None:
    twin = None if key == NOTES else _find(db, key, text, done=False)
    if twin and twin["id"] not in replaced and not twin["done"]:
        raise ToolError(msg("The {list} list already has {items}.", list=key, items=_named([twin])))


def _resolve(db: sqlite3.Connection, name: str) -> str:
    """A list that 0.1.0 stored under another name for it stays within reach."""
    key = _key(name)
    exists = db.execute("SELECT 1 FROM list_items WHERE list = ?", [key]).fetchone()
    usual = _key(re.sub(r"^(my|the|our) ", "", key.removesuffix("_list")))
    return key if exists or not usual else _ALIASES.get(usual, usual)


def _rows(db: sqlite3.Connection, key: str, holding: str = "") -> list[_Row]:
    sql = "SELECT * FROM list_items WHERE list = ? AND instr(lower(item), ?) ORDER BY id"
    return [*map(dict, db.execute(sql, (key, holding)))]


def _choose(
    db: sqlite3.Connection, key: str, wanted: Sequence[ItemReference], *, done: bool
) -> list[_Row]:
    """All of them, or `ToolError`. "*" is the whole list."""
    if "*" in wanted and _extent(db, key)[1] > MAX_BYTES:  # 0.1.0 had no such limit
        raise ToolError(msg("The {list} list is too large to change at once.", list=key))
    if "*" in wanted and (everything := _rows(db, key)):
        return everything
    chosen = {}
    for each in wanted:
        if not (row := _find(db, key, each, done=done)):
            what = clip(each, 100) if isinstance(each, str) and len(wanted) > 1 else msg("That")
            raise NotFound(
                msg("{what} is not on the {list} list. Read the list.", what=what, list=key)
            )
        chosen[row["id"]] = row
    return [*chosen.values()]


def _find(db: sqlite3.Connection, key: str, wanted: ItemReference, *, done: bool) -> _Row | None:
    """Of several, one that is ticked as `done` says, then the very words, then the newest."""
    if isinstance(wanted, int):
        row = db.execute("SELECT * FROM list_items WHERE list = ? AND id = ?", (key, wanted))
        return next(map(dict, row), None)
    # SQLite narrows a long list by a part that the singular and the plural share.
    stem = max((word[:-3] for word in _words(wanted)), key=len, default="")
    rows = _rows(db, key, stem if stem.isascii() and "ss" not in stem else "")
    return max(
        (row for row in rows if _same(wanted, row["item"])),
        key=lambda r: (r["done"] == done, r["item"].casefold() == wanted.casefold(), r["id"]),
        default=None,
    )


def _same(one: str, other: str) -> bool:
    """But for case, a leading article and regular plurals. A stemmer would take tape for taps."""
    ones, others = _words(one), _words(other)
    return len(ones) == len(others) and all(
        a == b or _is_plural(a, b) or _is_plural(b, a) for a, b in zip(ones, others, strict=True)
    )


def _words(text: str) -> list[str]:
    words = text.casefold().rstrip(".!").split() or [text]
    return words[1:] if words[1:] and words[0] in _ARTICLES else words


def _is_plural(word: str, of: str) -> bool:
    if not (word.endswith("s") and of.isalpha() and word[:2] == of[:2]):
        return False
    return any(re.sub(ending, many, of) == word for ending, many in _PLURALS)


def _authorship(confirmed: bool) -> dict[str, Any]:
    """New words are dated anew, so that `forget` reaches them."""
    return {"confirmed": confirmed, "added_at": clock.stamp()}


def _save(
    db: sqlite3.Connection, key: str, summary: str, old: Sequence[_Row], new: Sequence[_Row]
) -> list[_Row]:
    count, size = _extent(db, key)
    growth = sum(len(r["item"].encode()) for r in new) - sum(len(r["item"].encode()) for r in old)
    if growth > 0 and size + growth > MAX_BYTES:
        raise ToolError(
            msg("The {list} list is full, at {limit} MB.", list=key, limit=MAX_BYTES // 10**6)
        )
    if count + len(new) - len(old) > MAX_ITEMS:
        raise ToolError(
            msg("The {list} list is full, at {limit:,} items.", list=key, limit=MAX_ITEMS)
        )
    ids = replace_rows(db, summary, "list_items", old, new)
    return [{**row, "id": id} for row, id in zip(new, ids, strict=True)]


def _extent(db: sqlite3.Connection, key: str) -> tuple[int, float]:
    """In items, and in bytes."""
    sql = "SELECT count(*), total(length(CAST(item AS BLOB))) FROM list_items WHERE list = ?"
    count, size = db.execute(sql, [key]).fetchone()
    return count, size


def _named(rows: Sequence[_Row]) -> str:
    if len(rows) > 10:
        return plural("{count} item", "{count} items", len(rows))
    return listed(clip(row["item"], 100) for row in rows)


def _escaped(text: str) -> str:
    """It stays text, and within its own item."""
    lines = (_MARKUP.sub(r"\\\g<0>", line.strip()) for line in text.splitlines())
    return "\n  ".join(lines)

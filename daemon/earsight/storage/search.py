"""Finds passages by their words. It blocks, so call it inside a transaction."""

import re
import sqlite3
from dataclasses import dataclass, replace
from enum import IntEnum

MOST_WORDS = 12
COMMON = 1000
"""A word in this many passages tells little, and ranking them all would take long."""

_KIND_BITS = 40
_WORD = re.compile(r"[^\W_]+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about again an and are as at be by can could did do does for from had has have how i if
        in is it me my of on or our please s should t tell that the their there they this to was we
        were what when where which who whom why will with would you your""",
    )
)


class PassageKind(IntEnum):
    """As the triggers of the table `passages` number them."""

    MEMORY = 0
    NOTE = 1
    """An item of any list. The notes of a meeting are a `TRANSCRIPT`."""
    TASK = 2
    HISTORY = 3
    TRANSCRIPT = 4

    @property
    def first(self) -> int:
        return self << _KIND_BITS

    @property
    def last(self) -> int:
        return ((self + 1) << _KIND_BITS) - 1


def source_of(passage: int) -> tuple[PassageKind, int]:
    kind, id = divmod(passage, 1 << _KIND_BITS)
    return PassageKind(kind), id


@dataclass(frozen=True)
class Scope:
    """The passages whose id and time lie between these, inclusively."""

    first: int
    last: int
    since: float = float("-inf")
    until: float = float("inf")
    confirmed: bool = False
    """Only what the wearer wrote, or heard whole. A search by meaning ignores this."""

    @property
    def timed(self) -> bool:
        return (self.since, self.until) != (float("-inf"), float("inf"))


_MATCHING = "FROM words WHERE words MATCH :match AND words.rowid BETWEEN :first AND :last"
_IN_TIME = " AND (SELECT at FROM passages WHERE id = words.rowid) BETWEEN :since AND :until"
_CONFIRMED = f"""coalesce(
    (SELECT told FROM memories WHERE id = {{passage}}),
    (SELECT confirmed FROM list_items WHERE id = {{passage}} - {PassageKind.NOTE.first}), 0)"""


def is_confirmed(db: sqlite3.Connection, passage: int) -> bool:
    """Whether it is a memory or a list item that the wearer wrote, or heard whole."""
    return bool(db.execute(f"SELECT {_CONFIRMED.format(passage='?1')}", [passage]).fetchone()[0])


def terms_of(query: str) -> list[str]:
    """Quoted, so that nothing in a query is taken for the index's own syntax."""
    words = list(dict.fromkeys(_WORD.findall(query.lower())))
    content = [word for word in words if word not in _STOP_WORDS]
    return [f'"{word}"' for word in (content or words)[:MOST_WORDS]]


def prefixes_of(query: str) -> list[str]:
    """For a search that is typed: "kett" finds "kettle". Two letters would find nearly all."""
    return [f"{term}*" if len(term.strip('"')) > 2 else term for term in terms_of(query)]


def content_words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - _STOP_WORDS


def with_every(db: sqlite3.Connection, terms: list[str], scope: Scope, limit: int) -> list[int]:
    """The passages that hold all of the terms, newest first within a kind."""
    return _matching(db, " AND ".join(terms), scope, "words.rowid DESC", limit)


def with_any(db: sqlite3.Connection, terms: list[str], scope: Scope, limit: int) -> list[int]:
    """The passages that hold any of the rarer terms, best first."""
    rare = [term for term in terms if len(with_every(db, [term], scope, COMMON)) < COMMON]
    if not rare:
        return _matching(db, " OR ".join(terms), scope, "words.rowid DESC", limit)
    return _matching(db, " OR ".join(rare), scope, "rank, words.rowid DESC", limit)


def newest(db: sqlite3.Connection, scope: Scope, limit: int) -> list[int]:
    sql = """SELECT id FROM passages WHERE id BETWEEN :first AND :last
             AND at BETWEEN :since AND :until ORDER BY id DESC LIMIT :limit"""
    return [id for (id,) in db.execute(sql, vars(scope) | {"limit": limit})]


def narrowed(db: sqlite3.Connection, scope: Scope) -> Scope:
    """The same passages within as few ids as can be, for the word index knows nothing of time."""
    if not scope.timed:
        return scope
    ends = """SELECT min(id), max(id) FROM passages INDEXED BY passages_by_time
              WHERE at BETWEEN :since AND :until AND id BETWEEN :first AND :last"""
    first, last = db.execute(ends, vars(scope)).fetchone()
    return replace(scope, first=first or 0, last=last or -1)


def _matching(
    db: sqlite3.Connection, match: str, scope: Scope, order: str, limit: int
) -> list[int]:
    if not match:
        return []
    only = _IN_TIME * scope.timed
    only += f" AND {_CONFIRMED.format(passage='words.rowid')}" * scope.confirmed
    sql = f"SELECT words.rowid {_MATCHING}{only} ORDER BY {order} LIMIT :limit"
    return [id for (id,) in db.execute(sql, vars(scope) | {"match": match, "limit": limit})]

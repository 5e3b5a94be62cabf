"""Searches memories, lists, task results, history and transcripts, by words, meaning and time."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from earsight.storage.database import Store
from earsight.storage.embedding_index import EmbeddingIndex, closest
from earsight.storage.errors import StoreError
from earsight.storage.notes import Notes
from earsight.storage.search import (
    PassageKind,
    Scope,
    is_confirmed,
    narrowed,
    newest,
    source_of,
    terms_of,
    with_any,
    with_every,
)
from earsight.types import ToolError

MODEL_WAIT_S = 8
"""A Pi may need this long to load the model. If a memory has all of the words, it gets less."""
BRIEF_WAIT_S = 0.5
CANDIDATES = 20
NEWEST = 6
"""Of each kind, when there are no words to search for."""

# History is ranked apart, or earlier askings of a question would crowd out its answer.
_KEPT = Scope(PassageKind.MEMORY.first, PassageKind.TASK.last)
_SAID = Scope(PassageKind.HISTORY.first, PassageKind.HISTORY.last)
_OVERHEARD = Scope(PassageKind.TRANSCRIPT.first, PassageKind.TRANSCRIPT.last)
_QUOTAS = {_KEPT: 5, _SAID: 3, _OVERHEARD: 3}


@dataclass(frozen=True)
class SearchHit:
    kind: PassageKind
    id: int
    at: float
    text: str
    unconfirmed: bool
    """A model may have written it, and the wearer has not heard all of it."""
    picture: bytes | None = field(repr=False)
    file: str = ""
    """Of a transcript, its path in the workspace."""


@dataclass(frozen=True)
class SearchResults:
    best_first: Sequence[SearchHit]
    by_meaning: bool
    """If not, something that is stored in other words may have been missed."""


class Recall:
    def __init__(self, store: Store, embeddings: EmbeddingIndex, notes: Notes) -> None:
        self._notes = notes
        self._store = store
        self._embeddings = embeddings

    async def search(
        self, query: str, since: float = float("-inf"), until: float = float("inf")
    ) -> SearchResults:
        """With no words, it gives the newest things in that time."""
        with suppress(StoreError, ToolError):  # the rest can still be searched
            await self._notes.index()
        terms, vector, by_meaning = terms_of(query), None, True
        if terms:
            kept = replace(_KEPT, since=since, until=until)
            plain = await self._store.transact(lambda db: with_every(db, terms, kept, 1))
            wait_s = BRIEF_WAIT_S if plain else MODEL_WAIT_S
            vector, by_meaning = await self._embeddings.of(query, wait_s)
        found = await self._store.transact(partial(_find, terms, vector, since, until))
        return SearchResults(found, by_meaning)


def _find(
    terms: list[str], vector: bytes | None, since: float, until: float, db: sqlite3.Connection
) -> list[SearchHit]:
    ids = []
    if not terms:
        for kind in PassageKind:  # or a long list would crowd out the memories
            ids += newest(db, narrowed(db, Scope(kind.first, kind.last, since, until)), NEWEST)
        return [_hit(db, id) for id in ids]
    for whole, quota in _QUOTAS.items():
        scope = narrowed(db, replace(whole, since=since, until=until))
        exact = with_every(db, terms, scope, CANDIDATES)
        alike = closest(db, vector, scope, CANDIDATES) if vector else []
        best = _fused(exact, with_any(db, terms, scope, CANDIDATES), alike, alike)
        # "Where did I park?" wants the latest answer, even if an older one is worded better.
        ranked = list(dict.fromkeys([*exact[:1], *best]))
        if whole is _KEPT:
            ranked = _confirmed_first(db, terms, scope, ranked, quota)
        ids += ranked[:quota]
    return [_hit(db, id) for id in ids]


def _confirmed_first(
    db: sqlite3.Connection, terms: list[str], scope: Scope, ranked: list[int], quota: int
) -> list[int]:
    """What a model wrote may match better, or be there a hundred times, and still comes second."""
    others = [id for id in ranked[:quota] if not is_confirmed(db, id)]
    if not others:
        return ranked
    own = replace(scope, confirmed=True)
    confirmed = dict.fromkeys(
        [
            *with_every(db, terms, own, 1),
            *(id for id in ranked if is_confirmed(db, id)),
            *with_any(db, terms, own, quota),
        ]
    )
    return [*confirmed][: max(quota - len(others), quota // 2)] + others


def _fused(*rankings: Sequence[int]) -> list[int]:
    """Reciprocal rank fusion, which needs no common scale."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, id in enumerate(ranking):
            scores[id] += 1 / (rank + 2)
    return sorted(scores, key=lambda id: (-scores[id], -id))


def _hit(db: sqlite3.Connection, passage: int) -> SearchHit:
    kind, id = source_of(passage)
    at, text = db.execute("SELECT at, text FROM passages WHERE id = ?", [passage]).fetchone()
    pictures = {
        PassageKind.MEMORY: "SELECT picture FROM memories WHERE id = ?",
        PassageKind.HISTORY: (
            "SELECT content FROM turn_media WHERE turn = ? AND name = 'picture.jpg'"
        ),
    }
    row = db.execute(pictures[kind], [id]).fetchone() if kind in pictures else None
    if kind is PassageKind.HISTORY:
        heard, said = db.execute("SELECT heard, said FROM turns WHERE id = ?", [id]).fetchone()
        text = f"Wearer: {heard}\nYou: {said}"
    if kind is PassageKind.TRANSCRIPT:  # a model can write to its file too
        sql = "SELECT path FROM notes WHERE id = (SELECT note FROM note_passages WHERE id = ?)"
        return SearchHit(kind, id, at, text, True, None, db.execute(sql, [id]).fetchone()[0])
    unconfirmed = kind in (PassageKind.MEMORY, PassageKind.NOTE) and not is_confirmed(db, passage)
    return SearchHit(kind, id, at, text, unconfirmed, row[0] if row else None)

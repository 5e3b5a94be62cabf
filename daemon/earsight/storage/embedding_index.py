"""Finds passages by what they mean.

Passages get their vectors only when something is recalled, so that no other question wakes the
model, and nothing stays in the daemon's memory.
"""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from earsight.config.settings import Settings
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.jobs import StoreJob
from earsight.storage.search import PassageKind, Scope
from earsight.worker.embedding import SCALE, embed
from earsight.worker.models import MEANING
from earsight.worker.process import Worker, WorkerError

RECENT_TURNS = 2000
"""Older turns are found by their words alone: all of ten years' would take 60 MB to compare."""
BATCH = 16
LONGEST_TEXT = 2000
RELATED = 0.25
"""The least cosine that is worth showing to the model."""

_CHUNK = 512


class EmbeddingIndex(StoreJob):
    def __init__(
        self, settings: Settings, store: Store, worker: Worker, problems: Problems
    ) -> None:
        super().__init__(store, problems)
        self._settings = settings
        self._worker = worker
        self._folder: Path | None = None
        self._caught_up = asyncio.Event()

    async def of(self, query: str, within_s: float) -> tuple[bytes | None, bool]:
        """The query's vector if it can be had in time, and whether every passage has its own."""
        if not self._settings.memory.by_meaning:
            return None, False
        folder = self._folder = MEANING.require(self._settings.offline, self._problems)
        vector = None
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                if not folder or not (vectors := await self._embed(folder, [query])):
                    return None, False
                vector = vectors[0]
                self._caught_up.clear()
                self.reconsider()
                await self._caught_up.wait()
                return vector, True
        self.reconsider()  # for the next question
        return vector, False

    async def _do_what_is_due(self) -> None:
        while self._folder and (rows := await self._store.transact(_without_vectors, sync=False)):
            texts = [text[:LONGEST_TEXT] for _, text in rows]
            if not (vectors := await self._embed(self._folder, texts)):
                break
            await self._store.transact(partial(_keep, rows, vectors), sync=False)
        self._caught_up.set()

    async def _embed(self, folder: Path, texts: Sequence[str]) -> list[bytes]:
        try:
            return await self._worker.run(embed, folder, texts)
        except WorkerError as error:
            message = msg("Recalling by meaning failed.")
            fix = error.fix(folder)
            self._problems.report(MEANING.part, message, fix)
            return []


def closest(db: sqlite3.Connection, vector: bytes, scope: Scope, limit: int) -> list[int]:
    """The related passages, closest first."""
    in_time = " AND (SELECT at FROM passages WHERE id = meanings.id) BETWEEN :since AND :until"
    cursor = db.cursor()
    cursor.row_factory = None
    cursor.execute(
        f"""SELECT id, vector FROM meanings
            WHERE id BETWEEN :first AND :last AND vector IS NOT NULL{in_time * scope.timed}""",
        vars(scope),
    )
    query = np.frombuffer(vector, np.int8).astype(np.float32) / SCALE**2
    related: list[tuple[float, int]] = []
    while rows := cursor.fetchmany(_CHUNK):
        matrix = np.frombuffer(b"".join([row[1] for row in rows]), np.int8).reshape(len(rows), -1)
        cosines = matrix.astype(np.float32) @ query
        best = np.argsort(cosines, kind="stable")[-limit:]
        related += [(float(cosines[i]), rows[i][0]) for i in best if cosines[i] >= RELATED]
    return [id for _, id in sorted(related, reverse=True)[:limit]]


def _without_vectors(db: sqlite3.Connection) -> list[sqlite3.Row]:
    """Memories first. Turns and transcripts that have grown old give their vectors up."""
    for kind in PassageKind.HISTORY, PassageKind.TRANSCRIPT:
        db.execute(
            """DELETE FROM meanings WHERE id >= ?
               AND id < (SELECT max(id) FROM passages WHERE id <= ?) - ?""",
            (kind.first, kind.last, RECENT_TURNS),
        )
    sql = """SELECT id, text FROM meanings INDEXED BY meanings_wanted JOIN passages USING (id)
             WHERE vector IS NULL ORDER BY id LIMIT ?"""
    return db.execute(sql, [BATCH]).fetchall()


def _keep(rows: Sequence[sqlite3.Row], vectors: Sequence[bytes], db: sqlite3.Connection) -> None:
    """A passage that was edited or erased meanwhile gets no vector of its old text."""
    db.executemany(
        "INSERT OR REPLACE INTO meanings SELECT id, ? FROM passages WHERE id = ? AND text = ?",
        [(vector, *row) for vector, row in zip(vectors, rows, strict=True)],
    )

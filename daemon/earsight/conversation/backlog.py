"""Questions that wait for the network, on the disk, so that a restart loses none."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from earsight.backoff import backoff_s
from earsight.conversation.online.reply import STALL_S
from earsight.conversation.question import Question
from earsight.live import Fault, Live, Setup
from earsight.ports import Sight
from earsight.problems import Problems
from earsight.store import Store, StoreError, report_store

MOST_WAITING = 20
_EAGER_TRIES = 30  # most outages are a tunnel, and end within a minute
_LASTING_FAULT_S = 600


class Backlog:
    def __init__(self, store: Store, service: Live, sight: Sight, problems: Problems) -> None:
        self._store = store
        self._service = service
        self._sight = sight
        self._problems = problems
        self._changed = asyncio.Event()
        self._open = asyncio.Event()
        self._open.set()

    async def keep(self, question: Question) -> bool:
        """Return whether it was kept."""
        jpeg = question.view.jpeg if question.view else None
        row = (question.id, question.asked_at, question.text, bytes(question.audio), jpeg)

        def insert(db: sqlite3.Connection) -> bool:
            (count,) = db.execute("SELECT count(*) FROM waiting_questions").fetchone()
            if count < MOST_WAITING:
                db.execute("INSERT OR REPLACE INTO waiting_questions VALUES (?, ?, ?, ?, ?)", row)
            return bool(count < MOST_WAITING)

        self._changed.set()  # the store works in order, so the reader will find it
        try:
            return await self._store.transact(insert)
        except StoreError as error:
            report_store(self._problems, error)
            return False

    def hold(self, held: bool) -> None:
        """While it is held, not even a connection is tried."""
        self._open.clear() if held else self._open.set()

    async def forget(self, since: float) -> None:
        await self._store.execute("DELETE FROM waiting_questions WHERE asked_at >= ?", since)

    async def run(self, answer: Callable[[Question], Awaitable[bool]]) -> None:
        """Oldest first. `answer` says whether the question has been dealt with."""
        failures = 0
        while True:
            self._changed.clear()
            if not await self._rows("SELECT id FROM waiting_questions LIMIT 1"):
                await self._changed.wait()
                continue
            await self._open.wait()
            fault = await self._probe()
            question = None if fault else await self._oldest()
            if question and await answer(question):
                await self._rows("DELETE FROM waiting_questions WHERE id = ?", question.id)
                failures = 0
                continue
            failures += 1
            wait_s = backoff_s(failures, longest_s=2 if failures < _EAGER_TRIES else 30)
            await asyncio.sleep(_LASTING_FAULT_S if fault and fault.cause.lasting else wait_s)

    async def _probe(self) -> Fault | None:
        """Dial without taking the floor, and send nothing."""
        try:
            async with asyncio.timeout(STALL_S), self._service.connect(Setup("Wait.", [], False)):
                return None
        except TimeoutError:
            return Fault.unreachable()
        except Fault as fault:
            return fault

    async def _oldest(self) -> Question | None:
        for row in await self._rows("SELECT * FROM waiting_questions ORDER BY asked_at LIMIT 1"):
            question = Question(row["text"], bytearray(row["audio"]), id=row["id"], held=True)
            question.asked_at, question.kept_s = row["asked_at"], time.time() - row["asked_at"]
            with suppress(ValueError):
                question.image = row["jpeg"] and await self._sight.fit(row["jpeg"])
            question.end()
            return question
        return None

    async def _rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        while True:  # giving up on a delete would have the question answered again and again
            try:
                return await self._store.execute(sql, *values)
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(60)

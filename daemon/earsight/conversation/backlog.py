"""Questions that wait for the network, on the disk, so that a restart loses none."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from math import inf
from typing import Any

from earsight.backoff import backoff_s
from earsight.conversation.announcing.queue import Announcements
from earsight.conversation.online.health import Health
from earsight.conversation.online.reply import STALL_S
from earsight.conversation.question import Question
from earsight.conversation.waits import first_of
from earsight.events import Earcon
from earsight.live import Fault, Live, Setup
from earsight.ports import Announcement, Sight, Voice
from earsight.problems import Problems
from earsight.store import Store, StoreError, report_store

MOST_WAITING = 20
_EAGER_TRIES = 30  # most outages are a tunnel, and end within a minute
_LASTING_FAULT_S = 600


class Backlog:
    def __init__(
        self,
        store: Store,
        service: Live,
        sight: Sight,
        voice: Voice,
        announcements: Announcements,
        health: Health,
        problems: Problems,
    ) -> None:
        self._store = store
        self._service = service
        self._sight = sight
        self._voice = voice
        self._announcements = announcements
        self._health = health
        self._problems = problems
        self._told = ""  # the lasting fault that the wearer last heard of from here
        self._in_hand_from = -inf  # when the question that was last read from the disk was asked
        self._withdrawn = asyncio.Event()
        self._changed = asyncio.Event()
        self._open = asyncio.Event()
        self._open.set()

    async def keep(self, question: Question, effects: Sequence[str]) -> bool:
        """Return whether it was kept."""
        jpeg = question.view.jpeg if question.view else None
        audio, done = bytes(question.audio), json.dumps(effects)
        row = (question.id, question.asked_at, question.text, audio, jpeg, done)

        def insert(db: sqlite3.Connection) -> bool:
            (count,) = db.execute("SELECT count(*) FROM waiting_questions").fetchone()
            if count < MOST_WAITING:
                db.execute("INSERT OR REPLACE INTO waiting_questions VALUES (?,?,?,?,?,?)", row)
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
        if self._in_hand_from >= since:
            self._withdrawn.set()
        await self._store.execute("DELETE FROM waiting_questions WHERE asked_at >= ?", since)

    async def run(self, answer: Callable[[Question], Coroutine[Any, Any, bool]]) -> None:
        """Oldest first. `answer` says whether the question has been dealt with."""
        failures = 0
        while True:
            self._changed.clear()
            if not await self._rows("SELECT id FROM waiting_questions LIMIT 1"):
                await self._changed.wait()
                continue
            await self._voice.wait_for_speaker()
            await self._open.wait()
            self._note(fault := await self._probe())
            self._withdrawn.clear()
            question = None if fault else await self._oldest()
            if question is not None and await first_of(self._until_withdrawn(), answer(question)):
                await self._rows("DELETE FROM waiting_questions WHERE id = ?", question.id)
                failures = 0
                continue
            failures += 1
            wait_s = backoff_s(failures, longest_s=2 if failures < _EAGER_TRIES else 30)
            await asyncio.sleep(_LASTING_FAULT_S if fault and fault.cause.lasting else wait_s)

    async def _until_withdrawn(self) -> bool:
        """One that has been forgotten counts as dealt with, and must not be sent."""
        return await self._withdrawn.wait()

    async def _probe(self) -> Fault | None:
        """Dial without taking the floor, and send nothing."""
        try:
            async with asyncio.timeout(STALL_S), self._service.connect(Setup("Wait.", [], False)):
                return None
        except TimeoutError:
            return Fault.unreachable()
        except Fault as fault:
            return fault

    def _note(self, fault: Fault | None) -> None:
        """The wearer expects an answer once the network is back, so say what else is wrong."""
        if not fault:
            self._told = ""
            return
        self._health.failed(fault)
        if fault.cause.lasting and fault.message != self._told:
            self._told = fault.message
            news = f"Your earlier question is still waiting. {fault.message}"
            self._announcements.post(Announcement(news, Earcon.ERROR))

    async def _oldest(self) -> Question | None:
        for row in await self._rows("SELECT * FROM waiting_questions ORDER BY asked_at LIMIT 1"):
            question = Question(row["text"], bytearray(row["audio"]), id=row["id"], held=True)
            question.asked_at, question.kept_s = row["asked_at"], time.time() - row["asked_at"]
            question.earlier_effects = json.loads(row["effects"])
            self._in_hand_from = question.asked_at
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

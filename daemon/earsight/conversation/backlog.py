"""Questions that wait for the network, on the disk, so that a restart loses none."""

import asyncio
import json
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from earsight import clock
from earsight.backoff import backoff_s
from earsight.conversation.announcing.queue import Announcements
from earsight.conversation.online.health import Health
from earsight.conversation.online.reply import STALL_S
from earsight.conversation.question import Question
from earsight.conversation.waits import first_of
from earsight.events import Earcon
from earsight.live import Fault, Live, Setup
from earsight.ports import Announcement, Sight, Voice, WaitingQuestion
from earsight.problems import Problems
from earsight.store import Store, StoreError, report_store

T = TypeVar("T")
_Answerer = Callable[[Question], Coroutine[Any, Any, bool]]

MOST_WAITING = 20
_EAGER_TRIES = 30  # most outages are a tunnel, and end within a minute
_LASTING_FAULT_S = 600
_DELETE = "DELETE FROM waiting_questions WHERE id = ?"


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
        self.waiting: Sequence[WaitingQuestion] = ()
        """Oldest first, as on the disk."""
        self._in_hand = ""  # the id of the question that is being asked again
        self._withdrawn = asyncio.Event()
        self._changed = asyncio.Event()
        self._open = asyncio.Event()
        self._open.set()

    async def load(self) -> None:
        with suppress(StoreError):  # `run` meets it too, and reports it
            self.waiting = await self._store.transact(_listed)

    async def keep(self, question: Question, effects: Sequence[str]) -> bool:
        """Return whether it was kept."""
        jpeg = question.view.jpeg if question.view else None
        audio, done = bytes(question.audio), json.dumps(effects)
        row = (question.id, question.asked_at, question.text, audio, jpeg, done, question.aloud)

        def insert(db: sqlite3.Connection) -> None:
            (count,) = db.execute("SELECT count(*) FROM waiting_questions").fetchone()
            if count < MOST_WAITING:
                db.execute("INSERT OR REPLACE INTO waiting_questions VALUES (?,?,?,?,?,?,?)", row)

        try:
            await self._change(insert)
        except StoreError as error:
            report_store(self._problems, error)
        return any(each.id == question.id for each in self.waiting)

    def hold(self, held: bool) -> None:
        """While it is held, not even a connection is tried."""
        self._open.clear() if held else self._open.set()

    async def forget(self, since: float) -> None:
        rows = await self._store.execute(
            "SELECT id FROM waiting_questions WHERE asked_at >= ?", since
        )
        await self.drop([id for (id,) in rows])

    async def drop(self, ids: Collection[str]) -> None:
        """None of them is sent from now on. Raises `StoreError`."""
        if self._in_hand in ids:
            self._withdrawn.set()
        self.waiting = [each for each in self.waiting if each.id not in ids]
        rows = [(id,) for id in ids]
        await self._change(lambda db: db.executemany(_DELETE, rows))

    async def run(self, answer: _Answerer) -> None:
        """Oldest first. `answer` says whether the question has been dealt with."""
        failures = 0
        while True:
            self._changed.clear()
            self.waiting = await self._persistently(lambda: self._store.transact(_listed))
            if not self.waiting:
                await self._changed.wait()
                continue
            oldest = self.waiting[0]
            self._in_hand = oldest.id
            self._withdrawn.clear()
            fault = None
            try:
                dealt_with = await first_of(self._until_withdrawn(), self._try(oldest, answer))
            except Fault as error:
                self._note(fault := error)
                dealt_with = False
            if dealt_with:
                await self._persistently(partial(self.drop, [oldest.id]))
                failures = 0
                continue
            failures += 1
            wait_s = backoff_s(failures, longest_s=2 if failures < _EAGER_TRIES else 30)
            await asyncio.sleep(_LASTING_FAULT_S if fault and fault.cause.lasting else wait_s)

    async def _try(self, waiting: WaitingQuestion, answer: _Answerer) -> bool:
        """Raises the `Fault` that keeps it from being asked."""
        if waiting.aloud:
            await self._voice.wait_for_speaker()
        await self._open.wait()
        await self._probe()
        self._told = ""
        question = await self._read(waiting.id)
        return question is None or await answer(question)

    async def _until_withdrawn(self) -> bool:
        """One that has been dropped counts as dealt with, and must not be sent."""
        return await self._withdrawn.wait()

    async def _probe(self) -> None:
        """Dial without taking the floor, and send nothing."""
        try:
            async with asyncio.timeout(STALL_S), self._service.connect(Setup("Wait.", [], False)):
                return
        except TimeoutError:
            raise Fault.unreachable() from None

    def _note(self, fault: Fault) -> None:
        """The wearer expects an answer once the network is back, so say what else is wrong."""
        self._health.failed(fault)
        awaited = any(each.aloud for each in self.waiting)
        if awaited and fault.cause.lasting and fault.message != self._told:
            self._told = fault.message
            news = f"Your earlier question is still waiting. {fault.message}"
            self._announcements.post(Announcement(news, Earcon.ERROR))

    async def _read(self, id: str) -> Question | None:
        sql = "SELECT * FROM waiting_questions WHERE id = ?"
        for row in await self._persistently(partial(self._store.execute, sql, id)):
            question = Question(row["text"], bytearray(row["audio"]), id=row["id"], held=True)
            question.asked_at, question.kept_s = row["asked_at"], clock.age(row["asked_at"])
            question.earlier_effects = json.loads(row["effects"])
            question.aloud = bool(row["aloud"])
            with suppress(ValueError):
                question.image = row["jpeg"] and await self._sight.fit(row["jpeg"])
            question.end()
            return question
        return None

    async def _change(self, work: Callable[[sqlite3.Connection], object]) -> None:
        def change(db: sqlite3.Connection) -> list[WaitingQuestion]:
            work(db)
            return _listed(db)

        try:
            self.waiting = await self._store.transact(change)
        finally:
            self._changed.set()  # even if cancelled: the write may be under way

    async def _persistently(self, work: Callable[[], Awaitable[T]]) -> T:
        while True:  # giving up on a delete would have the question answered again and again
            try:
                return await work()
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(60)


def _listed(db: sqlite3.Connection) -> list[WaitingQuestion]:
    sql = """SELECT id, asked_at, text, aloud, jpeg IS NOT NULL
             FROM waiting_questions ORDER BY rowid"""
    return [
        WaitingQuestion(id, asked_at, text, bool(aloud), bool(has_picture))
        for id, asked_at, text, aloud, has_picture in db.execute(sql)
    ]

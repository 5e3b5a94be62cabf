"""Questions that wait for the network, on the disk, so that a restart loses none."""

import asyncio
import json
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from earsight import clock
from earsight.audio.output import AudioOutput
from earsight.conversation.announcements import AnnouncementQueue
from earsight.events import Earcon
from earsight.gemini.live import LiveError
from earsight.i18n import msg, sentences
from earsight.live.question import Question, Recording
from earsight.live.session import LiveSession
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.types import Announcement
from earsight.vision.frames import FrameSelector
from earsight.waits import backoff_s, first_of

T = TypeVar("T")
_Answerer = Callable[[Question], Coroutine[Any, Any, bool]]

MOST_WAITING = 20
_EAGER_TRIES = 30  # most outages, as in a tunnel, end within a minute
_LASTING_ERROR_S = 600
_DELETE = "DELETE FROM waiting_questions WHERE id = ?"


@dataclass(frozen=True)
class QueuedQuestion:
    """One that waits for the network."""

    id: str
    asked_at: float
    """A stamp."""
    text: str | None
    """None if it was spoken."""
    aloud: bool
    has_picture: bool


class OfflineQueue:
    def __init__(
        self,
        store: Store,
        session: LiveSession,
        camera: FrameSelector,
        output: AudioOutput,
        announcements: AnnouncementQueue,
        problems: Problems,
    ) -> None:
        self._store = store
        self._session = session
        self._camera = camera
        self._output = output
        self._announcements = announcements
        self._problems = problems
        self._told = ""  # the lasting error that the wearer last heard of from here
        self.waiting: Sequence[QueuedQuestion] = ()
        """Oldest first, as on the disk."""
        self._in_hand = ""  # the id of the question that is being asked again
        self._withdrawn = asyncio.Event()
        self._changed = asyncio.Event()
        self._open = asyncio.Event()
        self._open.set()

    async def load(self) -> None:
        with suppress(StoreError):  # `run` meets it too, and reports it
            self.waiting = await self._store.transact(_listed)

    async def add(self, question: Question, jpeg: bytes | None, effects: Sequence[str]) -> bool:
        """Return whether it was kept."""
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

    def size(self) -> int:
        return len(self.waiting)

    def hold(self, held: bool) -> None:
        """While it is held, not even a connection is tried."""
        if held:
            self._open.clear()
        else:
            self._open.set()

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
            self.waiting = await self._retrying(lambda: self._store.transact(_listed))
            if not self.waiting:
                await self._changed.wait()
                continue
            oldest = self.waiting[0]
            self._in_hand = oldest.id
            self._withdrawn.clear()
            failure = None
            try:
                dealt_with = await first_of(self._until_withdrawn(), self._try(oldest, answer))
            except LiveError as error:
                self._report(failure := error)
                dealt_with = False
            if dealt_with:
                await self._retrying(partial(self.drop, [oldest.id]))
                failures = 0
                continue
            failures += 1
            wait_s = backoff_s(failures, longest_s=2 if failures < _EAGER_TRIES else 30)
            await asyncio.sleep(_LASTING_ERROR_S if failure and failure.cause.lasting else wait_s)

    async def _try(self, waiting: QueuedQuestion, answer: _Answerer) -> bool:
        """Raises the `LiveError` that keeps it from being asked."""
        if waiting.aloud:
            await self._output.wait_for_speaker()
        await self._open.wait()
        await self._session.probe()
        self._told = ""
        question = await self._read(waiting.id)
        return question is None or await answer(question)

    async def _until_withdrawn(self) -> bool:
        """One that has been dropped counts as dealt with, and must not be sent."""
        return await self._withdrawn.wait()

    def _report(self, error: LiveError) -> None:
        """The wearer expects an answer once the network is back, so say what else is wrong."""
        self._session.report_failure(error)
        awaited = any(each.aloud for each in self.waiting)
        if awaited and error.cause.lasting and error.message != self._told:
            self._told = error.message
            message = sentences(msg("Your earlier question is still waiting."), error.message)
            self._announcements.post(Announcement(message, Earcon.ERROR))

    async def _read(self, id: str) -> Question | None:
        sql = "SELECT * FROM waiting_questions WHERE id = ?"
        for row in await self._retrying(partial(self._store.execute, sql, id)):
            image = None
            with suppress(ValueError):
                image = row["jpeg"] and await self._camera.fit(row["jpeg"])
            return Question(
                text=row["text"],
                audio=Recording.whole(row["audio"]),
                image=image,
                id=row["id"],
                asked_at=row["asked_at"],
                push_to_talk=True,
                aloud=bool(row["aloud"]),
                queued_s=clock.age(row["asked_at"]),
                earlier_effects=json.loads(row["effects"]),
            )
        return None

    async def _change(self, work: Callable[[sqlite3.Connection], object]) -> None:
        def change(db: sqlite3.Connection) -> list[QueuedQuestion]:
            work(db)
            return _listed(db)

        try:
            self.waiting = await self._store.transact(change)
        finally:
            self._changed.set()  # even if cancelled: the write may be under way

    async def _retrying(self, work: Callable[[], Awaitable[T]]) -> T:
        while True:  # giving up on a delete would have the question answered again and again
            try:
                return await work()
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(60)


def _listed(db: sqlite3.Connection) -> list[QueuedQuestion]:
    sql = """SELECT id, asked_at, text, aloud, jpeg IS NOT NULL
             FROM waiting_questions ORDER BY rowid"""
    return [
        QueuedQuestion(id, asked_at, text, bool(aloud), bool(has_picture))
        for id, asked_at, text, aloud, has_picture in db.execute(sql)
    ]

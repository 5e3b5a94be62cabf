"""The queue of all that the daemon has to say unasked. Implements `ports.Announcer`."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from earsight import clock
from earsight.actions import Verdict
from earsight.events import Earcon
from earsight.ports import Announcement, Piece

_MOST_POSTED = 20


@dataclass(eq=False)
class Waiting:
    announcement: Announcement
    asks: bool = False
    """It is a read-back, which the wearer answers with a gesture."""
    pieces: Sequence[Piece] = field(default=(), repr=False)
    """It is a recital, which is not taken up again once it has been cut off."""
    queued_at: float = field(default_factory=clock.stamp)
    recited: int = 0
    interruptions: int = 0
    heard: bool = False
    """Its text reached the wearer whole."""
    outcome: asyncio.Future[Verdict | None] = field(default_factory=asyncio.Future)

    @property
    def urgent(self) -> bool:
        return self.announcement.earcon is Earcon.ALARM

    def settle(self, verdict: Verdict | None = None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(verdict)


class Announcements:
    """Bounded by its callers, each of which waits for its own announcement, except in `post`."""

    def __init__(self) -> None:
        self._queue: list[Waiting] = []
        self._changed = asyncio.Event()

    async def announce(self, announcement: Announcement) -> bool:
        await self._add(waiting := Waiting(announcement))
        return waiting.heard

    async def recite(self, pieces: Sequence[Piece]) -> int:
        waiting = Waiting(Announcement(""), pieces=pieces)
        if pieces:
            await self._add(waiting)
        return waiting.recited

    async def confirm(self, read_back: str) -> Verdict | None:
        return await self._add(Waiting(Announcement(read_back), asks=True))

    def post(self, announcement: Announcement) -> None:
        """Announce without waiting. For news that the status holds as well."""
        queued = [waiting.announcement for waiting in self._queue]
        if announcement not in queued and len(queued) < _MOST_POSTED:
            self._add(Waiting(announcement))

    def forget(self, since: float) -> None:
        """Drop the results and recitals that were queued from this stamp on."""
        for waiting in self._queue:
            news = waiting.announcement
            erasable = waiting.pieces or (news.question and not news.outlives_erasure)
            if erasable and waiting.queued_at >= since:
                waiting.settle()

    def erase(self, questions: Collection[str]) -> None:
        """Drop the results that these questions led to."""
        for waiting in self._queue:
            news = waiting.announcement
            if news.question in questions and not news.outlives_erasure:
                waiting.settle()

    async def next(self, *, urgent_only: bool = False) -> Waiting:
        """The first alarm, or else the oldest. It stays queued until it has its outcome."""
        while True:
            due = [w for w in self._queue if not w.outcome.done() and (w.urgent or not urgent_only)]
            if due:
                return max(due, key=lambda waiting: waiting.urgent)
            self._changed.clear()
            await self._changed.wait()

    def _add(self, waiting: Waiting) -> asyncio.Future[Verdict | None]:
        self._queue.append(waiting)
        waiting.outcome.add_done_callback(lambda _: self._queue.remove(waiting))
        self._changed.set()
        return waiting.outcome

"""The queue of all that the daemon says on its own initiative. It is the `Announcer`."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from earsight import clock
from earsight.events import Earcon
from earsight.types import Announcement, Piece, Verdict

_MOST_POSTED = 20


@dataclass(eq=False)
class QueuedAnnouncement:
    announcement: Announcement
    asks: bool = False
    """It is a read-back, which the wearer answers with a gesture."""
    pieces: Sequence[Piece] = field(default=(), repr=False)
    """It is a recital, which is not taken up again once it has been cut off."""
    answer: bytes | None = field(default=None, repr=False)
    """Not None if a spoken answer is wanted. It is empty until there is one."""
    queued_at: float = field(default_factory=clock.stamp)
    recited: int = 0
    interruptions: int = 0
    heard: bool = False
    """Its text reached the wearer whole."""
    outcome: asyncio.Future[Verdict | None] = field(default_factory=asyncio.Future)

    @property
    def urgent(self) -> bool:
        return self.announcement.earcon is Earcon.ALARM

    @property
    def sender(self) -> str:
        return self.announcement.sender

    def settle(self, verdict: Verdict | None = None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(verdict)


class AnnouncementQueue:
    """Bounded by its callers, each of which waits for its own announcement, except in `post`."""

    def __init__(self) -> None:
        self._queue: list[QueuedAnnouncement] = []
        self._changed = asyncio.Event()

    async def announce(self, announcement: Announcement) -> bool:
        await self._add(item := QueuedAnnouncement(announcement))
        return item.heard

    async def recite(self, pieces: Sequence[Piece]) -> int:
        item = QueuedAnnouncement(Announcement(""), pieces=pieces)
        if pieces:
            await self._add(item)
        return item.recited

    async def confirm(self, read_back: str) -> Verdict | None:
        return await self._add(QueuedAnnouncement(Announcement(read_back), asks=True))

    def post_message(self, message: Announcement, sent_at: float) -> asyncio.Future[Verdict | None]:
        """Gives its outcome. The caller bounds these, by `messages_from`."""
        return self._add(QueuedAnnouncement(message, queued_at=sent_at))

    def messages_from(self, sender: str) -> int:
        return sum(item.sender == sender for item in self._queue)

    async def ask(self, question: Announcement) -> bytes:
        """The audio of the wearer's answer, which is empty if they gave none."""
        await self._add(item := QueuedAnnouncement(question, answer=b""))
        return item.answer or b""

    def post(self, announcement: Announcement) -> None:
        """Announce without waiting. For what the status holds as well."""
        queued = [item.announcement for item in self._queue if not item.sender]
        if announcement not in queued and len(queued) < _MOST_POSTED:
            self._add(QueuedAnnouncement(announcement))

    def forget(self, since: float) -> None:
        """Drop the results and recitals that were queued from this stamp on."""
        for item in self._queue:
            announcement = item.announcement
            erasable = item.pieces or (announcement.question and not announcement.outlives_erasure)
            if erasable and item.queued_at >= since:
                item.settle()

    def erase(self, questions: Collection[str]) -> None:
        """Drop the results that these questions led to."""
        for item in self._queue:
            announcement = item.announcement
            if announcement.question in questions and not announcement.outlives_erasure:
                item.settle()

    async def next(self, *, urgent_only: bool = False) -> QueuedAnnouncement:
        """The oldest, with alarms first and other programs last. It stays until its outcome."""
        while True:
            due = [w for w in self._queue if not w.outcome.done() and (w.urgent or not urgent_only)]
            if due:
                return max(due, key=lambda item: (item.urgent, not item.sender))
            self._changed.clear()
            await self._changed.wait()

    def _add(self, item: QueuedAnnouncement) -> asyncio.Future[Verdict | None]:
        self._queue.append(item)
        item.outcome.add_done_callback(lambda _: self._queue.remove(item))
        self._changed.set()
        return item.outcome

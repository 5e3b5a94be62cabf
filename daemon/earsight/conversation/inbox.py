"""Other programs' messages that have yet to be said, on the disk, so that a restart loses none."""

import asyncio
from contextlib import suppress

from earsight import clock
from earsight.conversation.announcements import AnnouncementQueue
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.types import Announcement

_DELETE = "DELETE FROM inbox WHERE question = ?"


class Inbox:
    """It goes on without the disk, since a full one must not silence the doorbell."""

    def __init__(self, store: Store, queue: AnnouncementQueue) -> None:
        self._store = store
        self._queue = queue
        self._settled: list[str] = []
        """The questions of those that have been said or dismissed, and are still stored."""
        self._changed = asyncio.Event()

    async def load(self) -> None:
        sql = "SELECT question, at, sender, text FROM inbox ORDER BY rowid"
        with suppress(StoreError):
            for question, at, sender, text in await self._store.execute(sql):
                self._post(Announcement(text, question=question, sender=sender), at)

    async def add(self, message: Announcement) -> None:
        self._post(message, at := clock.stamp())
        row = message.question, at, message.sender, message.text
        with suppress(StoreError):
            await self._store.execute("INSERT INTO inbox VALUES (?, ?, ?, ?)", *row)

    async def forget(self, since: float) -> int:
        return len(await self._store.execute("DELETE FROM inbox WHERE at >= ? RETURNING 1", since))

    async def run(self) -> None:
        try:
            while await self._changed.wait():
                self._changed.clear()
                await self._delete_settled()
        finally:
            await self._delete_settled()

    def _post(self, message: Announcement, sent_at: float) -> None:
        def on_outcome(_: object) -> None:
            self._settled.append(message.question)
            self._changed.set()

        self._queue.post_message(message, sent_at).add_done_callback(on_outcome)

    async def _delete_settled(self) -> None:
        if rows := [(question,) for question in self._settled]:
            with suppress(StoreError):
                await self._store.transact(lambda db: db.executemany(_DELETE, rows))
                del self._settled[: len(rows)]

"""The app's wing for what is kept: it builds history, memory, privacy and the ledger."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress

from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.control.history import HistoryApi
from earsight.control.ledger import LedgerApi
from earsight.control.memories import MemoryApi
from earsight.control.privacy import PrivacyApi
from earsight.conversation.announcements import Announcements
from earsight.events import Bus
from earsight.history import Archive, Retention, Scribe
from earsight.ledger import Bill, Receipt, ledger_tools
from earsight.memory.meanings import Meanings
from earsight.memory.memories import Memories
from earsight.memory.recall import Recall
from earsight.memory.tools import memory_tools
from earsight.ports import Talk
from earsight.privacy import Curtain, Eraser, privacy_tools
from earsight.problems import Problems
from earsight.store import Store, StoreError
from earsight.store.alarm import Alarm
from earsight.tasks import Desk
from earsight.toolkit import Tool
from earsight.toolkit.camera import Camera
from earsight.tools import Toolbox
from earsight.worker.process import Worker


class Keeping:
    """The conversation needs the bill and the scribe, and the rest needs the conversation."""

    curtain: Curtain
    features: list[object]
    _talk: Talk

    def __init__(
        self,
        settings: Settings,
        store: Store,
        worker: Worker,
        announcements: Announcements,
        problems: Problems,
    ) -> None:
        self._settings = settings
        self._store = store
        self._problems = problems
        self.bill = Bill(settings.budget, store, problems, announcements.post)
        self._receipt = Receipt(store, problems)
        self._retention = Retention(settings.history, store, problems)
        self.scribe = Scribe(
            settings.history, store, problems, self._retention.reconsider, self._drop_recap
        )
        self._memories = Memories(store, announcements, problems, self._drop_recap)
        self._meanings = Meanings(settings, store, worker, problems)
        self._alarm = Alarm(announcements.post)

    def join(
        self,
        paths: Paths,
        talk: Talk,
        toolbox: Toolbox,
        desk: Desk,
        camera: Camera,
        captors: Sequence[Callable[[bool], None]],
    ) -> list[Tool]:
        """Build the rest, and give the tools of it all."""
        store, memories = self._store, self._memories
        self._talk = talk
        self.curtain = Curtain(self._settings.privacy, paths.privacy, talk, captors, self._problems)
        keepers = {
            "turns": self.scribe.forget,
            "memories": memories.forget,
            "tasks": desk.forget,  # ahead of the journal, which keeps the calls of an open task
            "list_items": toolbox.forget,
        }
        eraser = Eraser(talk, store, keepers, desk.clear_google, self._receipt.totals)
        self.features = [
            HistoryApi(Archive(store, self.scribe), talk),
            MemoryApi(memories),
            PrivacyApi(self.curtain, eraser),
            LedgerApi(self._receipt, self.bill),
        ]
        toolbox.brief(memories.briefing)
        return [
            *memory_tools(memories, Recall(store, self._meanings), camera),
            *privacy_tools(self.curtain, eraser, memories),
            *ledger_tools(self._receipt, self.bill),
        ]

    @asynccontextmanager
    async def open(self, bus: Bus) -> AsyncIterator[None]:
        """Enter it before any device is opened, and leave it once every connection is closed."""
        writers = self.bill, self._receipt, self.scribe
        with ExitStack() as stack:
            for part in *writers, self._retention, self._memories, self._alarm, self.curtain:
                stack.enter_context(bus.subscribed(part.notice))
            await self.curtain.load()
            await self.bill.load()
            with suppress(StoreError):  # it is reported once the parts run
                await self._memories.load()
            try:
                yield
            finally:
                for writer in writers:
                    await writer.settle()

    def _drop_recap(self) -> None:
        self._talk.resume([])

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for part in self.curtain, self.bill, self._receipt, self.scribe:
                group.create_task(part.run())
            for chore in self._retention, self._memories, self._meanings:
                group.create_task(chore.run())

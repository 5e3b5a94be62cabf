"""Takes the snapshots, finishes a delayed erasure, and tells the wearer when the store fails."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from earsight.clock import now
from earsight.events import Earcon, Event, Problem
from earsight.i18n import msg, recalled, sentences
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import Damaged, DiskFull, StoreError
from earsight.storage.jobs import RECHECK_S, StoreJob
from earsight.storage.recovery import REPORT, UNTOLD
from earsight.types import Announcement, Announcer

SNAPSHOT_EVERY_S = 3600
SNAPSHOT_BYTES_PER_S = 3000
"""A large database is copied less often, to spare an SD card: this is 260 MB a day."""
AT_EXIT_BYTES = 16 * 2**20
"""A larger one could outlast the time that systemd gives for stopping."""
SCRUB_RETRY_S = 2

AGAIN_AFTER_S = 3600
"""A nearly full disk takes one write and refuses the next."""


class Maintenance(StoreJob):
    def __init__(self, store: Store, problems: Problems, announcer: Announcer) -> None:
        super().__init__(store, problems)
        self._changed = store.upkeep_due
        self._files = store.files
        self._announcer = announcer
        self._snapshot_at = now() + RECHECK_S  # a start has enough to do
        self._telling: dict[Path, asyncio.Task[None]] = {}
        self._group = asyncio.TaskGroup()

    async def run(self) -> None:
        async with self._group:
            await super().run()

    async def snapshot_at_exit(self) -> None:
        if self._store.changed and await asyncio.to_thread(self._files.size) <= AT_EXIT_BYTES:
            with suppress(StoreError):
                await self._store.snapshot()

    async def _do_what_is_due(self) -> float:
        if self._store.damaged:
            await self._store.check()
            if self._store.damaged:
                raise Damaged
            self._problems.clear("store")
        await self._finish_scrub()
        await self._report_recoveries()
        await asyncio.to_thread(self._files.keep_reserve)
        await self._snapshot_if_due()
        if self._store.scrub_blocked_by and not isinstance(self._store.scrub_blocked_by, DiskFull):
            return SCRUB_RETRY_S
        return RECHECK_S

    async def _finish_scrub(self) -> None:
        self._report_scrub()  # at once, since whoever erased looks at the status next
        hopeless = isinstance(self._store.scrub_blocked_by, DiskFull) and not (
            await asyncio.to_thread(self._files.has_room_for, 2)
        )
        if not hopeless:
            await self._store.finish_scrub()
            self._report_scrub()

    def _report_scrub(self) -> None:
        if error := self._store.scrub_blocked_by:
            self._problems.report("erasure", self._store.scrub_notice, error.fix)
        else:
            self._problems.clear("erasure")

    async def _snapshot_if_due(self) -> None:
        none_yet = not await asyncio.to_thread(self._files.snapshots)
        if not (none_yet or (self._store.changed and now() >= self._snapshot_at)):
            return
        try:
            await self._store.snapshot()
        except StoreError as error:
            self._problems.report(
                "snapshots", msg("No snapshot can be taken: {error}.", error=error), error.fix
            )
            return
        self._problems.clear("snapshots")
        size = await asyncio.to_thread(self._files.size)
        self._snapshot_at = now() + max(SNAPSHOT_EVERY_S, size / SNAPSHOT_BYTES_PER_S)

    async def _report_recoveries(self) -> None:
        """A report stays in the status until its folder is deleted, and is said once."""
        reports = await asyncio.to_thread(self._reports)
        for folder, text, untold in reports:
            if untold and folder not in self._telling:
                self._telling[folder] = self._group.create_task(self._tell(folder, text))
        if not reports:
            self._problems.clear("recovery")
            return
        folder, text, _ = reports[-1]
        fix = f"To go back to a backup, use: earsight restore. To clear this, delete {folder}."
        self._problems.report("recovery", text, fix)

    def _reports(self) -> list[tuple[Path, str, bool]]:
        """Oldest first."""
        with suppress(OSError):
            files = self._files.set_aside_dir.glob(f"*/{REPORT}")
            return [
                (file.parent, file.read_text("utf-8", "replace"), file.with_name(UNTOLD).exists())
                for file in sorted(files, key=lambda file: file.stat().st_mtime)
            ]
        return []

    async def _tell(self, folder: Path, text: str) -> None:
        await self._announcer.announce(Announcement(recalled(text), Earcon.ERROR))
        with suppress(OSError):
            await asyncio.to_thread((folder / UNTOLD).unlink)


class StoreWarning:
    def __init__(self, post: Callable[[Announcement], None]) -> None:
        self._post = post
        self._told_at = -math.inf

    def on_event(self, event: Event) -> None:
        if not isinstance(event, Problem) or event.part != "store":
            return
        if now() >= self._told_at + AGAIN_AFTER_S:
            self._told_at = now()
            self._post(
                Announcement(
                    sentences(event.message, msg("You can still talk to me.")), Earcon.ERROR
                )
            )

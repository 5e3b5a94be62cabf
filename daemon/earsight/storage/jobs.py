"""Work on the store that comes due by a change or by the wall clock, and is tried until done."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import suppress

from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store

RECHECK_S = 60
"""Nothing tells a process that the clock was set, so it looks this often while anything is due."""


class StoreJob(ABC):
    def __init__(self, store: Store, problems: Problems) -> None:
        self._store = store
        self._problems = problems
        self._changed = asyncio.Event()

    def reconsider(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            try:
                wait_s = await self._do_what_is_due()
            except StoreError as error:
                report_store(self._problems, error)
                wait_s = RECHECK_S
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._changed.wait()

    async def settle(self) -> None:
        """Do what is due now, if the store allows."""
        with suppress(StoreError):
            await self._do_what_is_due()

    async def settle_for_reading(self) -> None:
        """As `settle`, but it does not wait behind another program's lock."""
        waits = [asyncio.create_task(self.settle()), asyncio.create_task(self._store.locked.wait())]
        try:
            done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            for each in done:
                each.result()
        finally:
            for each in waits:
                each.cancel()

    @abstractmethod
    async def _do_what_is_due(self) -> float | None:
        """Return how long to wait before looking again, or None to wait for a change."""

"""Builds the runner with every tool, and keeps going what they need."""

import asyncio

from earsight.actions import Approver
from earsight.config.paths import Paths
from earsight.config.tools import ToolboxSettings
from earsight.events import Bus
from earsight.ports import Announcer, Sight
from earsight.problems import Problems
from earsight.store import Store
from earsight.tools.basics import basic_tools
from earsight.tools.catalog import Catalog
from earsight.tools.clock import Clock
from earsight.tools.journal import Entry, Journal
from earsight.tools.lists import Item, Lists
from earsight.tools.runner import Runner
from earsight.tools.timers import Timer, Timers
from earsight.tools.undo import Undo


class Toolbox:
    def __init__(
        self,
        settings: ToolboxSettings,
        paths: Paths,
        store: Store,
        *,
        approver: Approver,
        announcer: Announcer,
        sight: Sight,
        bus: Bus,
        problems: Problems,
        clock: Clock | None = None,
    ) -> None:
        catalog = Catalog(settings.tools)
        self._journal = Journal(store, problems)
        self._timers = Timers(store, announcer, problems, clock or Clock())
        self._lists = Lists(store)
        undo = Undo(store)
        undo.listeners.append(self._timers.reconsider)
        catalog.add(
            *basic_tools(sight, bus), *self._timers.tools(), *self._lists.tools(), *undo.tools()
        )
        self.runner = Runner(catalog, self._journal, approver, announcer, bus)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.runner.run())
            group.create_task(self._timers.run())

    async def settled(self) -> None:
        """Wait for the first load. The tools so far need none."""

    async def timers(self) -> list[Timer]:
        return await self._timers.pending()

    async def list_items(self, name: str) -> list[Item]:
        return await self._lists.items(name)

    async def calls(self, limit: int) -> list[Entry]:
        return await self._journal.latest(limit)

"""Opens Live connections.

The SDK is the slowest import by far, so a thread loads it while the daemon already listens.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini.live import LiveLink, Setup
from earsight.gemini.models import model_for
from earsight.gemini.search import SearchAccess
from earsight.storage.costs import CostTracker

if TYPE_CHECKING:
    from earsight.gemini.live.sdk import LiveSdk


class GeminiLive:
    """Implements `live.LiveClient`."""

    def __init__(
        self,
        settings: Settings,
        bus: Bus | None = None,
        budget: CostTracker | None = None,
        search: SearchAccess | None = None,
    ) -> None:
        model_for(settings.gemini.model, settings.gemini.thinking)  # a mismatch stops the start
        self._settings = settings
        self._bus = bus or Bus()
        self._budget = budget
        self._search = search or SearchAccess(settings)
        self._sdk: LiveSdk | None = None
        self._loading = asyncio.Lock()

    async def prepare(self) -> None:
        await (await self._loaded()).prepare()

    @asynccontextmanager
    async def connect(self, setup: Setup) -> AsyncIterator[LiveLink]:
        sdk = await self._loaded()
        async with AsyncExitStack() as stack:

            async def connect(search: bool) -> LiveLink:
                link = sdk.connect(setup, search, self._bus, self._budget)
                return await stack.enter_async_context(link)

            if setup.interpreting:
                yield await connect(False)
            else:
                yield await self._search.attempt(self._settings.gemini.model, connect)

    async def _loaded(self) -> "LiveSdk":
        def load() -> "LiveSdk":
            from earsight.gemini.live.sdk import LiveSdk

            return LiveSdk(self._settings)

        async with self._loading:
            self._sdk = self._sdk or await asyncio.to_thread(load)
        return self._sdk

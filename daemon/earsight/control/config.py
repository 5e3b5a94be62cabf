"""The routes that show and change the settings."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aiohttp import web

from earsight.config.secrets import without_secrets
from earsight.config.settings import Settings
from earsight.control.errors import ApiError
from earsight.control.patch import Table, patched
from earsight.control.route import BY_OWNER, route
from earsight.events import Bus, SettingsChanged
from earsight.problems import StartupError


@dataclass
class ConfigApi:
    settings: Settings
    file: Path
    checks: Sequence[Callable[[Settings], object]]
    """Each may block, and raises `StartupError` for what the types alone cannot refuse."""
    bus: Bus
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    @route("GET", "/v1/config")
    async def show(self) -> dict[str, Any]:
        """The settings, nested as in the TOML. A secret shows as stars."""
        return without_secrets(self.settings)

    @route("PATCH", "/v1/config")
    async def change(self, body: dict[str, Any], request: web.Request) -> dict[str, Any]:
        """Check, save and apply some settings, all or none. A null restores the default.

        A setting that needs a restart is refused by name: it is changed in the file alone.
        """
        # A client that leaves must not leave the file saved and the daemon unchanged.
        await asyncio.shield(self._apply(body, request[BY_OWNER]))
        return await self.show()

    async def _apply(self, patch: Table, by_owner: bool) -> None:
        async with self._one_at_a_time:
            self.settings.adopt(await asyncio.to_thread(self._saved, patch, by_owner))
            self.bus.publish(SettingsChanged())

    def _saved(self, patch: Table, by_owner: bool) -> Settings:
        from earsight.config.save import save_settings  # most runs never need tomlkit

        try:
            new, changes = patched(self.settings, patch, by_owner=by_owner)
            for check in self.checks:
                check(new)
        except StartupError as error:
            raise ApiError(400, "invalid_request", str(error)) from None
        try:
            if changes:
                save_settings(self.file, changes)
        except StartupError as error:
            raise ApiError(409, "not_saved", f"Nothing was changed. {error}") from None
        return new

"""The routes that show and change the settings."""

from dataclasses import dataclass
from typing import Any

from earsight.config.secrets import without_secrets
from earsight.config.settings import Settings
from earsight.control.route import route


@dataclass
class ConfigApi:
    settings: Settings

    @route("GET", "/v1/config")
    async def show(self) -> dict[str, Any]:
        """The settings, nested as in the TOML. A secret shows as stars."""
        return without_secrets(self.settings)

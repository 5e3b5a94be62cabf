"""The settings as they may be shown."""

from typing import Any

from earsight.config.settings import Settings

_HIDDEN = "**********"  # as pydantic shows a secret


def without_secrets(settings: Settings) -> dict[str, Any]:
    table = settings.model_dump(mode="json")
    for part, device in table["devices"].items():
        # A camera's URL or a command's arguments may hold a password anywhere.
        if isinstance(device, str) and ("://" in device or device.startswith("command:")):
            table["devices"][part] = f"{device.partition(':')[0]}:{_HIDDEN}"
    return table

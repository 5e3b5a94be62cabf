"""On a host with no microphone, the page stands in for the glasses."""

import asyncio
import os
from collections.abc import Mapping

from earsight.cli import page
from earsight.config.devices import DeviceSettings
from earsight.config.paths import Paths
from earsight_drivers.types import Device, DeviceError

TRY_S = 5


def is_attended() -> bool:
    """Nobody reads what a service prints, and at boot its microphone may merely be late."""
    return "NOTIFY_SOCKET" not in os.environ


async def needs_the_page(settings: DeviceSettings, chosen: Mapping[str, Device]) -> bool:
    """A device or a sound server that the user has named is waited for instead."""
    named = settings.glasses != "none" or settings.mic or settings.speaker
    if named or "PULSE_SERVER" in os.environ or not is_attended():
        return False
    try:
        async with asyncio.timeout(TRY_S), chosen["mic"].connect():
            return False
    except (DeviceError, TimeoutError):
        return True


async def print_link(paths: Paths) -> None:
    invitation = await asyncio.to_thread(page.invite, paths, remote=False)
    print("Waiting for the page, which lends earsight a browser's microphone and speaker.")
    print(page.in_words(invitation))
    print("For a phone, run: earsight phone", flush=True)

"""On a host with no sound, the page stands in for the glasses."""

import asyncio
import os
from collections.abc import Mapping

from earsight.cli import page
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight_drivers import sound_server
from earsight_drivers.types import Device, DeviceError

TRY_S = 5


def is_attended() -> bool:
    """Nobody reads what a service prints, and at boot its microphone may merely be late."""
    return "NOTIFY_SOCKET" not in os.environ


async def needs_the_page(settings: Settings, paths: Paths, chosen: Mapping[str, Device]) -> bool:
    """A device or a sound server that the user has named is waited for instead."""
    devices = settings.devices
    named = devices.glasses != "none" or devices.mic or devices.speaker
    if named or "PULSE_SERVER" in os.environ or not is_attended():
        return False
    from earsight.privacy import marker  # too slow for `--help`

    if marker.is_private(paths.privacy, settings.privacy):  # to try the microphone is to open it
        return False
    try:
        async with asyncio.timeout(TRY_S), chosen["mic"].connect():
            return False
    except (DeviceError, TimeoutError):
        return not await _has_a_speaker()


async def _has_a_speaker() -> bool:
    """On a sound server, where a microphone that is plugged in later will be seen."""
    try:
        return bool(await sound_server.endpoints(sound_server.PLAYBACK))
    except DeviceError:
        return False


async def print_link(paths: Paths) -> None:
    invitation = await asyncio.to_thread(page.invite, paths, remote=False)
    print("Waiting for the page, which lends earsight a browser's microphone and speaker.")
    print(page.in_words(invitation))
    print("For a phone, run: earsight phone", flush=True)

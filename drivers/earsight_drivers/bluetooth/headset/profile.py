"""Has the sound server run a headset in its hands-free profile, the only one with a microphone."""

import asyncio
from collections.abc import Mapping
from typing import Any

from earsight_drivers import sound_server
from earsight_drivers.sound_server import PLAYBACK, RECORDING, Direction
from earsight_drivers.types import DeviceError

LOOKS = 32
LOOK_GAP_S = 0.25
SERVER_FIX = "Install libspa-0.2-bluetooth, and run: earsight service install"


async def hands_free(address: str) -> tuple[str, str]:
    """The names of its microphone and its speaker. The server takes a moment to offer them.

    A card that is in the profile already is switched off first. Its voice link (SCO) may have
    dropped, which PipeWire does not show, and does not recover from until the profile changes.
    """
    found_in, was_off = "", False
    for _ in range(LOOKS):
        cards = await sound_server.cards()
        if cards is None:
            raise DeviceError(*sound_server.NEEDED_BY_HEADSET)
        card = next((card for card in cards if _is_of(address, card["name"])), None)
        offered = _hands_free_profiles(card["profiles"]) if card else []
        if not card:
            pass  # devices that are there by now may be A2DP's: WirePlumber 0.5 gives it a source
        elif card["active_profile"] not in offered:
            was_off = True
            if offered:  # the owner may have chosen a codec, since the best fails on some adapters
                profile = found_in if found_in in offered else offered[0]
                await sound_server.set_profile(card["name"], profile)
        elif not was_off:
            found_in = card["active_profile"]
            await sound_server.set_profile(card["name"], "off")
        elif (mic := await _end(RECORDING, address)) and (speaker := await _end(PLAYBACK, address)):
            return mic, speaker
        await asyncio.sleep(LOOK_GAP_S)
    raise DeviceError("The sound server offers no hands-free sound for the headset.", SERVER_FIX)


def _hands_free_profiles(profiles: Mapping[str, Any]) -> list[str]:
    """The best first. The server ranks 16 kHz codecs above 8 kHz ones."""
    names = [
        name
        for name, profile in profiles.items()
        if "head-unit" in name.replace("_", "-") and profile["available"]
    ]
    return sorted(names, key=lambda name: -profiles[name]["priority"])


async def _end(direction: Direction, address: str) -> str | None:
    present = await sound_server.endpoints(direction) or ()
    return next((e.name for e in present if _is_of(address, e.name) and not e.is_monitor), None)


def _is_of(address: str, name: str) -> bool:
    return name.startswith("bluez_") and address in name.replace("_", ":").upper()

"""Glasses that pair as a headset. BlueZ connects it, and the sound server carries its audio."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from dbus_fast import Variant
from dbus_fast.service import ServiceInterface, dbus_method

from earsight_drivers import sound_server
from earsight_drivers.bluetooth.bluez import DEVICE, PAIR_THEM, Bluez, BluezDevice, BluezError
from earsight_drivers.bluetooth.parts import PushedButtons, PushedVitals
from earsight_drivers.host import HostMic, HostSpeaker
from earsight_drivers.kinds import parse_address
from earsight_drivers.sound_server import PLAYBACK, RECORDING, Direction
from earsight_drivers.threads import Work, together
from earsight_drivers.types import DeviceError, Gesture, Microphone, Parts

PLAYER = "/org/earsight/player"
REMOTE = "org.bluez.MediaControl1"

LOOKS = 32
LOOK_GAP_S = 0.25
EMPTY_LOOKS = 6
SERVER_FIX = "Install libspa-0.2-bluetooth, and run: earsight service install"


class Headset:
    def __init__(self, address: str) -> None:
        self._address = parse_address(address)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with Bluez.open() as bluez:
            await bluez.adapter()
            headset = await self._paired(bluez)
            await _connect(bluez, headset)
            source, sink = await hands_free(self._address, partial(_reconnect, bluez, headset))
            mic, vitals = HeadsetMic(source), PushedVitals()

            async def follow() -> None:
                async for now in bluez.follow(headset.path):
                    battery = now.interfaces.get("org.bluez.Battery1", {})
                    vitals.note_battery(battery.get("Percentage"))

            async with HostSpeaker(sink, worn=True).connect() as playing:
                yield Parts(
                    mic=mic,
                    speaker=playing.speaker,
                    buttons=await media_button(bluez, headset),
                    vitals=vitals,
                    rest_mic=mic.rest,
                    watch=partial(together, follow, mic.switch, playing.watch),
                )

    async def _paired(self, bluez: Bluez) -> BluezDevice:
        self._address = self._address or await bluez.paired("headset")
        for device in await bluez.devices():
            if device["Address"] == self._address and device["Paired"]:
                return device
        raise DeviceError(f"The headset {self._address} is not paired.", PAIR_THEM)


class HeadsetMic:
    """It is opened by a read and closed by a `rest`, since even a stopped stream may record."""

    gated = False
    drops_silently = True
    """When the voice link (SCO) drops, PipeWire keeps the source running, on zeros."""

    def __init__(self, source: str) -> None:
        self._device = HostMic(source)
        self._wanted, self._unwanted = asyncio.Event(), asyncio.Event()
        self._mic: Microphone | None = None
        self._opened = asyncio.Event()

    async def read(self, seconds: float) -> bytes:
        self._wanted.set()
        while not self._mic:
            self._opened.clear()
            await self._opened.wait()
        return await self._mic.read(seconds)

    def rest(self) -> None:
        self._mic = None
        self._wanted.clear()
        self._unwanted.set()

    async def switch(self) -> None:
        while True:
            await self._wanted.wait()
            self._unwanted.clear()
            async with self._device.connect() as parts, asyncio.TaskGroup() as group:
                watching = group.create_task(together(parts.watch))
                if not self._unwanted.is_set():
                    self._mic = parts.mic
                    self._opened.set()
                await self._unwanted.wait()
                watching.cancel()


class _MediaPlayer(ServiceInterface):
    """BlueZ hands the media button's presses to a media player, so we pose as one.

    Headsets turn a single press into play or pause, and a double one into next.
    """

    def __init__(self, pressed: Callable[[Gesture], Awaitable[None]]) -> None:
        super().__init__("org.mpris.MediaPlayer2.Player")
        self._pressed = pressed

    @dbus_method("Play")
    async def play(self) -> None:
        await self._pressed(Gesture.TAP)

    @dbus_method("Pause")
    async def pause(self) -> None:
        await self._pressed(Gesture.TAP)

    @dbus_method("Next")
    async def next(self) -> None:
        await self._pressed(Gesture.DOUBLE_TAP)


async def media_button(bluez: Bluez, headset: BluezDevice) -> PushedButtons | None:
    """None where BlueZ takes no player."""
    buttons = PushedButtons()

    async def pressed(gesture: Gesture) -> None:
        # BlueZ does not say whose press it was, and a double tap can approve an action.
        remotes = [
            d for d in await bluez.devices() if d.interfaces.get(REMOTE, {}).get("Connected")
        ]
        if all(remote.path == headset.path for remote in remotes):
            buttons.push(gesture)

    bluez.offer(PLAYER, _MediaPlayer(pressed))
    abilities = dict.fromkeys(
        ("CanControl", "CanPlay", "CanPause", "CanGoNext"), Variant("b", True)
    )
    properties = {**abilities, "PlaybackStatus": Variant("s", "Paused")}
    with suppress(BluezError):
        await bluez.call(
            headset["Adapter"], "org.bluez.Media1", "RegisterPlayer", "oa{sv}", PLAYER, properties
        )
        return buttons
    return None


async def hands_free(address: str, reconnect: Work) -> tuple[str, str]:
    """The names of its microphone and its speaker. The server takes a moment to offer them.

    A card that is in the profile already is switched off first. Its voice link (SCO) may have
    dropped, which PipeWire does not show, and does not recover from until the profile changes.
    PipeWire may also make a card with no profiles at all, which lasts as long as the connection.
    """
    found_in, was_off, seen_empty = "", False, 0
    for _ in range(LOOKS):
        cards = await sound_server.cards()
        if cards is None:
            raise DeviceError(*sound_server.NEEDED_BY_HEADSET)
        card = next((card for card in cards if _is_of(address, card["name"])), None)
        offered = _hands_free_profiles(card["profiles"]) if card else []
        if not card:
            pass  # devices that are there by now may be A2DP's: WirePlumber 0.5 gives it a source
        elif not card["profiles"]:
            if (seen_empty := seen_empty + 1) == EMPTY_LOOKS:
                await reconnect()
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


async def _connect(bluez: Bluez, headset: BluezDevice) -> None:
    """Even when it is connected, since it may be so without its hands-free service."""
    try:
        await bluez.call(headset.path, DEVICE, "Connect")
    except BluezError as refusal:
        if (now := await bluez.device(headset.path)) and now["Connected"]:
            return
        if "profile-unavailable" in refusal.message or refusal.name == "NotAvailable":
            raise DeviceError("No sound server takes Bluetooth headsets.", SERVER_FIX) from None
        raise


async def _reconnect(bluez: Bluez, headset: BluezDevice) -> None:
    await bluez.call(headset.path, DEVICE, "Disconnect")
    await _connect(bluez, headset)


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

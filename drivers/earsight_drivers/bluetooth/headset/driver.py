"""BlueZ connects the headset, and the sound server carries its sound."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from earsight_drivers.bluetooth.bluez import DEVICE, PAIR_THEM, Bluez, Known, Refused
from earsight_drivers.bluetooth.headset.buttons import media_button
from earsight_drivers.bluetooth.headset.mic import HeadsetMic
from earsight_drivers.bluetooth.headset.profile import SERVER_FIX, hands_free
from earsight_drivers.bluetooth.kinds import parse_address
from earsight_drivers.bluetooth.parts import Gauges
from earsight_drivers.chores import together
from earsight_drivers.host import HostSpeaker
from earsight_drivers.types import DeviceError, Parts


class Headset:
    def __init__(self, address: str) -> None:
        self._address = parse_address(address)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with Bluez.open() as bluez:
            await bluez.adapter()
            headset = await self._paired(bluez)
            await _call_up(bluez, headset)
            source, sink = await hands_free(self._address)
            mic, gauges = HeadsetMic(source), Gauges()

            async def follow() -> None:
                async for now in bluez.follow(headset.path):
                    battery = now.interfaces.get("org.bluez.Battery1", {})
                    gauges.note_battery(battery.get("Percentage"))

            async with HostSpeaker(sink, worn=True).connect() as playing:
                yield Parts(
                    mic=mic,
                    speaker=playing.speaker,
                    buttons=await media_button(bluez, headset),
                    vitals=gauges,
                    rest_mic=mic.rest,
                    watch=partial(together, follow, mic.switch, playing.watch),
                )

    async def _paired(self, bluez: Bluez) -> Known:
        self._address = self._address or await bluez.paired("headset")
        for device in await bluez.devices():
            if device["Address"] == self._address and device["Paired"]:
                return device
        raise DeviceError(f"The headset {self._address} is not paired.", PAIR_THEM)


async def _call_up(bluez: Bluez, headset: Known) -> None:
    """Even when it is connected, since it may be so without its hands-free service."""
    try:
        await bluez.call(headset.path, DEVICE, "Connect")
    except Refused as refusal:
        if (now := await bluez.device(headset.path)) and now["Connected"]:
            return
        if "profile-unavailable" in refusal.message or refusal.name == "NotAvailable":
            raise DeviceError("No sound server takes Bluetooth headsets.", SERVER_FIX) from None
        raise

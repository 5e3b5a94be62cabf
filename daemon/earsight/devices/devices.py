"""The chosen devices, as the rest of the daemon sees them."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from earsight.config.devices import DeviceSettings
from earsight.devices.camera import CameraSocket
from earsight.devices.extras import ButtonsSocket, DisplaySocket
from earsight.devices.health import Health
from earsight.devices.link import Link, Socket
from earsight.devices.mic import MicSocket
from earsight.devices.speaker import SpeakerSocket
from earsight.events import Bus
from earsight.ports import Announcement
from earsight.problems import Problems
from earsight_drivers.types import Device, Gesture

SETTLE_S = 3


class Devices:
    """`chosen` is keyed by part. A device that is under several keys gets one link for them all."""

    def __init__(
        self,
        chosen: Mapping[str, Device],
        settings: DeviceSettings,
        problems: Problems,
        bus: Bus,
        announcer: Callable[[Announcement], None],
        on_gesture: Callable[[Gesture], None],
    ) -> None:
        health = Health(problems, announcer)
        self.sound_in = MicSocket(health, gated=settings.mic_gated)
        self.sound_out = SpeakerSocket(
            health, chosen="speaker" in chosen, worn=settings.speaker_worn
        )
        self.frames = CameraSocket(health, chosen="camera" in chosen)
        sockets: dict[str, Socket] = {
            "mic": self.sound_in,
            "speaker": self.sound_out,
            "camera": self.frames,
            "buttons": ButtonsSocket(health, on_gesture),
            "display": DisplaySocket(health, bus),
        }
        self._links = [
            Link(device, {part: sockets[part] for part in chosen if chosen[part] is device}, health)
            for device in {id(device): device for device in chosen.values()}.values()
        ]

    async def run(self) -> None:
        """Keep every device connected until cancelled, then close them all."""
        async with asyncio.TaskGroup() as group:
            for link in self._links:
                group.create_task(link.run())
            await asyncio.Future()

    async def settled(self) -> None:
        """Wait until each device has had its first try, but not for one that is slow about it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_S):
                for link in self._links:
                    await link.tried.wait()
                await self.frames.tried.wait()

"""The chosen devices, as the rest of the daemon sees them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import starmap
from typing import Any

from earsight.config.devices import DeviceSettings
from earsight.devices import trial
from earsight.devices.camera import CameraSocket
from earsight.devices.extras import ButtonsSocket, DisplaySocket, HapticsSocket
from earsight.devices.health import Health
from earsight.devices.hints import Inputs
from earsight.devices.link import CAPTURING, Link, Socket
from earsight.devices.mic import MicSocket
from earsight.devices.speaker import SpeakerSocket
from earsight.devices.stuck import StuckThreads
from earsight.devices.vitals import VitalsSocket
from earsight.events import Bus
from earsight.ports import Announcement, NoPicture
from earsight.problems import Finding, Problems
from earsight_drivers import threads
from earsight_drivers.phone.driver import Phone
from earsight_drivers.types import Device, DeviceError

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
    ) -> None:
        health = Health(problems, announcer)
        self.sound_in = MicSocket(health, gated=settings.mic_gated)
        self.sound_out = SpeakerSocket(
            health, chosen="speaker" in chosen, worn=settings.speaker_worn
        )
        self.frames = CameraSocket(health, chosen="camera" in chosen)
        self.display = DisplaySocket(bus)
        self._buttons = ButtonsSocket(bus)
        sockets: dict[str, Socket] = {
            "mic": self.sound_in,
            "speaker": self.sound_out,
            "camera": self.frames,
            "buttons": self._buttons,
            "keys": ButtonsSocket(bus),
            "display": self.display,
            "haptics": HapticsSocket(bus),
        }
        unasked = [part for part in ("speaker", "camera") if getattr(settings, part) is None]
        self._health = health
        self._settings = settings
        self._has_page = isinstance(chosen.get("mic"), Phone)
        self._private = False
        self._stuck = StuckThreads(problems, announcer)
        self._links = [
            Link(
                device,
                {part: sockets[part] for part in chosen if chosen[part] is device},
                health,
                VitalsSocket(problems, announcer),
                unasked,
            )
            for device in {id(device): device for device in chosen.values()}.values()
        ]

    def status(self) -> list[dict[str, Any]]:
        return [link.status() for link in self._links]

    def how_to(self, goal: str, command: str) -> str:
        """A sentence for the wearer. The `command` does it where the devices have no way."""
        parts = {part for link in self.status() if link["connected"] for part in link["parts"]}
        return Inputs(
            button="buttons" in parts,
            headset=self._settings.glasses.lower().startswith("headset"),
            keys="keys" in parts,
            page=self._has_page,
        ).how_to(goal, command)

    def set_private(self, private: bool) -> None:
        """Stop the microphone and the camera at the source. The other parts go on."""
        self._private = private
        self.sound_in.was_private |= private
        for link in self._links:
            link.set_private(private)

    def heartbeat(self) -> object:
        """It changes whenever the audio loop takes sound, be that silence from absent glasses.

        It stops while a driver is stuck, so that the watchdog restarts the daemon.
        """
        return None if self._stuck.found else self.sound_in.given_until

    async def try_out(self) -> list[Finding]:
        """Use each part for real, side by side. Somebody else must be reading the microphone."""
        for link in self._links:
            await link.tried.wait()
        trials = {
            "mic": partial(trial.listen, self.sound_in),
            "speaker": partial(trial.beep, self.sound_out),
            "camera": partial(trial.shoot, self.frames),
        }
        return await asyncio.gather(*starmap(self._try, trials.items()), trial.tap(self._buttons))

    async def _try(self, part: str, attempt: Callable[[], Awaitable[str]]) -> Finding:
        if not any(part in link.parts for link in self._links):
            return Finding(part, None, "there is none")
        if self._private and part in CAPTURING:
            fix = "With the daemon running, end it with: earsight private off"
            return Finding(part, None, "privacy is on, so it was not tried", fix)
        try:
            finding = Finding(part, True, await attempt())
        except DeviceError as error:
            finding = Finding(part, False, error.message, error.fix)
        except NoPicture as reason:
            finding = Finding(part, False, str(reason), "Try again.")
        fault = self._health.fault(part)
        return Finding(part, False, fault.message, fault.fix) if fault else finding

    async def run(self) -> None:
        """Keep every device connected until cancelled, then close them all."""
        threads.on_stop.set(self._stuck.expect)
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

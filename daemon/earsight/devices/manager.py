"""Which device serves which part, and the chosen devices as the rest of the daemon sees them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import starmap
from typing import Any

from earsight.config.settings import DeviceSettings
from earsight.devices import catalog, selftest
from earsight.devices.camera import CameraProxy
from earsight.devices.connection import CAPTURING, DeviceConnection, PartProxy
from earsight.devices.health import BatteryMonitor, DeviceHealth, StuckThreads
from earsight.devices.mic import MicProxy
from earsight.devices.peripherals import ButtonsProxy, DisplayProxy, HapticsProxy, Inputs
from earsight.devices.speaker import SpeakerProxy
from earsight.events import Bus
from earsight.problems import Finding, Problems, StartupError
from earsight.types import Announcement, NoPicture
from earsight_drivers import threads
from earsight_drivers.phone.driver import Phone
from earsight_drivers.types import BadDevice, Device, DeviceError

SETTLE_S = 3

log = logging.getLogger(__name__)


class Devices:
    """`chosen` is keyed by part. A device under several keys gets one connection."""

    def __init__(
        self,
        chosen: Mapping[str, Device],
        settings: DeviceSettings,
        problems: Problems,
        bus: Bus,
        post: Callable[[Announcement], None],
    ) -> None:
        catalog.kinds().report(problems)
        health = DeviceHealth(problems, post)
        self.mic = MicProxy(health, gated=settings.mic_gated)
        self.speaker = SpeakerProxy(health, chosen="speaker" in chosen, worn=settings.speaker_worn)
        self.camera = CameraProxy(health, chosen="camera" in chosen)
        self.display = DisplayProxy(bus)
        self._buttons = ButtonsProxy(bus)
        proxies: dict[str, PartProxy] = {
            "mic": self.mic,
            "speaker": self.speaker,
            "camera": self.camera,
            "buttons": self._buttons,
            "keys": ButtonsProxy(bus),
            "display": self.display,
            "haptics": HapticsProxy(bus),
        }
        defaulted = [part for part in ("speaker", "camera") if getattr(settings, part) is None]
        self._health = health
        self._settings = settings
        self._has_page = isinstance(chosen.get("mic"), Phone)
        self._private = False
        self._stuck = StuckThreads(problems, post)
        self._connections = [
            DeviceConnection(
                device,
                {part: proxies[part] for part in chosen if chosen[part] is device},
                health,
                BatteryMonitor(problems, post),
                defaulted,
            )
            for device in {id(device): device for device in chosen.values()}.values()
        ]

    def status(self) -> list[dict[str, Any]]:
        return [each.status() for each in self._connections]

    def how_to(self, goal: str, command: str) -> str:
        """A sentence for the wearer. The `command` does it where the devices have no way."""
        parts = {part for each in self.status() if each["connected"] for part in each["parts"]}
        return Inputs(
            button="buttons" in parts,
            headset=self._settings.glasses.lower().startswith("headset"),
            keys="keys" in parts,
            page=self._has_page,
        ).how_to(goal, command)

    def set_private(self, private: bool) -> None:
        """Stop the microphone and the camera at the source. The other parts go on."""
        self._private = private
        if private:
            self.mic.discard_backlog()
        for each in self._connections:
            each.set_private(private)

    def heartbeat(self) -> object:
        """It changes whenever the audio loop takes audio, be that silence from absent glasses.

        It stops while a driver is stuck, so that the watchdog restarts the daemon.
        """
        return None if self._stuck.found else self.mic.given_until

    async def selftest(self) -> list[Finding]:
        """Use each part for real, side by side. Somebody else must be reading the microphone."""
        for each in self._connections:
            await each.tried.wait()
        tests = {
            "mic": partial(selftest.listen, self.mic),
            "speaker": partial(selftest.beep, self.speaker),
            "camera": partial(selftest.shoot, self.camera),
        }
        return await asyncio.gather(*starmap(self._try, tests.items()), selftest.tap(self._buttons))

    async def _try(self, part: str, attempt: Callable[[], Awaitable[str]]) -> Finding:
        if not any(part in each.parts for each in self._connections):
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
            for each in self._connections:
                group.create_task(each.run())
            await asyncio.Future()

    async def settled(self) -> None:
        """Wait until each device has had its first try, but not for one that is slow about it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_S):
                for each in self._connections:
                    await each.tried.wait()
                await self.camera.tried.wait()


def choose_devices(settings: DeviceSettings) -> Mapping[str, Device]:
    """The device for each part that has one. Files are read and checked, so this blocks."""
    made: catalog.Made = {}
    with _as_startup_error("glasses"):
        glasses = catalog.glasses(settings.glasses, made)
    if glasses and "mic" not in glasses and settings.mic is None:
        raise StartupError(
            "These glasses have no microphone: choose one with --mic, such as host or none."
        )

    chosen = dict(glasses)
    asked = {"mic": settings.mic, "speaker": settings.speaker, "camera": settings.camera}
    for part, name in asked.items():
        if name is None and part in glasses:
            continue
        chosen.pop(part, None)
        name = _default(part, bool(glasses)) if name is None else name
        with _as_startup_error(part):
            device = catalog.device(part, name, made)
        if device:
            chosen[part] = device
    return chosen


def _default(part: str, with_glasses: bool) -> str:
    if part != "camera":
        return "host"
    if with_glasses:
        return "none"
    if not catalog.host_has_webcam():
        # Many hosts have none, and what nobody asked for cannot be missing.
        log.info("No webcam was found, so there will be no pictures. Choose one with --camera.")
        return "none"
    return "host"


@contextmanager
def _as_startup_error(part: str) -> Iterator[None]:
    try:
        yield
    except BadDevice as error:
        raise StartupError(f"{part}: {error}") from None

"""A speaker that can always be written to, and says when that would not be heard."""

import asyncio
from collections.abc import Callable

from earsight.devices.health import DeviceHealth
from earsight_drivers.types import Mixer, Speaker

DEFAULT_LEAD_S = 0.04


class SpeakerProxy:
    """The speaker, whether or not its device is connected just now."""

    def __init__(self, health: DeviceHealth, *, chosen: bool, worn: bool) -> None:
        self._health = health
        self._always_worn = worn
        self._plugged: tuple[Speaker, asyncio.Future[Exception]] | None = None
        self._here = asyncio.Event()
        if not chosen:
            self._here.set()
        self.worn = worn
        self.lead_s = DEFAULT_LEAD_S

    @property
    def present(self) -> bool:
        """There is a speaker, and it is connected."""
        return self._plugged is not None

    @property
    def away(self) -> bool:
        """A speaker was chosen, but what is written now would not be heard."""
        return not self._here.is_set()

    def mixer(self) -> Mixer | None:
        speaker = self._plugged[0] if self._plugged else None
        return speaker if isinstance(speaker, Mixer) else None

    async def wait_until_back(self) -> None:
        await self._here.wait()

    def write(self, pcm: bytes) -> None:
        """Queue 24 kHz audio. It never fails and never blocks."""
        self._use(lambda speaker: speaker.write(pcm))

    def flush(self) -> None:
        self._use(lambda speaker: speaker.flush())

    def do_without(self) -> None:
        """The glasses turned out to have none, so there is nothing to wait for."""
        self._here.set()

    async def serve(self, speaker: Speaker) -> None:
        fault: asyncio.Future[Exception] = asyncio.Future()
        self._plugged = speaker, fault
        self.worn = self._always_worn or speaker.worn
        self.lead_s = speaker.lead_s
        self._here.set()
        self._health.works("speaker")
        try:
            raise await fault
        finally:
            self._unplug()

    def _use(self, action: Callable[[Speaker], None]) -> None:
        if not self._plugged:
            return
        speaker, fault = self._plugged
        try:
            action(speaker)
        except Exception as error:
            self._unplug()
            if not fault.done():
                fault.set_result(error)

    def _unplug(self) -> None:
        self._plugged = None
        self._here.clear()

"""A camera that is tried at once, and again while it fails. Its faults never end the link."""

import asyncio
from contextlib import suppress

from earsight.clock import now
from earsight.devices.health import DeviceHealth, as_fault
from earsight.i18n import msg
from earsight.types import NoPicture
from earsight.waits import backoff_s
from earsight_drivers.types import Camera, Frame

SHOT_S = 10
"""How long a photo may take, on top of twice the delay that the camera declares."""
PROBE_GAP_S = 1
"""Probe frames keep this far from others, so that they never add up to over one a second."""
LONGEST_WAIT_S = 10


class CameraProxy:
    """The camera, whether or not its device is connected just now."""

    def __init__(self, health: DeviceHealth, *, chosen: bool) -> None:
        self._health = health
        self._absence = (
            msg("The camera is not connected.") if chosen else msg("There is no camera.")
        )
        self._camera: Camera | None = None
        self._asked = asyncio.Event()
        self._outcome: asyncio.Future[Frame | str] | None = None
        self._probe: Frame | None = None
        self.tried = asyncio.Event()
        """Clear from when the camera connects until its first shot has ended."""
        self.tried.set()

    @property
    def delay_s(self) -> float:
        return self._camera.delay_s if self._camera else 0

    async def capture(self) -> Frame:
        """Pull one frame, or raise `NoPicture`."""
        probe, self._probe = self._probe, None
        if probe and now() - probe.captured_at < PROBE_GAP_S:
            return probe
        del probe  # or a stale frame would stay in memory until after the next
        if not self._outcome:
            raise NoPicture(self._absence)
        self._asked.set()
        outcome = await asyncio.shield(self._outcome)
        if isinstance(outcome, str):
            raise NoPicture(outcome)
        return outcome

    async def serve(self, camera: Camera) -> None:
        self._camera = camera
        self._outcome = asyncio.Future()
        self.tried.clear()
        failures = 0
        try:
            while True:
                outcome = await self._shoot(camera)
                worked = isinstance(outcome, Frame)
                if isinstance(outcome, Frame) and not self._asked.is_set():
                    self._probe = outcome
                self._outcome.set_result(outcome)
                self._outcome = asyncio.Future()
                del outcome  # or this frame would stay in memory until after the next
                self._asked.clear()
                self.tried.set()
                failures = 0 if worked else failures + 1
                await self._rest(failures)
        finally:
            self._outcome.set_result(self._absence)
            self._camera = self._outcome = self._probe = None
            self.tried.set()

    async def _shoot(self, camera: Camera) -> Frame | str:
        try:
            async with asyncio.timeout(SHOT_S + 2 * camera.delay_s):
                frame = await camera.capture()
        except Exception as error:
            self._health.failed(["camera"], as_fault(error))
            return msg("The camera is not working.")
        self._health.works("camera")
        return frame

    async def _rest(self, failures: int) -> None:
        """Wait until a frame is asked for, or a broken camera is due for another probe."""
        wait_s = PROBE_GAP_S + backoff_s(failures, longest_s=LONGEST_WAIT_S) if failures else None
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                await self._asked.wait()

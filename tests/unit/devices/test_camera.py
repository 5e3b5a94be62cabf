"""Two of a camera's largest frames do not fit in a small Pi's memory."""

import asyncio

import pytest

from earsight.clock import now
from earsight.devices.camera import PROBE_GAP_S, CameraProxy
from earsight.devices.health import DeviceHealth
from earsight.events import Bus
from earsight.problems import Problems
from earsight_drivers.types import Frame


@pytest.mark.fast_clock
async def test_no_frame_is_held_while_the_next_is_taken():
    log = []

    class Picture(bytes):
        def __del__(self):
            log.append("freed")

    class Camera:
        delay_s = 0

        async def capture(self):
            log.append("taken")
            return Frame(Picture(), now())

    camera = CameraProxy(DeviceHealth(Problems(Bus()), lambda _: None), chosen=True)
    serving = asyncio.create_task(camera.serve(Camera()))
    await asyncio.sleep(2 * PROBE_GAP_S)  # the shot that tried the camera is now stale
    await camera.capture()
    serving.cancel()
    assert log[:3] == ["taken", "freed", "taken"]

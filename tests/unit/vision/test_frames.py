import asyncio
import io
from contextlib import asynccontextmanager, suppress
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

from earsight.config.settings import CameraSettings
from earsight.types import NoPicture
from earsight.vision.frames import MOST_BYTES, FrameSelector
from earsight.worker.process import Worker
from earsight_drivers.types import Frame
from tests.fakes.cameras import picture
from tests.support.devices import in_background, now
from tests.support.fast_clock import FastClockLoop

pytestmark = pytest.mark.fast_clock


class Camera:
    def __init__(self, delay_s=0, age_s=0):
        self.delay_s, self.age_s = delay_s, age_s
        self.image = picture()
        self.pulls = []

    async def capture(self):
        self.pulls.append(now())
        frame = Frame(self.image, now() - self.age_s)
        await asyncio.sleep(self.delay_s)
        if not frame.data:
            raise NoPicture("The lens fell off.")
        return frame


@asynccontextmanager
async def watching(camera, **settings):
    frames = FrameSelector(camera, CameraSettings(**settings), Worker())
    async with in_background(frames.run()):
        yield frames


def stripes(blur):
    image = Image.new("L", (320, 240))
    for x in range(0, 320, 20):
        ImageDraw.Draw(image).line([x, 0, x, 240], 255, 5)
    image.filter(ImageFilter.GaussianBlur(blur)).save(encoded := io.BytesIO(), "JPEG")
    return encoded.getvalue()


async def test_the_camera_shoots_at_once_and_only_while_attended():
    camera = Camera()
    async with watching(camera) as frames:
        await asyncio.sleep(60)
        woke = now()
        frames.set_active(True)
        await asyncio.sleep(2.5)
        frames.set_active(False)
        await asyncio.sleep(60)
    assert camera.pulls == pytest.approx([woke, woke + 1, woke + 2], abs=0.01)


async def test_the_camera_runs_while_any_subscriber_wants_it_but_not_in_privacy():
    camera = Camera()
    async with watching(camera, send="request") as frames:
        began = now()
        with frames.subscribe():
            with frames.subscribe():
                assert (await frames.view_at(now())).jpeg == camera.image
                await asyncio.sleep(1.5)
            await asyncio.sleep(1)
            frames.set_private(True)
            await asyncio.sleep(7.5)
            frames.set_private(False)
            await asyncio.sleep(0.5)
        await asyncio.sleep(60)
    assert [round(at - began) for at in camera.pulls] == [0, 1, 2, 10]


async def test_on_request_only_a_look_pulls():
    camera = Camera()
    async with watching(camera, send="request") as frames:
        frames.set_active(True)
        with pytest.raises(NoPicture):
            await frames.view_at(now())
        assert (await frames.look()).jpeg == camera.image
        await asyncio.sleep(10)
    assert len(camera.pulls) == 1


@pytest.mark.parametrize("blurs", [(0, 0.5, 3, 0), (0, 3, 0.5, 0)])
async def test_the_sharpest_frame_from_about_the_moment_comes_at_once(blurs):
    camera = Camera()
    async with watching(camera) as frames:
        frames.set_active(True)
        moment = now() + 1.5
        for second, blur in enumerate(blurs):
            camera.image = stripes(blur)
            await asyncio.sleep(1 if second else 0.5)
        asked = now()
        assert (await frames.view_at(moment)).jpeg == stripes(0.5) and now() - asked < 0.01


async def test_a_frame_from_an_earlier_conversation_is_never_given():
    camera = Camera()
    async with watching(camera) as frames:
        await frames.view_at(now())
        await asyncio.sleep(1.5)
        camera.image = picture(10)
        assert (await frames.view_at(now())).jpeg == picture(10)
        await asyncio.sleep(1.5)
        camera.image = None
        with pytest.raises(NoPicture, match="lens fell off"):
            await frames.view_at(now())


@pytest.mark.parametrize("delay_s", [0, 6])
async def test_a_look_is_a_frame_from_after_it_was_asked_for(delay_s):
    camera = Camera(delay_s)
    async with watching(camera) as frames:
        frames.set_active(True)
        await asyncio.sleep(0.5)
        camera.image = picture(10)
        assert (await frames.look()).jpeg == picture(10)


async def test_a_slow_cameras_shot_on_waking_serves_the_question():
    async with watching(Camera(delay_s=12)) as frames:
        woke = now()
        frames.set_active(True)
        await asyncio.sleep(2)
        await frames.view_at(now())
        assert now() - woke < 12.01


async def test_a_camera_that_gives_old_or_damaged_frames_gives_no_picture():
    camera = Camera(age_s=60)
    async with watching(camera) as frames:
        with pytest.raises(NoPicture, match="only old"):
            await frames.look()
        camera.age_s, camera.image = 0, b"junk"
        with pytest.raises(NoPicture, match="damaged"):
            await frames.look()


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1.5), st.sampled_from(["on", "off", "look", "view", "cancel", "break"])
        ),
        max_size=20,
    )
)
def test_whatever_the_callers_do_each_is_answered_and_pulls_are_a_second_apart(steps):
    camera = Camera()

    async def act():
        async with watching(camera) as frames:
            asks = []
            for wait_s, step in steps:
                await asyncio.sleep(wait_s)
                if step in ("on", "off"):
                    frames.set_active(step == "on")
                elif step == "break":
                    camera.image = None if camera.image else picture()
                elif step == "cancel" and asks:
                    asks.pop().cancel()
                else:
                    ask = frames.look if step == "look" else lambda: frames.view_at(now())
                    asks.append(asyncio.create_task(ask()))
            for ask in asks:
                with suppress(NoPicture):
                    await asyncio.wait_for(ask, 2)

    with asyncio.Runner(loop_factory=FastClockLoop) as runner:
        runner.run(act())
    assert all(later - earlier > 0.999 for earlier, later in pairwise(camera.pulls))


async def test_huge_frames_are_pulled_only_when_one_is_awaited():
    camera = Camera()
    camera.image = picture().ljust(MOST_BYTES + 1)
    async with watching(camera) as frames:
        frames.set_active(True)
        await asyncio.sleep(10)
        assert len(camera.pulls) == 1
        await frames.look()
        await asyncio.sleep(10)
        assert len(camera.pulls) == 2

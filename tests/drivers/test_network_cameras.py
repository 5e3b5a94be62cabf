import asyncio
from contextlib import AsyncExitStack
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.ports import NoPicture
from earsight_drivers import catalog
from earsight_drivers.mjpeg import JpegSplitter
from earsight_drivers.types import DeviceError
from tests.devices.rig import running, until
from tests.standins.cameras import PASSWORD, USER, HttpCamera, RtspCamera, level_of, picture

fast_clock = pytest.mark.fast_clock


@pytest.fixture
async def camera():
    async with HttpCamera().serving() as server:
        yield server


@fast_clock
async def test_a_snapshot_is_fetched_once_for_each_capture(camera):
    async with running(camera=f"http://{camera.address}/shot") as rig:
        for level in (10, 200):
            await asyncio.sleep(2)
            camera.image = picture(level, kind="PNG")
            assert (await rig.frames.capture()).data == camera.image
        await asyncio.sleep(60)
        assert camera.shots == 3


@fast_clock
async def test_a_stream_is_drained_while_in_use_and_closed_when_not(camera):
    async with running(camera=f"http://{camera.address}/stream") as rig:
        for level in (10, 100, 200):
            await asyncio.sleep(1.01)
            camera.image = picture(level)
            assert (await rig.frames.capture()).data == camera.image
        assert camera.streams == 1
        await until(lambda: not camera.viewers)
        assert (await rig.frames.capture()).data == camera.image


@fast_clock
async def test_a_frozen_stream_gives_no_old_picture_and_recovers(camera):
    async with running(camera=f"http://{camera.address}/stream") as rig:
        await asyncio.sleep(1.01)
        camera.frozen = True
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        assert "sent nothing" in rig.problems()["camera"]
        camera.frozen = False
        await until(lambda: not rig.problems())


@pytest.mark.parametrize("scheme", ["basic", "digest"])
async def test_a_password_in_the_url_is_used(camera, scheme):
    async with running(camera=f"http://{USER}:{quote(PASSWORD)}@{camera.address}/{scheme}") as rig:
        assert (await rig.frames.capture()).data == camera.image
    assert "Basic" not in camera.schemes_seen


@pytest.mark.parametrize(
    ("path", "cause"),
    [("basic", "401"), ("digest", "401"), ("x", "404"), ("shot", "not a picture")],
)
async def test_a_fault_is_named_and_the_urls_secrets_are_not(camera, path, cause, caplog):
    camera.image = b"<html>Welcome</html>"
    async with running(camera=f"http://me:hunter2@{camera.address}/{path}?key=hunter2") as rig:
        await until(rig.problems)
        assert cause in rig.problems()["camera"] and camera.address in caplog.text
        assert "hunter2" not in caplog.text


async def test_a_camera_that_is_switched_off_is_a_problem():
    async with HttpCamera().serving() as camera:
        device = catalog.device("camera", f"http://{camera.address}/stream")
    async with running({"camera": device}) as rig:
        await until(rig.problems)
        assert "cannot be reached" in rig.problems()["camera"]


WITH_THUMBNAIL = picture(90, exif=b"Exif\0\0" + picture(1, (8, 8)))
JPEGS = st.sampled_from([picture(), picture(30, progressive=True), WITH_THUMBNAIL])
BETWEEN = st.binary(max_size=30).filter(lambda junk: b"\xd8" not in junk)


@given(st.lists(st.tuples(BETWEEN, JPEGS), max_size=5), st.integers(1, 3000))
def test_the_splitter_finds_every_jpeg_however_the_stream_is_cut(parts, size):
    stream, splitter = b"".join(junk + jpeg for junk, jpeg in parts), JpegSplitter()
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    assert [jpeg for chunk in chunks for jpeg in splitter.feed(chunk)] == [j for _, j in parts]


def test_the_splitter_refuses_a_frame_that_never_ends():
    with pytest.raises(ValueError, match="over 40 MB"):
        JpegSplitter().feed(picture()[:-2] + bytes(40_000_000))


async def test_rtsp_gives_the_newest_frame_and_fails_quietly_when_it_ends(capfd):
    async with AsyncExitStack() as connection:
        async with RtspCamera().serving() as camera:
            device = catalog.device("camera", f"rtsp://me:hunter2@{camera.address}/live")
            parts = await connection.enter_async_context(device.connect())
            assert level_of((await parts.camera.capture()).data) == pytest.approx(40, abs=5)
            await asyncio.sleep(1)  # an undrained stream would now have 20 old frames to give
            camera.level = 200
            await asyncio.sleep(3)
            assert level_of((await parts.camera.capture()).data) == pytest.approx(200, abs=5)
        with pytest.raises(DeviceError, match=camera.address) as caught:
            for _ in range(10):
                await parts.camera.capture()
    assert "hunter2" not in caught.value.message and capfd.readouterr().err == ""

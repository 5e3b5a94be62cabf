import asyncio
import socket
import ssl
from contextlib import AsyncExitStack, suppress
from urllib.parse import quote, unquote

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from earsight.devices import catalog
from earsight.types import NoPicture
from earsight_drivers.feed import parse_url
from earsight_drivers.mjpeg import JpegSplitter
from earsight_drivers.types import BadDevice, DeviceError
from earsight_drivers.web import tidied
from tests.fakes.cameras import PASSWORD, USER, HttpCamera, RtspCamera, level_of, picture, replying
from tests.support.devices import running, until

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


async def capture(url):
    async with catalog.device("camera", url).connect() as parts:
        return (await parts.camera.capture()).data


@pytest.mark.parametrize("container", ["mpjpeg", "mjpeg"])
async def test_ffmpeg_as_a_server_is_a_stream(container):
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}/"
    ffmpeg = await asyncio.create_subprocess_exec(
        *("ffmpeg", "-nostdin", "-v", "quiet", "-re", "-f", "lavfi", "-i", "color=gray:160x120"),
        *("-f", container, "-listen", "1", url),
    )
    try:
        async with running(camera=url) as rig:
            frames = []
            async with asyncio.timeout(60):
                while len(frames) < 2:  # it serves one connection, so they come from one stream
                    with suppress(NoPicture):
                        frames.append(await rig.frames.capture())
                    await asyncio.sleep(0.2)
        assert [level_of(each.data) for each in frames] == pytest.approx([128, 128], abs=5)
    finally:
        with suppress(ProcessLookupError):
            ffmpeg.kill()
        await ffmpeg.wait()


JPEG, PNG = picture(), picture(kind="PNG")
OK = b"HTTP/1.1 200 OK\r\nContent-Type: image/jpeg\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(JPEG), JPEG)
UNTIDY = {
    "too long": (OK, b"Content-Length: %d\r\n\r\n" % (len(JPEG) + 48), JPEG),
    "too short": (OK, b"Content-Length: %d\r\n\r\n" % (len(JPEG) - 48), JPEG[:-48], JPEG[-48:]),
    "two lengths": (OK, b"Content-Length: 1\r\nContent-Length: many\r\n\r\n", JPEG),
    "no colon": (OK, b"Camera ready\r\n", CHUNKED),
    "space in a name": (OK, b"Frame Rate: 5\r\nX: \0\r\n", CHUNKED),
    "bare line feeds": (b"\nHT", b"TP/1.0 200\nServer : cam\n", b"\n\r\n", JPEG[:1], JPEG[1:]),
}


@pytest.mark.parametrize("closes", [True, False])
@pytest.mark.parametrize("fault", UNTIDY)
async def test_a_whole_jpeg_is_read_whatever_its_headers(fault, closes):
    async with replying(*UNTIDY[fault], closes=closes) as (address, _):
        assert await capture(f"http://{address}/") == JPEG


@pytest.mark.parametrize(("extra", "closes"), [(0, False), (48, True)])
async def test_another_format_ends_at_its_length_or_at_the_close(extra, closes):
    head = OK + b"Content-Length: %d\r\n\r\n" % (len(PNG) + extra)
    async with replying(head + PNG, closes=closes) as (address, _):
        assert await capture(f"http://{address}/") == PNG


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"SSH-2.0-dropbear\r\n", "not HTTP"),
        (OK, "broke off"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: video/mp2t\r\n\r\nG@\0\x10", "not MJPEG"),
        (OK + b"\r\n" + JPEG[:-20], "cut short"),
        (b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", "redirects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_what_cannot_be_read_is_given_its_own_cause(reply, cause):
    async with replying(reply) as (address, _):
        with pytest.raises(DeviceError, match=cause):
            await capture(f"http://{address}/")


@pytest.mark.parametrize(("url", "cause"), [("a..b/", "malformed"), ("a%3Ab:c@127.0.0.1", "colon")])
async def test_a_url_that_can_never_work_says_why(url, cause):
    with pytest.raises((BadDevice, DeviceError), match=cause):
        await capture(f"http://{url}")


async def test_a_self_signed_camera_is_trusted_by_its_fingerprint_alone():
    trustme.CA().issue_cert("ipcam").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    async with replying(*UNTIDY["no colon"], tls=tls) as (address, requests):
        url = f"https://me:hunter2@{address}/"
        with pytest.raises(DeviceError, match="not trusted") as untrusted:
            await capture(url)
        with pytest.raises(DeviceError, match="not the one"):
            await capture(f"{url}#sha256={'00' * 32}")
        assert not requests
        assert await capture(url + untrusted.value.fix.split()[-1]) == JPEG
    with pytest.raises(BadDevice, match="64 hexadecimal"):
        await capture(f"{url}#sha256=abc")


@pytest.mark.parametrize("password", ["a#b", "a/b", "a?b", "12#34", "/a", "a/b@c", "[a]", "a@b#c"])
@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_password_needs_no_escapes(scheme, password):
    url, name = parse_url(f"{scheme}://me:{password}@cam.lan:81/shot?to=a@b#sha256=00")
    assert (name, unquote(url.password)) == ("the camera at cam.lan:81", password)
    assert (url.path, url.query, url.fragment) == ("/shot", "to=a@b", "sha256=00")


def test_an_at_sign_after_a_valid_host_is_no_login_and_shows_no_secret():
    assert parse_url("http://10.0.0.9:81/shot?pwd=a@b")[1] == "the camera at 10.0.0.9:81"
    assert parse_url("http://me:1234/56@cam.lan/")[1] == "the camera"


@given(st.lists(st.binary(max_size=30).map(lambda junk: b"x" + junk.replace(b"\n", b""))))
def test_no_junk_among_the_headers_changes_those_that_are_needed(junk):
    head = b"\r\n".join([b"HTTP/1.1 200 OK", *junk, b"Location: /a", *junk])
    assert tidied(head) == b"HTTP/1.1 200 OK\r\nLocation: /a\r\n\r\n"


WITH_THUMBNAIL = picture(90, exif=b"Exif\0\0" + picture(1, (8, 8)))
JPEGS = st.sampled_from([picture(), picture(30, progressive=True), WITH_THUMBNAIL])
BETWEEN = st.binary(max_size=30).filter(lambda junk: b"\xd8" not in junk)


@given(st.lists(st.tuples(BETWEEN, JPEGS), max_size=5), st.integers(1, 3000))
def test_the_splitter_finds_every_jpeg_however_the_stream_is_cut(parts, size):
    stream, splitter = b"".join(junk + jpeg for junk, jpeg in parts), JpegSplitter()
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    assert [jpeg for chunk in chunks for jpeg in splitter.feed(chunk)] == [j for _, j in parts]


def test_the_splitter_refuses_a_frame_that_never_ends():
    with pytest.raises(ValueError, match="over 30 MB"):
        JpegSplitter().feed(picture()[:-2] + bytes(30_000_000))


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

"""Network cameras on loopback, and pictures that tell when they were taken."""

import asyncio
import base64
import hashlib
import io
import re
import struct
from contextlib import asynccontextmanager, closing, suppress
from urllib.request import parse_http_list, parse_keqv_list

from aiohttp import web
from PIL import Image, ImageStat

USER, PASSWORD = "cam", "s3cr@t"


def picture(level=128, size=(160, 120), kind="JPEG", **options):
    """A plain grey picture."""
    encoded = io.BytesIO()
    Image.new("RGB", size, (level,) * 3).save(encoded, kind, **options)
    return encoded.getvalue()


def level_of(image):
    return round(ImageStat.Stat(Image.open(io.BytesIO(image)).convert("L")).mean[0])


class HttpCamera:
    """Serves `image` at /shot and /stream, and behind a password at /basic and /digest."""

    def __init__(self):
        self.image = picture()
        self.frozen = False
        self.shots = self.streams = self.viewers = 0
        self.schemes_seen = set()

    @asynccontextmanager
    async def serving(self):
        app = web.Application()
        for name in ("shot", "stream", "basic", "digest"):
            app.router.add_get(f"/{name}", getattr(self, f"_{name}"))
        runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()

    async def _shot(self, request):
        self.shots += 1
        return web.Response(body=self.image, content_type="image/jpeg")

    async def _stream(self, request):
        """As cheap cameras do it: a boundary that does not match its header, and no lengths."""
        response = web.StreamResponse(
            headers={"Content-Type": "multipart/x-mixed-replace; boundary=--frame"}
        )
        await response.prepare(request)
        self.streams += 1
        self.viewers += 1
        try:
            while True:
                if not self.frozen:
                    await response.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + self.image
                    )
                await asyncio.sleep(0.05)
        finally:
            self.viewers -= 1

    async def _basic(self, request):
        wanted = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if request.headers.get("Authorization") == wanted:
            return await self._shot(request)
        return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="cam"'})

    async def _digest(self, request):
        scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
        self.schemes_seen.add(scheme)
        given = parse_keqv_list(parse_http_list(rest)) if scheme == "Digest" else {}
        wanted = _md5(_md5(USER, "cam", PASSWORD), "n0nce", _md5("GET", request.path))
        if given.get("response") == wanted:
            return await self._shot(request)
        challenge = 'Digest realm="cam", nonce="n0nce"'
        return web.Response(status=401, headers={"WWW-Authenticate": challenge})


@asynccontextmanager
async def replying(*pieces, closes=True, tls=None):
    """A server that sends these very bytes to every request. Gives its address and the requests."""
    requests = []

    async def reply(reader, writer):
        with (
            suppress(asyncio.IncompleteReadError, asyncio.CancelledError, OSError),
            closing(writer),
        ):
            requests.append(await reader.readuntil(b"\r\n\r\n"))
            for piece in pieces:
                writer.write(piece)
                await asyncio.sleep(0.01)
            if not closes:
                await reader.read()

    async with await asyncio.start_server(reply, "127.0.0.1", 0, ssl=tls) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", requests


def _md5(*words):
    return hashlib.md5(":".join(words).encode()).hexdigest()


SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
    "a=control:track\r\n"
)


class RtspCamera(asyncio.DatagramProtocol):
    """Live H.264 of the grey `level`, encoded by ffmpeg and sent as RTP inside the connection."""

    def __init__(self):
        self.level = 40
        self._viewers = set()

    @asynccontextmanager
    async def serving(self):
        relay, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: self, local_addr=("127.0.0.1", 0)
        )
        port = relay.get_extra_info("sockname")[1]
        encoder = await asyncio.create_subprocess_exec(
            *("ffmpeg", "-v", "quiet", "-probesize", "32", "-f", "rawvideo", "-pix_fmt", "gray"),
            *("-s", "160x120", "-r", "20", "-i", "-", "-pix_fmt", "yuv420p", "-c:v", "libx264"),
            *("-preset", "ultrafast", "-tune", "zerolatency", "-g", "5", "-f", "rtp"),
            f"rtp://127.0.0.1:{port}?rtcpport={port}",
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
        )
        filming = asyncio.create_task(self._buffer(encoder.stdin))
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            server.close()
            for viewer in self._viewers:
                viewer.close()
            filming.cancel()
            encoder.kill()
            await encoder.wait()
            relay.close()

    def datagram_received(self, data, addr):
        if data[1] & 0x7F == 96:
            for viewer in self._viewers:
                viewer.write(struct.pack(">cBH", b"$", 0, len(data)) + data)

    async def _buffer(self, encoder):
        while True:
            encoder.write(bytes([self.level]) * 160 * 120)
            await encoder.drain()
            await asyncio.sleep(0.05)

    async def _converse(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                first = await reader.readexactly(1)
                if first == b"$":  # the viewer's own reports
                    _, size = struct.unpack(">BH", await reader.readexactly(3))
                    await reader.readexactly(size)
                    continue
                request = (first + await reader.readuntil(b"\r\n\r\n")).decode()
                writer.write(self._answer(request).encode())
                if request.startswith("PLAY"):
                    self._viewers.add(writer)
        self._viewers.discard(writer)
        writer.close()

    def _answer(self, request):
        method, url, _ = request.split(maxsplit=2)
        status, headers, body = "200 OK", "Session: 1\r\n", ""
        if "/live" not in url:
            status = "404 Not Found"
        elif method == "DESCRIBE":
            headers, body = "Content-Type: application/sdp\r\n", SDP
        elif method == "SETUP" and "RTP/AVP/TCP" in request:
            headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        elif method == "SETUP":
            status = "461 Unsupported Transport"
        sequence = re.search(r"CSeq: (\d+)", request)[1]
        return (
            f"RTSP/1.0 {status}\r\nCSeq: {sequence}\r\n{headers}"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )

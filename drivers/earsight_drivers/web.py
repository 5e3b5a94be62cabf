"""A camera behind a URL, which gives either one picture a request or an MJPEG stream.

Cameras send bad HTTP, so `LenientConnector` tidies each reply's head first. aiohttp refuses a whole
reply for one malformed header, and drops a body that is shorter than its Content-Length.
`http.client` would lose every header after the malformed one.
"""

import asyncio
import hashlib
import os
import re
import ssl
from base64 import b64encode
from typing import Any
from urllib.parse import unquote

import aiohttp
from aiohttp.connector import Connection

from earsight_drivers.feed import STALL_S, Feed, parse_url
from earsight_drivers.mjpeg import JPEG_START, FrameTooLarge, JpegSplitter
from earsight_drivers.pictures import JPEG_END, MAX_BYTES, require_picture
from earsight_drivers.types import BadDevice, DeviceError, Frame

FIX = "Check that it is on, and that its URL shows a picture in a browser."
ESCAPE_FIX = "Check its URL. In a password, write / as %2F and ? as %3F."
TIMEOUT = aiohttp.ClientTimeout(connect=STALL_S, sock_read=STALL_S)
HEADERS = {"Cache-Control": "no-cache", "Accept-Encoding": "identity"}

CLAIMED_LENGTH = "Claimed-Length"
"""Stands for Content-Length, so that the reader decides where a body ends."""
MAX_HEAD_BYTES = 65_536

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_NEEDED = re.compile(
    rb"(?im)^(content-(?:type|length|encoding)|transfer-encoding|location|set-cookie"
    rb"|www-authenticate)[ \t]*:([^\0\r\n]*(?:\r?\n[ \t][^\0\r\n]*)*)"
)


class HttpCamera(Feed):
    scheme = "http"

    def __init__(self, rest_of_url: str) -> None:
        super().__init__()
        url, self._name = parse_url(f"{self.scheme}:{rest_of_url}")
        self._url = url._replace(netloc=url.netloc.rpartition("@")[2], fragment="").geturl()
        self._trust = _pinned(url.fragment) or True
        self._login = (unquote(url.username or ""), unquote(url.password or ""))
        if ":" in self._login[0]:
            raise BadDevice("HTTP allows no colon in the camera's user name")
        self._wants_basic = False

    async def capture(self) -> Frame:
        frame = await super().capture()
        await asyncio.to_thread(require_picture, frame.data, self._name)
        return frame

    async def drain(self) -> None:
        try:
            async with aiohttp.ClientSession(
                connector=LenientConnector(self._trust), timeout=TIMEOUT, headers=HEADERS
            ) as session:
                await self._read(await self._get(session))
        except aiohttp.ClientConnectorCertificateError as error:
            fix = await _how_to_trust(error.host, error.port)
            raise self._fault("its certificate is not trusted", fix) from None
        except aiohttp.ServerFingerprintMismatch as error:
            fix = f"If you changed it, end its URL with #sha256={error.got.hex()}"
            raise self._fault("its certificate is not the one in its URL", fix) from None
        except aiohttp.ClientConnectorDNSError:
            raise self._fault("its host name is not known", ESCAPE_FIX) from None
        except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
            raise self._fault(_cause(error)) from None

    async def _get(self, session: aiohttp.ClientSession) -> aiohttp.ClientResponse:
        """Try digest first, so that the password goes in the clear only if it must."""
        if not any(self._login):
            return await session.get(self._url)
        if not self._wants_basic:
            digest = aiohttp.DigestAuthMiddleware(*self._login)
            response = await session.get(self._url, middlewares=[digest])
            challenge = response.headers.get("WWW-Authenticate", "").lower()
            if response.status != 401 or challenge.startswith("digest"):
                return response
            response.close()
            self._wants_basic = True
        secret = b64encode(":".join(self._login).encode()).decode()
        return await session.get(self._url, headers={"Authorization": f"Basic {secret}"})

    async def _read(self, response: aiohttp.ClientResponse) -> None:
        if response.status == 401:
            fix = "Put the right login in its URL, as in http://USER:PASSWORD@HOST/."
            raise self._fault("it answered with status 401", fix)
        if response.status != 200:
            raise self._fault(f"it answered with status {response.status}")
        start = b""
        while len(start) < len(JPEG_START) and (chunk := await response.content.readany()):
            start = (start + chunk).lstrip()
        try:
            if _is_stream(response, start):
                await self._drain_stream(response, start)
            elif response.content_type.startswith("video/") and not start.startswith(JPEG_START):
                raise self._fault("it sends video that is not MJPEG", "Use its RTSP address.")
            else:
                self.offer(await _snapshot(response, start))
        except FrameTooLarge as error:
            raise self._fault(str(error)) from None

    async def _drain_stream(self, response: aiohttp.ClientResponse, chunk: bytes) -> None:
        splitter = JpegSplitter()
        while chunk:
            if jpegs := splitter.feed(chunk):
                self.offer(jpegs[-1])
            chunk = await response.content.readany()
        raise self._fault("its stream ended")

    def _fault(self, reason: str, fix: str = FIX) -> DeviceError:
        return DeviceError(f"There is no picture from {self._name}: {reason}.", fix)


class HttpsCamera(HttpCamera):
    scheme = "https"


def tidied(head: bytes) -> bytes:
    """The status line, and the headers that a client needs."""
    lines = [head.partition(b"\n")[0].rstrip()]
    for name, value in dict.fromkeys(_NEEDED.findall(head)):
        name = CLAIMED_LENGTH.encode() if name.lower() == b"content-length" else name
        lines.append(b"%s: %s" % (name, b" ".join(value.split())))
    return b"\r\n".join([*lines, b"", b""])


class LenientConnector(aiohttp.TCPConnector):
    def __init__(self, ssl: bool | aiohttp.Fingerprint) -> None:
        super().__init__(ssl=ssl, force_close=True)  # a body without a length ends at the close

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        if connection.transport and connection.protocol is not None:
            connection.transport.set_protocol(
                _HeadFilter(connection.transport, connection.protocol)
            )
        return connection


class _HeadFilter(asyncio.Protocol):
    """Holds a reply back until its head is whole, and then leaves the connection to aiohttp."""

    def __init__(self, transport: asyncio.Transport, reader: asyncio.Protocol) -> None:
        self._transport = transport
        self._reader = reader
        self._received = b""

    def data_received(self, data: bytes) -> None:
        received = self._received = (self._received + data).lstrip()
        if not b"HTTP/".startswith(received[:5]):
            self._hand_over(received)
        elif end := _END_OF_HEAD.search(received):
            self._hand_over(tidied(received[: end.start()]) + received[end.end() :])
        elif len(received) > MAX_HEAD_BYTES:
            self._hand_over(received)

    def connection_lost(self, exc: Exception | None) -> None:
        self._reader.connection_lost(exc)

    def _hand_over(self, data: bytes) -> None:
        self._transport.set_protocol(self._reader)
        self._reader.data_received(data)


def _is_stream(response: aiohttp.ClientResponse, start: bytes) -> bool:
    """ffmpeg names no type, whether it sends JPEGs between boundaries or back to back."""
    kind = response.content_type
    if "multipart" in kind or "motion" in kind or start.startswith(b"--"):
        return True
    is_one_picture = kind.startswith("image/") or CLAIMED_LENGTH in response.headers
    return start.startswith(JPEG_START) and not is_one_picture


async def _snapshot(response: aiohttp.ClientResponse, chunk: bytes) -> bytes:
    """A JPEG ends at its own marker, whatever length was claimed for it."""
    claimed = re.match(r"\d{1,12}", response.headers.get(CLAIMED_LENGTH, ""))
    splitter = JpegSplitter() if chunk.startswith(JPEG_START) else None
    data = bytearray()
    while chunk:
        data += chunk
        if splitter and (jpegs := splitter.feed(chunk)) and data.startswith(jpegs[0]):
            return jpegs[0]
        may_be_whole = not splitter or data.endswith(JPEG_END)
        if len(data) > MAX_BYTES or (may_be_whole and claimed and len(data) == int(claimed[0])):
            break
        chunk = await response.content.readany()
    return bytes(data)


def _cause(error: Exception) -> str:
    """Never the library's own message, which repeats the URL."""
    match error:
        case aiohttp.ConnectionTimeoutError():
            return f"it cannot be reached within {STALL_S} seconds"
        case TimeoutError():
            return f"it sent nothing for {STALL_S} seconds"
        case aiohttp.ClientSSLError():
            return "it speaks no TLS that is still safe, so try http://"
        case aiohttp.ClientConnectorError():
            return f"it cannot be reached ({os.strerror(error.errno or 0).lower()})"
        case aiohttp.TooManyRedirects() | aiohttp.RedirectClientError():
            return "it redirects to nowhere"
        case aiohttp.InvalidURL() | UnicodeError():  # the second is for a host such as a..b
            return "its URL is malformed"
        case aiohttp.ClientResponseError():
            return "its reply is not HTTP"
        case _:
            return "it broke off its reply"


def _pinned(fragment: str) -> aiohttp.Fingerprint | None:
    if not fragment.lower().startswith("sha256="):
        return None
    try:
        return aiohttp.Fingerprint(bytes.fromhex(fragment.partition("=")[2].replace(":", "")))
    except ValueError:
        raise BadDevice("#sha256= in the camera's URL needs 64 hexadecimal digits") from None


async def _how_to_trust(host: str, port: int | None) -> str:
    """Fetches the certificate unchecked. Nothing is sent over that connection."""
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    try:
        async with asyncio.timeout(STALL_S):
            _, writer = await asyncio.open_connection(host, port, ssl=unchecked)
    except OSError:
        return "If it is your camera, end its URL with #sha256= and its certificate's fingerprint."
    certificate = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
    writer.transport.abort()
    fingerprint = hashlib.sha256(certificate).hexdigest()
    return f"If it is your camera, end its URL with #sha256={fingerprint}"

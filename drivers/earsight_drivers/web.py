"""A camera behind a URL, which gives either one picture a request or an MJPEG stream."""

import asyncio
from base64 import b64encode
from urllib.parse import unquote

import aiohttp

from earsight_drivers.feed import STALL_S, Feed, parse_url
from earsight_drivers.mjpeg import JpegSplitter
from earsight_drivers.pictures import MAX_BYTES, require_picture
from earsight_drivers.types import DeviceError, Frame

FIX = "Check that it is on, and that its URL shows a picture in a browser."
TIMEOUT = aiohttp.ClientTimeout(connect=STALL_S, sock_read=STALL_S)
HEADERS = {"Cache-Control": "no-cache", "Accept-Encoding": "identity"}


class HttpCamera(Feed):
    scheme = "http"

    def __init__(self, rest_of_url: str) -> None:
        super().__init__()
        url, self._name = parse_url(f"{self.scheme}:{rest_of_url}")
        self._url = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
        self._login = (unquote(url.username or ""), unquote(url.password or ""))
        self._wants_basic = False

    async def capture(self) -> Frame:
        frame = await super().capture()
        await asyncio.to_thread(require_picture, frame.data, self._name)
        return frame

    async def drain(self) -> None:
        try:
            async with aiohttp.ClientSession(timeout=TIMEOUT, headers=HEADERS) as session:
                response = await self._get(session)
                if response.status != 200:
                    raise self._fault(f"it answered with status {response.status}")
                if "multipart" in response.content_type or "motion" in response.content_type:
                    await self._drain_stream(response)
                else:
                    await self._take_snapshot(response)
        except TimeoutError:
            raise self._fault(f"it sent nothing for {STALL_S} seconds") from None
        # The library's own messages repeat the URL.
        except aiohttp.ClientSSLError:
            raise self._fault("its certificate is not trusted") from None
        except (aiohttp.ClientError, ValueError):
            raise self._fault("it cannot be reached, or it broke off") from None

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

    async def _drain_stream(self, response: aiohttp.ClientResponse) -> None:
        splitter = JpegSplitter()
        async for chunk in response.content.iter_any():
            if jpegs := splitter.feed(chunk):
                self.offer(jpegs[-1])
        raise self._fault("its stream ended")

    async def _take_snapshot(self, response: aiohttp.ClientResponse) -> None:
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > MAX_BYTES:
                break
        self.offer(bytes(data))

    def _fault(self, reason: str) -> DeviceError:
        return DeviceError(f"There is no picture from {self._name}: {reason}.", FIX)


class HttpsCamera(HttpCamera):
    scheme = "https"

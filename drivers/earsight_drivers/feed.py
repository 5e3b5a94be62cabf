"""A camera that streams: opened when a frame is wanted, drained, and closed when none is."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from earsight_drivers.types import BadDevice, Frame, Parts

REST_AFTER_S = 5
STALL_S = 5


class Feed(ABC):
    """Each capture takes the next frame to arrive, so none is ever old or given twice."""

    delay_s = 0.0

    def __init__(self) -> None:
        self._draining: asyncio.Task[None] | None = None
        self._next: asyncio.Future[Frame] | None = None
        self._rest_timer: asyncio.TimerHandle | None = None

    @abstractmethod
    async def drain(self) -> None:
        """Open the stream and `offer` its frames, until cancelled or `DeviceError`.

        It may also return once it has offered one.
        """

    @property
    def wanted(self) -> bool:
        """A frame would be taken now. Any thread may ask, to spare itself the encoding."""
        return self._next is not None

    def offer(self, data: bytes) -> None:
        if self._next and not self._next.done():
            self._next.set_result(Frame(data, asyncio.get_running_loop().time()))

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        try:
            yield Parts(camera=self)
        finally:
            self._rest()
            await self._closed()

    async def capture(self) -> Frame:
        loop = asyncio.get_running_loop()
        if self._rest_timer:
            self._rest_timer.cancel()
        if not self._draining or self._draining.done() or self._draining.cancelling():
            await self._closed()  # many cameras serve one viewer at a time
            self._draining = asyncio.create_task(self.drain())
        frame: asyncio.Future[Frame] = loop.create_future()
        self._next = frame
        try:
            either: list[asyncio.Future[Any]] = [frame, self._draining]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._next = None
            self._rest_timer = loop.call_later(REST_AFTER_S if frame.done() else 0, self._rest)
        if not frame.done():
            self._draining.result()
        return frame.result()

    def _rest(self) -> None:
        if self._draining and not self._draining.cancelling():
            self._draining.cancel()

    async def _closed(self) -> None:
        """A fault that nobody waited for is dropped: if it lasts, the next capture meets it."""
        if self._draining:
            await asyncio.gather(self._draining, return_exceptions=True)


def parse_url(url: str) -> tuple[SplitResult, str]:
    """The URL, and a name for it that is safe to show: a path or a query may hold a secret."""
    scheme, _, rest = url.partition("://")
    # A password may hold characters that would end the host. If the URL makes no sense as it
    # stands, the login reaches to an `@`.
    for end in (0, *(sign.start() for sign in re.finditer("@", rest))):
        if parts := _with_a_host(f"{scheme}://{quote(rest[:end], safe=':%')}{rest[end:]}"):
            break
    else:
        raise BadDevice("the camera's URL needs a host and a valid port, as in http://HOST:8080/")
    host = parts.hostname or ""
    if "@" in parts.path + parts.query and not re.search("[.:]", host):
        return parts, "the camera"  # `user:123/456@host` has the host `user` and the port 123
    return parts, f"the camera at {host}{f':{parts.port}' if parts.port else ''}"


def _with_a_host(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return None
    cut_in_login = "@" in parts.fragment or (parts.netloc.endswith(":") and "@" in url)
    return parts if parts.hostname and not cut_in_login else None

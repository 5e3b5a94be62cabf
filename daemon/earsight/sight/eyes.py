"""Pulls frames while somebody attends, at most one a second, and hands out the right one."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from earsight.clock import now
from earsight.config.devices import CameraSettings
from earsight.ports import FrameSource, NoPicture, View
from earsight.sight.darkroom import Darkroom
from earsight_drivers.types import Frame

log = logging.getLogger(__name__)

PULL_GAP_S = 1.0
ABOUT_S = 1.0
"""A frame this close to a moment shows what was seen then."""
SLOW_CAMERA_S = 2.0
"""A slow camera cannot be that punctual, so up to this much of its delay is forgiven."""
KEEP_S = 8
LATEST_S = 15
"""A view goes early in a question, and a tool call comes after its end."""
MAX_PULLS = 3
"""One pull may be under way, and one may give a frame at hand; the third must be new."""


class Eyes:
    """`ports.Sight`."""

    def __init__(self, frames: FrameSource, settings: CameraSettings) -> None:
        self._source = frames
        self._only_on_request = settings.send == "request"
        self._darkroom = Darkroom(settings.size)
        self._recent: deque[Frame] = deque(maxlen=KEEP_S)
        self._latest: tuple[float, View] | None = None
        self._attending = False
        self._waiters: list[asyncio.Future[None]] = []
        self._stirred = asyncio.Event()
        self._failure = ""
        """Why the last pull failed, until the next one is due."""

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            while not (self._attending or self._waiters):
                await self._rest()
            next_pull_at = loop.time() + PULL_GAP_S
            try:
                self._recent.append(await self._source.capture())
            except NoPicture as reason:
                self._failure = str(reason)
            for waiter in self._waiters:
                if not waiter.done():
                    waiter.set_result(None)
            await asyncio.sleep(max(0, next_pull_at - loop.time()))
            self._failure = ""

    def attend(self, attending: bool) -> None:
        self._attending = attending and not self._only_on_request
        self._stirred.set()

    async def view_at(self, moment: float) -> View:
        self._latest = None
        earliest = moment - ABOUT_S - min(self._source.delay_s, SLOW_CAMERA_S)
        if self._only_on_request and not self._since(earliest):
            raise NoPicture("The camera is used only when you look.")
        frames = await self._wait_for(earliest)
        about = [frame for frame in frames if frame.captured_at <= moment + ABOUT_S]
        return await self._develop(about or frames[-1:])

    async def look(self) -> View:
        frames = await self._wait_for(now())
        return await self._develop(frames[:1])

    async def latest(self) -> View:
        if self._latest and now() < self._latest[0] + LATEST_S:
            return self._latest[1]
        return await self.look()

    async def still(self) -> bytes:
        frames = await self._wait_for(now())
        with _unless_damaged():
            return await asyncio.to_thread(self._darkroom.enlarge, frames[0].data)

    async def fit(self, image: bytes) -> View:
        return await self._print([image])

    async def _rest(self) -> None:
        """Wait to be stirred. Meanwhile, forget what has grown too old to be asked for."""
        self._stirred.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(KEEP_S if self._recent else None):
                await self._stirred.wait()
        if not self._stirred.is_set():
            self._recent.clear()

    def _since(self, earliest: float) -> list[Frame]:
        earliest = max(earliest, now() - KEEP_S - self._source.delay_s)
        return [frame for frame in self._recent if frame.captured_at >= earliest]

    async def _wait_for(self, earliest: float) -> list[Frame]:
        pulls = 0
        while not (frames := self._since(earliest)):
            if self._failure or pulls == MAX_PULLS:
                raise NoPicture(self._failure or "The camera gives only old pictures.")
            waiter: asyncio.Future[None] = asyncio.Future()
            self._waiters.append(waiter)
            self._stirred.set()
            try:
                await waiter
            finally:
                self._waiters.remove(waiter)
            pulls += 1
        return frames

    async def _develop(self, frames: Sequence[Frame]) -> View:
        with _unless_damaged():
            return await self._print([frame.data for frame in frames])

    async def _print(self, images: Sequence[bytes]) -> View:
        view = await asyncio.to_thread(self._darkroom.develop, images)
        self._latest = now(), view
        return view


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        log.warning("A frame was of no use: %s", error)
        raise NoPicture("The camera's picture was damaged.") from error

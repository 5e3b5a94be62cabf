"""Pulls frames while they are wanted, at most one a second, and hands out the right one."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from typing import TypeVar

from earsight.clock import now
from earsight.config.settings import CameraSettings
from earsight.devices.camera import CameraProxy
from earsight.events import Event, Forgotten, SettingsChanged
from earsight.i18n import msg
from earsight.types import NoPicture, View
from earsight.vision.encoding import fitted
from earsight.vision.quality import same_view, sharpest
from earsight.worker.process import Worker
from earsight_drivers.pictures import NotAPicture, decoded_pixels
from earsight_drivers.types import Frame

log = logging.getLogger(__name__)

T = TypeVar("T")
FitImage = Callable[[bytes], Awaitable[View]]

PULL_GAP_S = 1.0
ABOUT_S = 1.0
"""A frame this close to a moment shows what was seen then."""
SLOW_CAMERA_S = 2.0
"""A slow camera cannot be that punctual, so up to this much of its delay is forgiven."""
CURRENT_S = 8
"""An older frame is only for looking back."""
NEAR_S = 3
"""Nobody knows more exactly how long ago they saw something."""
STILL_SIZE = 3072
JPEG_LONGEST_SIDE = 65_500
LIGHT_PIXELS = 2_500_000
"""So many can be decoded beside the worker's models."""
MAX_PULLS = 3
"""One pull may be under way, and one may give a frame at hand; the third must be new."""

LOOK_BACK_S = 30
MOST_BYTES = 16 * 2**20
"""Thirty full-size photos would take most of a small Pi's spare memory."""


class FrameSelector:
    def __init__(self, frames: CameraProxy, settings: CameraSettings, worker: Worker) -> None:
        self._worker = worker
        self._source = frames
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, "frames")  # two photos at once would fill a small Pi
        self._buffer = FrameBuffer()
        self._private = False
        self._active = False
        self._subscribers = 0
        self._waiters: list[asyncio.Future[None]] = []
        self._changed = asyncio.Event()
        self._failure = ""
        """Why the last pull failed, until the next one is due."""

    async def run(self) -> None:
        while True:
            # Two huge frames do not fit in memory, so those are pulled only when one is awaited.
            while not (self._waiters or (self._watching and not self._buffer.is_overfull)):
                await self._idle()
            if self._buffer.is_overfull:
                self._buffer.expire(inf)
            next_pull_at = now() + PULL_GAP_S
            try:
                buffer = self._buffer  # a frame that was under way is lost with the buffer
                buffer.add(await self._source.capture(), CURRENT_S + self._source.delay_s)
            except NoPicture as reason:
                self._failure = str(reason)
            self._buffer.expire(now())
            for waiter in self._waiters:
                if not waiter.done():
                    waiter.set_result(None)
            await asyncio.sleep(max(0, next_pull_at - now()))
            self._failure = ""

    def set_active(self, active: bool) -> None:
        """A conversation began or ended. A camera that rests shoots only during one."""
        self._active = active
        self._changed.set()

    @contextmanager
    def subscribe(self) -> Iterator[None]:
        """Keep the camera running meanwhile, except during privacy. `view_at` gives its frames."""
        self._subscribers += 1
        self._changed.set()
        try:
            yield
        finally:
            self._subscribers -= 1

    def set_private(self, private: bool) -> None:
        self._private = private
        self._forget()

    def on_event(self, event: Event) -> None:
        if isinstance(event, Forgotten):
            self._forget()
        elif isinstance(event, SettingsChanged):
            self._changed.set()

    async def view_at(self, moment: float, *, since: float = inf) -> View:
        """The sharpest frame from about `moment`; if there is none yet, the next to come.

        If it is blurred, a sharp one of that scene serves, be it later or from as early as `since`.
        """
        earliest = moment - ABOUT_S - min(self._source.delay_s, SLOW_CAMERA_S)
        if self._settings.send == "request" and not (self._subscribers or self._since(earliest)):
            raise NoPicture(msg("The camera is used only when you look."))
        frames = await self._wait_for(earliest)
        about = _by_nearness([f for f in frames if f.captured_at <= moment + ABOUT_S], moment)
        about = about or [frames[-1].data]
        spares = _by_nearness(self._since(min(since, earliest)), moment)
        return await self._choose(about, [each for each in spares if each not in about])

    async def look(self) -> View:
        """The first frame that is captured from now on."""
        frames = await self._wait_for(now())
        return await self._choose([frames[0].data])

    async def look_back(self, seconds: float) -> tuple[View, float]:
        """A frame from about so long ago, and its true age."""
        moment, near_s = now() - seconds, NEAR_S + self._source.delay_s
        frames = self._buffer.since(now() - LOOK_BACK_S)
        if not frames:
            raise NoPicture(msg("The camera was not running then."))
        frame = min(frames, key=lambda each: abs(each.captured_at - moment))
        if abs(frame.captured_at - moment) > near_s:
            age_s = now() - frame.captured_at
            raise NoPicture(
                msg("There is no picture from then. The nearest is {age_s:.0f} s old.", age_s=age_s)
            )
        view = await self._choose(_by_nearness(frames, frame.captured_at, ABOUT_S))
        return view, now() - frame.captured_at

    async def still(self) -> bytes:
        """As `look`, but a JPEG with all the detail that small print needs."""
        frames = await self._wait_for(now())
        with _unless_unusable():
            image = frames[0].data
            return await self._decoding(partial(fitted, image), [image], STILL_SIZE)

    async def unchanged(self, first: View, second: View) -> bool:
        """Whether the two show the same. In doubt, they do not."""
        return first == second or await asyncio.get_running_loop().run_in_executor(
            self._thread, same_view, first.jpeg, second.jpeg
        )

    async def photo(self) -> bytes:
        """As `look`, but a JPEG of the camera's full size."""
        image = (await self._wait_for(now()))[0].data
        with _unless_unusable():
            if not image.startswith(b"\xff\xd8"):
                return await self._decoding(partial(fitted, image), [image], JPEG_LONGEST_SIDE)
            await self.fit(image)  # only to find any damage
            return image

    async def fit(self, image: bytes) -> View:
        """Make an image in any common format ready to send, or raise `ValueError`."""
        return View(await self._decoding(partial(fitted, image), [image], self._settings.size))

    @property
    def _watching(self) -> bool:
        asked = self._active and self._settings.send != "request"
        return (asked or self._settings.always or self._subscribers > 0) and not self._private

    def _forget(self) -> None:
        self._buffer = FrameBuffer()
        self._changed.set()

    async def _idle(self) -> None:
        """Wait for a change. Meanwhile, forget what has grown too old to be asked for."""
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._buffer.expires_at):
                await self._changed.wait()
        self._buffer.expire(now())

    def _since(self, earliest: float) -> list[Frame]:
        return self._buffer.since(max(earliest, now() - CURRENT_S - self._source.delay_s))

    async def _wait_for(self, earliest: float) -> list[Frame]:
        pulls = 0
        while not (frames := self._since(earliest)):
            if self._private:
                raise NoPicture(msg("The camera is off, for privacy."))
            if self._failure or pulls == MAX_PULLS:
                raise NoPicture(self._failure or msg("The camera gives only old pictures."))
            waiter: asyncio.Future[None] = asyncio.Future()
            self._waiters.append(waiter)
            self._changed.set()
            try:
                await waiter
            finally:
                self._waiters.remove(waiter)
            pulls += 1
        return frames

    async def _choose(self, images: Sequence[bytes], spares: Sequence[bytes] = ()) -> View:
        def view(size: int) -> View:
            best = sharpest(images, spares)
            return View(fitted(best.image, size), best.blurred)

        with _unless_unusable():
            return await self._decoding(view, [*images, *spares], self._settings.size)

    async def _decoding(self, work: Callable[[int], T], images: Sequence[bytes], size: int) -> T:
        """Do work on these images in a thread. For a large one, the worker makes room."""
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._thread)
        if await in_thread(lambda: any(decoded_pixels(i, size) > LIGHT_PIXELS for i in images)):
            return await self._worker.run_exclusively(partial(work, size))
        return await in_thread(work, size)


class FrameBuffer:
    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._keep_s: float = LOOK_BACK_S

    @property
    def expires_at(self) -> float | None:
        """When the oldest frame must go."""
        return self._frames[0].captured_at + self._keep_s if self._frames else None

    @property
    def is_overfull(self) -> bool:
        """Its one frame is over the limit by itself."""
        return bool(self._frames) and len(self._frames[-1].data) > MOST_BYTES

    def add(self, frame: Frame, current_s: float) -> None:
        """Over the limit it thins the frames out, so that they still reach as far back."""
        self._keep_s = max(LOOK_BACK_S, current_s)  # a slow camera's photo is old when it comes
        frames = self._frames
        frames.append(frame)
        while len(frames) > 1 and sum(len(each.data) for each in frames) > MOST_BYTES:
            gaps = [
                (frames[i + 1].captured_at - frames[i - 1].captured_at, i)
                for i in range(1, len(frames) - 1)
            ]
            del frames[min(gaps)[1] if gaps else 0]

    def expire(self, now: float) -> None:
        while (expires_at := self.expires_at) is not None and expires_at <= now:
            self._frames.popleft()

    def since(self, earliest: float) -> list[Frame]:
        return [frame for frame in self._frames if frame.captured_at >= earliest]


def _by_nearness(frames: Sequence[Frame], moment: float, within_s: float = inf) -> list[bytes]:
    distances = [(abs(frame.captured_at - moment), frame.data) for frame in frames]
    return [image for distance, image in sorted(distances) if distance <= within_s]


@contextmanager
def _unless_unusable() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        log.warning("A frame was of no use: %s", error)
        why = msg("it is damaged") if isinstance(error, NotAPicture) else error
        raise NoPicture(msg("The camera's picture cannot be used: {why}.", why=why)) from error

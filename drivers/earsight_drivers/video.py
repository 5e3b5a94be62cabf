"""What OpenCV reads: webcams, RTSP streams and video files."""

import asyncio
import threading
from abc import abstractmethod
from functools import partial
from pathlib import Path

import cv2
from cv2.typing import MatLike

from earsight_drivers.feed import STALL_S, Feed, parse_url
from earsight_drivers.kinds import DEFAULT_WEBCAM
from earsight_drivers.pictures import MAX_PIXELS
from earsight_drivers.threads import call_from_thread, own_thread, silence_c_libraries
from earsight_drivers.types import BadDevice, DeviceError

WEBCAMS = Path("/sys/class/video4linux")
WEBCAM_SIZE = (1280, 720)
WARM_UP_S = 0.4
"""A webcam's first frames are badly exposed, and a stream's are the backlog from opening it."""
SEEK_BEYOND_S = 3
QUALITY = 85


class _Grabbed(Feed):
    """Grabs every frame, or OpenCV would serve old ones, but converts only those wanted."""

    fault: tuple[str, str]

    @abstractmethod
    def open(self) -> cv2.VideoCapture: ...

    async def drain(self) -> None:
        stop = threading.Event()
        work = partial(self._grab, asyncio.get_running_loop(), stop)
        async with own_thread(work, stop.set) as ended:
            raise await asyncio.shield(ended) or DeviceError(*self.fault)

    def _grab(self, loop: asyncio.AbstractEventLoop, stop: threading.Event) -> None:
        video = self.open()
        try:
            warm_at = None
            while not stop.is_set() and video.grab():
                warm_at = warm_at or loop.time() + WARM_UP_S
                if self.wanted and loop.time() >= warm_at and not stop.is_set():
                    whole, pixels = video.retrieve()
                    if whole:
                        call_from_thread(loop, partial(self.offer, _jpeg(pixels)))
        finally:
            video.release()


class Webcam(_Grabbed):
    """Named by its number, its path under /dev, or a part of its name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = f"/dev/video{name}" if name.isdecimal() else name or str(DEFAULT_WEBCAM)
        self.fault = (
            f"The webcam {self._name} gives no picture.",
            "Check that no other program is using it, and that you are in the group video.",
        )

    def open(self) -> cv2.VideoCapture:
        video = _open(str(self._find()), cv2.CAP_V4L2)
        # Compressed, USB 2 carries this size at full rate, and unwanted frames are not decoded.
        video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        video.set(cv2.CAP_PROP_FRAME_WIDTH, WEBCAM_SIZE[0])
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, WEBCAM_SIZE[1])
        return video

    def _find(self) -> Path:
        if self._name.startswith("/") and Path(self._name).exists():
            return Path(self._name)
        nodes = sorted(WEBCAMS.glob("video*"), key=lambda node: (len(node.name), node.name))
        names = {node.name: (node / "name").read_text().strip() for node in nodes}
        for node, name in names.items():
            if self._name.casefold() in name.casefold():
                return Path("/dev", node)
        present = ", ".join(dict.fromkeys(names.values())) or "none"
        raise DeviceError(
            f"The webcam {self._name} was not found.",
            f"Plug it in, or choose another with --camera. Present: {present}.",
        )


class RtspCamera(_Grabbed):
    def __init__(self, rest_of_url: str) -> None:
        super().__init__()
        url, name = parse_url(f"rtsp:{rest_of_url}")
        self._url = url.geturl()
        self.fault = (
            f"There is no picture from {name}.",
            "Check that it is on, and that its URL and password work in a video player.",
        )

    def open(self) -> cv2.VideoCapture:
        return _open(
            self._url,
            cv2.CAP_FFMPEG,
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, STALL_S * 1000),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, STALL_S * 1000),
            *(cv2.CAP_PROP_N_THREADS, 1),  # each further thread holds a frame back
        )


class VideoFile:
    """Gives the picture at each moment, going forward only. It blocks."""

    def __init__(self, path: Path) -> None:
        # Absolute, so that FFmpeg cannot take the start of its name for a protocol.
        self._video = _open(str(path.absolute()), cv2.CAP_FFMPEG, cv2.CAP_PROP_N_THREADS, 1)
        width = self._video.get(cv2.CAP_PROP_FRAME_WIDTH)
        if width * self._video.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise BadDevice(f"{path} is over {MAX_PIXELS // 1_000_000} megapixels")
        self._playing, self._pixels = self._video.read()
        if not self._playing:
            raise BadDevice(f"{path} is not a picture or a video, or is damaged")
        rate = self._video.get(cv2.CAP_PROP_FPS)
        self._length_s = self._video.get(cv2.CAP_PROP_FRAME_COUNT) / rate if rate > 0 else 0
        self._lock = threading.Lock()

    def picture_at(self, seconds: float) -> bytes:
        with self._lock:
            if self._playing:
                self._advance(seconds)
            return _jpeg(self._pixels)

    def _advance(self, seconds: float) -> None:
        shortly_before = min(seconds, self._length_s - 1)
        if shortly_before - self._position_s() > SEEK_BEYOND_S:
            self._video.set(cv2.CAP_PROP_POS_MSEC, shortly_before * 1000)
            self._step()
        while self._playing and self._position_s() < seconds:
            self._step()

    def _step(self) -> None:
        self._playing, pixels = self._video.read()
        if self._playing:
            self._pixels = pixels
        else:
            self._video.release()

    def _position_s(self) -> float:
        return self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000


def _open(source: str, backend: int, *options: int) -> cv2.VideoCapture:
    silence_c_libraries()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    return cv2.VideoCapture(source, backend, options)


def _jpeg(pixels: MatLike) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()

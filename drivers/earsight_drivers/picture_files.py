"""An image, a folder of images or a video as a camera. The last picture stays."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from earsight_drivers.pictures import MAX_BYTES, NotAPicture, decode, open_picture
from earsight_drivers.types import BadDevice, DeviceError, Frame, Parts, named_path, require_file

MAX_IMAGES = 100_000
SUFFIXES = re.compile(r"\.(jpe?g|jfif|png|gif|bmp|p[gp]m|webp|tiff?|avif|hei[cf])", re.IGNORECASE)


class FileCamera:
    delay_s = 0.0

    def __init__(self, path: str) -> None:
        self._picture_at = _load(named_path(path))
        self._began: float | None = None

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        yield Parts(camera=self)

    async def capture(self) -> Frame:
        now = asyncio.get_running_loop().time()
        if self._began is None:
            self._began = now
        try:
            return Frame(await asyncio.to_thread(self._picture_at, now - self._began), now)
        except BadDevice as error:
            raise DeviceError(
                f"The camera's file is gone or broken: {error}.", "Put it back."
            ) from None


def _load(path: Path) -> Callable[[float], bytes]:
    """A function from seconds since the start to the picture that shows then."""
    try:
        images = _images_in(path) if path.is_dir() else [path]
    except OSError as error:
        raise BadDevice(f"cannot read {path}: {error.strerror}") from None
    if images == [path] and not _is_image(path):
        from earsight_drivers.video import VideoFile

        return VideoFile(path).picture_at
    _read(images[0], thoroughly=True)
    return lambda seconds: _read(images[min(int(seconds), len(images) - 1)])


def _images_in(folder: Path) -> list[Path]:
    images = [
        path
        for path in folder.iterdir()
        if SUFFIXES.fullmatch(path.suffix) and not path.name.startswith(".")
    ]
    if not 0 < len(images) <= MAX_IMAGES:
        raise BadDevice(f"{folder} must hold from 1 to {MAX_IMAGES} images")
    # 2.jpg comes before 10.jpg.
    return sorted(images, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _is_image(path: Path) -> bool:
    require_file(path)
    if SUFFIXES.fullmatch(path.suffix):
        return True
    with path.open("rb") as file:
        start = file.read(1_000_000)
    try:
        open_picture(start)
    except ValueError as error:
        return not isinstance(error, NotAPicture)
    return True


def _read(path: Path, *, thoroughly: bool = False) -> bytes:
    """Read anew each time, since another program may keep the file current."""
    require_file(path)
    with path.open("rb") as file:
        data = file.read(min(path.stat().st_size, MAX_BYTES) + 1)
    try:
        picture = open_picture(data)
        if thoroughly:
            decode(picture, 64)
    except ValueError as error:
        raise BadDevice(f"{path}: {error}") from None
    return data

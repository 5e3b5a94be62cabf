"""Numbered packets, as both makes of glasses send them, and the photos that they add up to."""

import asyncio
from dataclasses import dataclass, field

from PIL import ExifTags, Image

from earsight_drivers.pictures import JPEG_END
from earsight_drivers.types import DeviceError

COUNTER_BYTES = 2
PHOTO_END = b"\xff\xff"
LARGEST_PHOTO = 500_000

SILENCE_S = 8
JPEG_START = b"\xff\xd8"
_EXIF_ORIENTATION = (1, 6, 3, 8)  # by quarter turns clockwise


class Counter:
    """A 16-bit count that wraps, and may start anywhere."""

    def __init__(self) -> None:
        self._last: int | None = None

    def missed_before(self, packet: bytes) -> int | None:
        """How many packets were lost just before this one. None if it is a repeat."""
        number = int.from_bytes(packet[:COUNTER_BYTES], "little")
        step = 1 if self._last is None else (number - self._last) % 0x10000
        self._last = number
        if step == 0:
            return None
        return step - 1 if step < 0x8000 else 0  # a step back is a new start


@dataclass(frozen=True)
class Upload:
    """A photo has ended. `data` is None if any of it was lost."""

    data: bytes | None = field(repr=False)


class PhotoChunks:
    """Chunks are numbered from 0. There is no length, no checksum and no second sending."""

    def __init__(self) -> None:
        self._data: bytearray | None = None
        self._next = 0

    def feed(self, packet: bytes) -> Upload | None:
        if packet == PHOTO_END:
            data, self._data = self._data, None
            return Upload(bytes(data) if data else None)
        index = int.from_bytes(packet[:COUNTER_BYTES], "little")
        if index == 0:
            self._data = bytearray()
        elif index != self._next or len(self._data or b"") > LARGEST_PHOTO:
            self._data = None
        if self._data is not None:
            self._data += packet[COUNTER_BYTES:]
        self._next = index + 1
        return None


class Uploads:
    """A slow photo may take as long as it needs, so long as its chunks keep coming."""

    def __init__(self) -> None:
        self._chunks = PhotoChunks()
        self._outcome: Upload | DeviceError | None = None
        self._activity = asyncio.Event()
        self.under_way = False

    def feed(self, packet: bytes) -> Upload | None:
        upload = self._chunks.feed(packet)
        self._note(upload)
        return upload

    def fail(self, error: DeviceError) -> None:
        self._note(error)

    def forget(self) -> None:
        """Drop a photo that nobody waited for."""
        self._outcome = None

    async def next(self) -> Upload:
        try:
            while self._outcome is None:
                self._activity.clear()
                async with asyncio.timeout(SILENCE_S):
                    await self._activity.wait()
        except TimeoutError:
            self.under_way = False
            raise DeviceError("The camera sends nothing.", "Restart the glasses.") from None
        outcome, self._outcome = self._outcome, None
        if isinstance(outcome, DeviceError):
            raise outcome
        return outcome

    def _note(self, outcome: Upload | DeviceError | None) -> None:
        self._outcome = outcome or self._outcome
        self.under_way = outcome is None
        self._activity.set()


def upright(jpeg: bytes, quarter_turns: int) -> bytes | None:
    """The photo, marked to be turned clockwise, which spares decoding it. None if it is cut."""
    if not jpeg.startswith(JPEG_START) or JPEG_END not in jpeg[-1024:]:  # sensors pad the end
        return None
    if not quarter_turns:
        return jpeg
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = _EXIF_ORIENTATION[quarter_turns]
    block = exif.tobytes()
    return JPEG_START + b"\xff\xe1" + (len(block) + 2).to_bytes(2, "big") + block + jpeg[2:]


def photos_damaged() -> DeviceError:
    return DeviceError("The camera's photos arrive damaged.", "Bring the glasses nearer.")

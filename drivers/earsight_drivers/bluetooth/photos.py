"""Photos on their way in, and what makes one fit to use."""

import asyncio

from PIL import ExifTags, Image

from earsight_drivers.bluetooth.packets import PhotoChunks, Upload
from earsight_drivers.pictures import JPEG_END
from earsight_drivers.types import DeviceError

SILENCE_S = 8
JPEG_START = b"\xff\xd8"
_EXIF_ORIENTATION = (1, 6, 3, 8)  # by quarter turns clockwise


class Uploads:
    """A slow photo may take as long as it needs, so long as its chunks keep coming."""

    def __init__(self) -> None:
        self._chunks = PhotoChunks()
        self._outcome: Upload | DeviceError | None = None
        self._stirred = asyncio.Event()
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
                self._stirred.clear()
                async with asyncio.timeout(SILENCE_S):
                    await self._stirred.wait()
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
        self._stirred.set()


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

"""What counts as a picture. Only its header is read here, so a bomb is refused unopened."""

import io
import warnings

from PIL import Image, UnidentifiedImageError

from earsight_drivers.png import without_damaged_extras
from earsight_drivers.types import DeviceError

MAX_BYTES = 40_000_000
MAX_PIXELS = 65_000_000
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF")
JPEG_END = b"\xff\xd9"

# Pillow warns of odd metadata, which is harmless, and of sizes that are refused below anyway.
warnings.filterwarnings("ignore", module=r"PIL\.")


class NotAPicture(ValueError):
    """It is in no known format, as opposed to too large or damaged."""


def open_picture(data: bytes) -> Image.Image:
    """The picture, not yet decoded, or `ValueError` with the reason."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"the picture is over {MAX_BYTES // 1_000_000} MB")
    data = without_damaged_extras(data)
    too_large = ValueError(f"the picture is over {MAX_PIXELS // 1_000_000} megapixels")
    try:
        picture = Image.open(io.BytesIO(data), formats=_formats_for(data))
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise NotAPicture("it is not a picture in a known format, such as JPEG or PNG") from None
    except Exception as error:  # each decoder has its own ways to fail
        raise ValueError("the picture is damaged") from error
    if picture.width * picture.height > MAX_PIXELS:
        raise too_large
    if picture.format == "JPEG" and data.rfind(JPEG_END) < 0:
        raise ValueError("the picture is cut short")
    return picture


def decode(picture: Image.Image, size: int) -> None:
    """Decode in place. A JPEG is decoded at as small a scale as still leaves `size` pixels."""
    scale = min(1, size / max(picture.size))
    try:
        picture.draft(None, (int(picture.width * scale) or 1, int(picture.height * scale) or 1))
        picture.load()
    except Exception as error:
        raise ValueError("the picture is damaged") from error


def require_picture(data: bytes, source: str) -> None:
    """Make it the camera's fault if what it sent is no picture."""
    try:
        open_picture(data)
    except ValueError as error:
        raise DeviceError(
            f"What {source} gave is of no use: {error}.", "Check that it gives a JPEG."
        ) from None


def _formats_for(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp":
        return FORMATS
    import pi_heif  # type: ignore[import-untyped]  # for HEIC, which phones save

    pi_heif.register_heif_opener()
    return (*FORMATS, "HEIF")

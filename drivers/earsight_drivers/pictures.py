"""What counts as a picture. Only its header is read here, so a bomb is refused unopened."""

import io
import struct
import warnings
import zlib

from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from earsight_drivers.types import DeviceError

MAX_BYTES = 30_000_000
MAX_PIXELS = 65_000_000
"""Of a baseline JPEG, which is decoded at a smaller scale. Other kinds have lower limits."""
LARGE_PIXELS = 17_000_000
"""A picture with more is halved at least, before anything makes a copy of it."""
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF")
JPEG_END = b"\xff\xd9"
_JPEG_SCAN = b"\xff\xda"
_JPEGS = ("JPEG", "MPO")  # a phone's JPEG with a gain map or a depth map opens as the second

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 1000


# Pillow warns of odd metadata, which is harmless, and of sizes that are refused below anyway.
warnings.filterwarnings("ignore", module=r"PIL\.")


class NotAPicture(ValueError):
    """It is in no known format, as opposed to too large or damaged."""


def open_picture(data: bytes) -> ImageFile:
    """The picture, not yet decoded, or `ValueError` with the reason."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"the picture is over {MAX_BYTES // 1_000_000} MB")
    data = without_damaged_extras(data)
    try:
        picture = Image.open(io.BytesIO(data), formats=_formats_for(data))
    except Image.DecompressionBombError:
        raise ValueError(f"the picture is over {MAX_PIXELS // 1_000_000} megapixels") from None
    except UnidentifiedImageError:
        raise NotAPicture("it is not a picture in a known format, such as JPEG or PNG") from None
    except Exception as error:
        raise _undecodable(error) from error
    if picture.width * picture.height > (limit := _pixel_limit(picture, data)):
        raise ValueError(
            f"the picture is over {limit // 1_000_000} megapixels, "
            f"the limit for this kind of {picture.format}"
        )
    if picture.format == "JPEG" and data.rfind(JPEG_END) < 0:
        raise ValueError("the picture is cut short")
    return picture


def decode(picture: ImageFile, size: int) -> Image.Image:
    """The pixels, at as small a scale as the decoder has that still leaves `size` of them."""
    scale = _scale(picture, size)
    try:
        if picture.format == "HEIF":
            return _reduced_heif(picture, int(1 / scale))
        picture.draft(None, (int(picture.width * scale) or 1, int(picture.height * scale) or 1))
        picture.load()
        if not _is_large(picture):
            return picture
        return (picture.convert("RGB") if picture.mode in ("1", "P") else picture).reduce(2)
    except Exception as error:
        raise _undecodable(error) from error


def decoded_pixels(data: bytes, size: int) -> int:
    """How many `decode` would hold at once, at most. Zero for what it would refuse."""
    try:
        picture = open_picture(data)
    except ValueError:
        return 0
    pixels = picture.width * picture.height
    if picture.format in _JPEGS and _has_one_scan(picture, data):
        return (
            pixels // max(step for step in (1, 2, 4, 8) if step * _scale(picture, size) <= 1) ** 2
        )
    return pixels


def require_picture(data: bytes, source: str) -> None:
    """Make it the camera's fault if what it sent is no picture."""
    try:
        open_picture(data)
    except ValueError as error:
        raise DeviceError(
            f"What {source} gave is of no use: {error}.", "Check that it gives a JPEG."
        ) from None


def without_damaged_extras(data: bytes) -> bytes:
    """A PNG without the optional chunks that fail their checksum, for which Pillow refuses it.

    Pillow checks only the chunks before the pixels. Other formats are left as they are.
    """
    if not data.startswith(PNG_SIGNATURE):
        return data
    view = memoryview(data)
    kept, kept_to, at = [], 0, len(PNG_SIGNATURE)
    for _ in range(MAX_CHUNKS):
        if at + 8 > len(data):
            break
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT" or (end := at + size + 12) > len(data):
            break
        is_optional = kind[:1].islower()
        if is_optional and zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(
            data[end - 4 : end]
        ):
            kept.append(view[kept_to:at])
            kept_to = end
        at = end
    return b"".join([*kept, view[kept_to:]]) if kept else data


def _undecodable(error: Exception) -> ValueError:
    """Each decoder has its own ways to fail on damage, but they share the way to lack memory."""
    if isinstance(error, MemoryError):
        return ValueError("there is not enough memory for the picture")
    return ValueError("the picture is damaged")


def _formats_for(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp":
        return FORMATS
    import pi_heif  # type: ignore[import-untyped]  # for HEIC, which phones save

    pi_heif.register_heif_opener()
    return (*FORMATS, "HEIF")


def _scale(picture: Image.Image, size: int) -> float:
    return min(0.5 if _is_large(picture) else 1, size / max(picture.size))


def _is_large(picture: Image.Image) -> bool:
    return picture.width * picture.height > LARGE_PIXELS


def _pixel_limit(picture: ImageFile, data: bytes) -> int:
    """As many as can be decoded and scaled down in about 220 MiB."""
    if picture.format in _JPEGS and _has_one_scan(picture, data):
        return MAX_PIXELS
    is_plain = picture.mode in ("1", "L", "P", "RGB") and not picture.has_transparency_data
    if not is_plain or picture.format in ("WEBP", "AVIF", "TIFF"):  # 12 to 18 bytes a pixel
        return 13_000_000
    if picture.format == "HEIF":
        extras = (picture.info.get("chroma") != 420) + (picture.info["bit_depth"] > 8)
        return (51_000_000, 25_000_000, 13_000_000)[extras]
    return 25_000_000


def _has_one_scan(jpeg: ImageFile, data: bytes) -> bool:
    """With more scans, as in a progressive JPEG, the decoder holds the picture at full size."""
    assert jpeg.fp
    bands, header_end = len(jpeg.getbands()), jpeg.fp.tell()
    first_scan_has_all = data.startswith(_JPEG_SCAN, header_end - 8 - 2 * bands)
    return first_scan_has_all and not jpeg.info.get("progressive")


def _reduced_heif(picture: ImageFile, factor: int) -> Image.Image:
    """A band at a time: Pillow's plugin would hold a second copy of a phone's 48 megapixels."""
    import pi_heif

    whole = pi_heif.open_heif(picture.fp, remove_stride=False)
    pixels, (width, height), rows = whole.data, whole.size, 16 * factor
    reduced = Image.new(whole.mode, (-(-width // factor), -(-height // factor)))
    for top in range(0, height, rows):
        size, start = (width, min(rows, height - top)), top * whole.stride
        band = Image.frombytes(whole.mode, size, pixels[start:], "raw", whole.mode, whole.stride)
        reduced.paste(band.reduce(factor), (0, top // factor))
    return reduced

"""All the work on pixels. It blocks, so it runs in a thread."""

import io
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageOps

from earsight.config.devices import CameraSettings
from earsight.ports import View
from earsight_drivers.pictures import decode, open_picture

QUALITY = 80
CLEARLY_SHARPER = 1.3
"""A frame must beat a likelier one by this much. Less may be only another scene's detail."""
STILL_SIZE = 3072


class Darkroom:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._one_at_a_time = threading.Lock()

    def develop(self, images: Sequence[bytes]) -> View:
        """The sharpest of `images`, the likeliest last, or `ValueError` if none is whole."""
        with self._one_at_a_time:
            image = images[0] if len(images) == 1 else _sharpest(images)
            return View(_fit(image, self._settings.size))

    def enlarge(self, image: bytes) -> bytes:
        with self._one_at_a_time:
            return _fit(image, STILL_SIZE)


def _sharpest(images: Sequence[bytes]) -> bytes:
    best, to_beat = images[-1], -1.0
    for image in reversed(images):
        with suppress(ValueError):
            picture = open_picture(image)
            decode(picture, 320)
            if (score := _sharpness(picture)) > to_beat:
                best, to_beat = image, score * CLEARLY_SHARPER
    return best


def _sharpness(picture: Image.Image) -> float:
    """The variance of the Laplacian. Comparable only between pictures of one scene."""
    g = np.pad(np.asarray(picture.convert("L"), np.float32), 1, "edge")
    return float(
        (g[:-2, 1:-1] + g[2:, 1:-1] + g[1:-1, :-2] + g[1:-1, 2:] - 4 * g[1:-1, 1:-1]).var()
    )


def _fit(image: bytes, size: int) -> bytes:
    """An upright JPEG whose longer side is at most `size`."""
    picture = open_picture(image)
    small_enough = max(picture.size) <= size
    decode(picture, size)
    if small_enough and _can_go_as_it_is(picture, len(image)):
        return image
    picture = _on_white(picture)
    picture.thumbnail((size, size), Image.Resampling.BICUBIC)
    with suppress(Exception):  # a damaged EXIF fails in many ways, and the pixels are still good
        ImageOps.exif_transpose(picture, in_place=True)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=QUALITY, comment=b"")
    return encoded.getvalue()


def _can_go_as_it_is(picture: Image.Image, file_size: int) -> bool:
    if picture.format != "JPEG" or picture.mode not in ("RGB", "L"):
        return False
    exif = picture.getexif()
    upright = exif.get(ExifTags.Base.Orientation, 1) == 1
    tells_where = ExifTags.IFD.GPSInfo in exif
    padded = file_size > 3 * picture.width * picture.height + 65_536
    return upright and not tells_where and not padded


def _on_white(picture: Image.Image) -> Image.Image:
    """In 8-bit colour. Dropping transparency instead would leave black text on black."""
    if picture.mode.startswith("I"):
        picture = picture.point(lambda level: level / 256)
    if not picture.has_transparency_data:
        return picture if picture.mode == "RGB" else picture.convert("RGB")
    layer = picture.convert("RGBA")
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(layer, mask=layer)
    paper.info = picture.info
    return paper

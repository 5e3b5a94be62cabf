"""Makes a picture fit to send. It blocks, so it runs in a thread."""

import io
from contextlib import suppress

from PIL import ExifTags, Image, ImageOps

from earsight_drivers.pictures import decode, open_picture

QUALITY = 80


def fitted(image: bytes, size: int) -> bytes:
    """An upright JPEG whose longer side is at most `size`, or `ValueError`."""
    opened = open_picture(image)
    small_enough = max(opened.size) <= size
    picture = decode(opened, size)
    del opened  # it holds the decoder's own buffers
    if small_enough and _can_go_as_it_is(picture, len(image)):
        return image
    picture = _on_white(picture)  # in two steps, so that the original is freed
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
        return picture.convert("RGB")
    layer = picture if picture.mode == "RGBA" else picture.convert("RGBA")
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(layer, mask=layer)
    paper.info = picture.info
    return paper

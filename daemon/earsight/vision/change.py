"""Runs in the worker: OpenCV is wanted only for follow-ups, and would cost 14 MiB for ever."""

import numpy as np

from earsight_drivers.pictures import decode, open_picture

COMPARED_SIZE = 1024


def unchanged(first: bytes, second: bytes) -> bool:
    from earsight.vision.likeness import same_view

    return same_view(_pixels(first), _pixels(second))


def _pixels(jpeg: bytes) -> np.ndarray:
    picture = decode(open_picture(jpeg), COMPARED_SIZE)
    picture.thumbnail((COMPARED_SIZE, COMPARED_SIZE))
    return np.asarray(picture.convert("RGB"))

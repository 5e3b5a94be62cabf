"""Scores frames for motion blur, and detects change. It blocks, so it runs in a thread."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from earsight_drivers.pictures import decode, open_picture

CLEARLY_SHARPER = 1.3
"""A frame must beat a likelier one by this much. Less may be only another scene's detail."""
_CRISP = 1.0  # photos from glasses score 1.2 and more, and 0.5 with motion blur from a head turn
_ALIKE = 0.97  # with a pale label taken away from a bright scene, it can still be 0.96
_NOISE = 16  # of 255: sensor noise and recompression stay below it, and a changed digit does not
_MOST_COMPARED = 1280  # in pixels; scaling a larger frame down could hide a change in small print


class SharpnessScore:
    """A small grey copy of a frame, or `ValueError` if the frame is damaged."""

    def __init__(self, image: bytes) -> None:
        self.image = image
        grey = decode(open_picture(image), 320).convert("L")
        grey.thumbnail((480, 480))
        self._outline = np.asarray(grey.resize((16, 16), Image.Resampling.BOX), float).ravel()
        pixels = np.asarray(grey, np.float32)
        slopes = [np.diff(side, axis=0, prepend=side[:1]) for side in (pixels, pixels.T)]
        edges = [np.mean(slope**2) for slope in slopes]
        fine = [np.mean(np.diff(slope, axis=0, prepend=0) ** 2) for slope in slopes]
        self.detail = float(sum(fine))
        """Comparable only between pictures of one scene."""
        self.blurred = any(f < _CRISP * e for f, e in zip(fine, edges, strict=True))
        """Along one axis or both, the edges are all gradual."""

    def resembles(self, other: "SharpnessScore") -> bool:
        ours, theirs = (each._outline - each._outline.mean() for each in (self, other))
        return bool(ours @ theirs > _ALIKE * np.linalg.norm(ours) * np.linalg.norm(theirs))


def sharpest(images: Sequence[bytes], spares: Sequence[bytes] = ()) -> SharpnessScore:
    """The likeliest come first. A spare serves only to replace a blurred picture of its scene."""
    best, *others = _undamaged(images) or [SharpnessScore(images[0])]
    for other in others:
        if other.detail > best.detail * CLEARLY_SHARPER:
            best = other
    spared = _undamaged(spares) if best.blurred else []
    return next((each for each in spared if not each.blurred and each.resembles(best)), best)


def same_view(first: bytes, second: bytes) -> bool:
    """Whether two JPEGs differ only by noise. Any movement counts as a change.

    A new dose on a label changes a few dozen pixels, so the worst spot decides, not an average.
    A wrong "changed" costs one frame; a wrong "same" costs a wrong answer.
    """
    pictures = open_picture(first), open_picture(second)
    if pictures[0].size != pictures[1].size or max(pictures[0].size) > _MOST_COMPARED:
        return False
    smooth = (
        decode(p, max(p.size)).convert("RGB").filter(ImageFilter.BoxBlur(1)) for p in pictures
    )
    return bool(np.asarray(ImageChops.difference(*smooth)).max() <= _NOISE)


def _undamaged(images: Sequence[bytes]) -> list[SharpnessScore]:
    scores = []
    for image in images:
        with suppress(ValueError):
            scores.append(SharpnessScore(image))
    return scores

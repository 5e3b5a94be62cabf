"""Whether two pictures show the same.

A new dose on a label changes a few dozen pixels, and a nod changes all of them, so no average
can tell the two apart. Instead, the first picture is bent onto the second, and the verdict rests
on the one spot that fits worst. A wrong "changed" costs one frame; a wrong "same" costs a wrong
answer.
"""

import cv2
import numpy as np
from cv2.typing import MatLike

SMALLEST = 64
MAX_MOVE = 0.05
"""Of the longer side. A head that turned further has brought something new into view."""
MAX_GAIN = 1.15
"""What automatic exposure may do between two pictures."""
WORST_SPOT = 20
"""In levels of 255. Noise and recompression stay below it; a changed digit does not."""
MAX_ALLOWANCE = 40
"""On top of that, for leaves and the like, which never line up exactly."""
STIFFNESS = 8
"""The pixels to one cell of the bend."""

NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
SURROUNDINGS = np.ones((9, 9), np.uint8)


def same_view(first: MatLike, second: MatLike) -> bool:
    """Whether two RGB pictures differ only by noise, exposure and a small movement."""
    if first.shape != second.shape or min(first.shape[:2]) < SMALLEST:
        return False
    gain = (sum(cv2.mean(second)) + 1) / (sum(cv2.mean(first)) + 1)
    if not 1 / MAX_GAIN <= gain <= MAX_GAIN:
        return False
    first, second = (cv2.GaussianBlur(picture, (3, 3), 0.7) for picture in (first, second))
    if cv2.norm(first, second, cv2.NORM_INF) <= WORST_SPOT:
        return True
    first = cv2.convertScaleAbs(first, alpha=gain)
    movement = _movement(first, second)
    if np.abs(movement).mean(axis=(0, 1)).max() > MAX_MOVE * max(first.shape):
        return False
    return _fits(*_bend(first, movement, second))


def _movement(first: MatLike, second: MatLike) -> MatLike:
    """For each cell of `second`, how many pixels away it lies in `first`."""
    height, width = first.shape[:2]
    before, after = (
        cv2.resize(_grey(picture), (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        for picture in (first, second)
    )
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    tracker.setFinestScale(0)
    tracker.setVariationalRefinementIterations(0)
    flow = tracker.calc(after, before, np.empty(0))
    cells = cv2.resize(
        flow, (width // STIFFNESS, height // STIFFNESS), interpolation=cv2.INTER_AREA
    )
    # Left supple, it would bend a 3 into an 8. The median still lets a hand move on its own.
    return cv2.medianBlur(cv2.medianBlur(cells, 5), 5) * 2


def _bend(first: MatLike, movement: MatLike, second: MatLike) -> tuple[MatLike, MatLike, MatLike]:
    """`first` laid over `second`, with a mask of where both have something to show."""
    height, width = first.shape[:2]
    places = cv2.resize(movement, (width, height))
    places[..., 0] += np.arange(width, dtype=np.float32)
    places[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    bent = cv2.remap(first, places, np.empty(0), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.inRange(places, np.zeros(2), np.array([width - 1.0, height - 1.0]))
    return bent, second, cv2.erode(inside, SURROUNDINGS, borderValue=0)


def _fits(first: MatLike, second: MatLike, where: MatLike) -> bool:
    misfit = cv2.blur(cv2.max(_unexplained(first, second), _unexplained(second, first)), (3, 3))
    red, green, blue = cv2.split(misfit)
    excess = cv2.subtract(cv2.max(cv2.max(red, green), blue), _allowance(first, second))
    return cv2.minMaxLoc(excess, where)[1] <= WORST_SPOT


def _unexplained(picture: MatLike, other: MatLike) -> MatLike:
    """How far each pixel lies outside the range of the other picture's pixels next to it."""
    return cv2.max(
        cv2.subtract(picture, cv2.dilate(other, NEIGHBOURS)),
        cv2.subtract(cv2.erode(other, NEIGHBOURS), picture),
    )


def _allowance(first: MatLike, second: MatLike) -> MatLike:
    """More is forgiven where most pixels disagree. Around a changed letter, most are paper."""
    usual = cv2.medianBlur(cv2.absdiff(_grey(first), _grey(second)), 15)
    beyond_noise = np.maximum(usual, 2) - 2
    return np.asarray(np.minimum(cv2.convertScaleAbs(beyond_noise, alpha=5), MAX_ALLOWANCE))


def _grey(picture: MatLike) -> MatLike:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)

"""A smear is undone whichever way it runs, and nothing else is touched."""

import cmath
import random

import cv2
import numpy as np
import pytest

from earsight.vision.encoding import mended
from tests.support import media
from tests.support.shared import recording


def page(chance):
    pixels = np.full((480, 640, 3), 190, np.uint8)
    for _ in range(120):
        at, ink = (chance.randrange(600), chance.randrange(480)), [chance.randrange(60, 250)] * 3
        cv2.putText(pixels, f"{chance.random():.3f}", at, 0, chance.uniform(0.5, 2), ink, 2)
    return pixels


def pixels_of(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


@pytest.mark.parametrize("seed", range(8))
def test_a_straight_smear_is_mostly_undone(seed):
    chance = random.Random(seed)
    scene = page(chance)
    frame = media.smeared(scene, cmath.rect(chance.uniform(10, 30), chance.uniform(0, cmath.pi)))
    before, after = (cv2.norm(scene, pixels_of(jpeg)) for jpeg in (frame, mended(frame, 768)))
    assert after < 0.75 * before


@pytest.mark.parametrize(
    "pixels",
    [
        page(random.Random(0)),
        cv2.GaussianBlur(page(random.Random(0)), (0, 0), 3),
        np.zeros((480, 640, 3), np.uint8),
        cv2.blur(page(random.Random(0)), (15, 1))[:100],
    ],
    ids=["sharp", "out of focus", "black", "small"],
)
def test_any_other_frame_goes_as_it_is(pixels):
    frame = cv2.imencode(".jpg", pixels)[1].tobytes()
    assert mended(frame, 768) == frame


def test_real_photos_from_glasses_go_as_they_are():
    photos = [path.read_bytes() for path in recording("glasses").glob("*.jpeg")]
    assert photos
    assert [mended(photo, 800) for photo in photos] == photos

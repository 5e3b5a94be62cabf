"""Labels read in smeared frames, with and without mending. The day's own blur is an easy case."""

import cmath
import random
import time

import cv2

from benchmarks.day import text_in
from benchmarks.rig import Figure, median_ms
from benchmarks.scenes import LABELS
from earsight.config.settings import CameraSettings
from earsight.vision.encoding import fitted, mended
from earsight.vision.quality import SharpnessScore
from tests.support import media
from tests.support.shared import RECORDINGS

FRAMES = 100
BOWS = {"straight": 0, "curved": 0.6}


async def run():
    photos = sorted((RECORDINGS / "glasses").glob("*.jpeg"))
    size, chance, figures, times = CameraSettings().size, random.Random(7), [], []
    for name, bow in BOWS.items():
        before, after = set(), set()
        for number in range(FRAMES):
            label = f"{chance.choice(LABELS)} {chance.randint(10, 99)}"
            line = cmath.rect(chance.uniform(8, 30), chance.uniform(0, cmath.pi))
            frame = media.smeared(labelled(chance.choice(photos), label, chance), line, bow)
            began = time.perf_counter()
            sent = (mended if SharpnessScore(frame).blurred else fitted)(frame, size)
            times.append(time.perf_counter() - began)
            before |= {number} if label in text_in(fitted(frame, size)) else set()
            after |= {number} if label in text_in(sent) else set()
        note = f"({len(before)} without mending)"
        figures.append(Figure(f"Read after a {name} smear", len(after), f"of {FRAMES}", note=note))
        figures.append(Figure("Of those read without it, lost", len(before - after), ""))
    return [*figures, median_ms("Choosing and mending a frame", times)]


def labelled(photo, label, chance):
    picture = cv2.resize(cv2.imread(str(photo)), (720, 1280))
    cv2.rectangle(picture, (40, 560), (680, 720), (225, 225, 225), -1)
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, chance.choice([0.8, 1.2])
    return cv2.putText(picture, label, (70, 660), font, scale, (30, 30, 30), 2, cv2.LINE_AA)

"""What the wearer of the benchmark's day hears, says and sees. It is built on shared recordings."""

import random
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from benchmarks.rig import recorded
from earsight_drivers.types import Frame
from tests.fakes.glasses import Glasses, now
from tests.support import media

CONVERSATION_S, QUESTIONS = 168, 4
SNR_DB = 15
NOISES = ("city", "train", "dishes", "wind", "birds")
SPOKEN = {
    "arctic-aew-a0001": "author of the danger trail philip steels etc",
    "arctic-aew-a0002": "not at this particular case tom apologized whittemore",
    "arctic-aew-a0003": "for the twentieth time that evening the two men shook hands",
    "arctic-axb-a0004": "lord but i'm glad to see you again phil",
    "arctic-axb-a0005": "will we ever forget it",
    "arctic-axb-a0006": "god bless em i hope i'll go on seeing them forever",
    "cards-001": "ten of clubs",
    "cards-002": "four queen of clubs",
}
LABELS = "Oregano Paracetamol Platform Turmeric Gatehouse Lentils Departures Shampoo".split()  # noqa: SIM905


@dataclass(frozen=True)
class Asked:
    begins_s: float
    ends_s: float
    words: str
    label: str
    label_scale: float
    looks_away_s: float
    call: bytes
    """The wake word, in the noise of its moment."""


@cache
def clip(name, rms=2000):
    samples = media.read(recorded(f"media/{name}.wav"))
    return (samples * (rms / samples.std())).clip(-24_000, 24_000).astype(np.int16)


def spoken_span(samples, within_db=20):
    """From the first word to the last, by loudness alone: 60 ms within so much of the peak."""
    hertz, step = np.fft.rfftfreq(len(samples), 1 / media.RATE), media.RATE // 100
    voice = np.fft.irfft(np.fft.rfft(samples) * ((hertz > 150) & (hertz < 4000)), len(samples))
    levels = voice[: len(voice) // step * step].reshape(-1, step).std(axis=1)
    loud = levels > levels.max() / 10 ** (within_db / 20)
    starts = np.flatnonzero(np.convolve(loud, np.ones(6), "valid") == 6)
    return starts[0] * step, (starts[-1] + 6) * step


@cache
def video():
    capture, frames = cv2.VideoCapture(str(recorded("media/video/glasses-window.mp4"))), []
    while (read := capture.read())[0]:
        frames.append(cv2.resize(read[1][:, 185:455], (720, 1280)))
    return frames + frames[::-1]


class Scene(Glasses):
    """One conversation: the same for every client, since it follows from its number alone."""

    def __init__(self, number):
        super().__init__()
        self.number, self.asked = number, []
        self.began = None

    def begin(self):
        self.began, chance = now(), random.Random(self.number)
        noise = clip(f"noise/{NOISES[self.number % len(NOISES)]}", 2000 / 10 ** (SNR_DB / 20))
        self.sound(noise := np.resize(noise, CONVERSATION_S * media.RATE))
        for index in range(QUESTIONS):
            name = chance.choice(list(SPOKEN))
            wake_word = clip(f"wake/okay_nabu-{index % 2 + 1}", 1200)
            begins = self.sound(wake_word, self.began + (index + 0.5) * CONVERSATION_S / QUESTIONS)
            ends = self.sound(clip(f"speech/{name}"), begins)
            begins_s, ends_s = begins - self.began, ends - self.began
            early = chance.random() < 1 / 3
            away_s = begins_s + 0.4 * (ends_s - begins_s) if early else ends_s + 2
            label = f"{chance.choice(LABELS)} {chance.randint(10, 99)}"
            scale = chance.choice([0.8, 1.2, 2])
            call = np.pad(wake_word, (3 * media.RATE, media.RATE // 2))
            call += noise[: round((begins_s + 0.5) * media.RATE)][-len(call) :]
            self.asked.append(
                Asked(begins_s, ends_s, SPOKEN[name], label, scale, away_s, call.tobytes())
            )

    def speaking(self):
        return any(a.begins_s - 1.5 <= now() - self.began <= a.ends_s for a in self.asked)

    async def capture(self):
        """A label is held up from 3 s before each question. A third of all moments are blurred."""
        second = now() - (self.began or now())
        tick = int(second * 10)
        picture = video()[tick % len(video())].copy()
        for asked in self.asked:
            if asked.begins_s - 3 <= second <= asked.looks_away_s:
                font, scale = cv2.FONT_HERSHEY_SIMPLEX, asked.label_scale
                cv2.rectangle(picture, (40, 560), (680, 720), (245, 245, 245), -1)
                cv2.putText(picture, asked.label, (70, 660), font, scale, (20, 20, 20), 2, 16)
        if random.Random(f"{self.number} {tick // 3}").random() < 1 / 3:
            picture = cv2.blur(picture, (17, 3))
        return Frame(
            cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes(), now()
        )

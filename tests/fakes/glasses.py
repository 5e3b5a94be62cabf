"""Glasses and the room around them: a device whose sound, view and buttons a test controls."""

import asyncio
from contextlib import asynccontextmanager

import numpy as np
import soxr

from earsight_drivers.types import DeviceError, Frame, Parts
from tests.support import media
from tests.support.media import RATE

LONGEST_S = 2400
BUFFER_S = 60  # of sound that nobody has read, the rest is overrun


def now():
    return asyncio.get_running_loop().time()


class Glasses:
    gated = False
    lead_s = 0.05

    def __init__(self, *, worn=True, delay_s=0, echo=None, offset=0):
        """`echo` is (seconds late, loudness), for a speaker that the microphone hears."""
        self.worn, self.delay_s, self._echo = worn, delay_s, echo
        self.view = media.picture("MILK")
        self.writes = []  # (when it starts to play, pcm)
        self._played = bytearray()
        self.captures = []
        self.in_range = True
        self._gestures = asyncio.Queue()
        self._room = np.zeros(LONGEST_S * RATE, np.int16)
        self._floor = np.random.default_rng(0).integers(-12, 13, RATE, np.int16) + offset
        self._origin = now()
        self._read = 0
        self._plays_until = 0.0
        self._resampler = None

    @property
    def parts(self):
        return dict.fromkeys(("mic", "speaker", "camera", "buttons"), self)

    @property
    def played(self):
        return bytes(self._played)

    @asynccontextmanager
    async def connect(self):
        self._check_range()
        self._read = self._sample(now())
        yield Parts(mic=self, speaker=self, camera=self, buttons=self)

    def sound(self, samples, at=None):
        """Make a sound in the room, and return when it will end."""
        at = now() if at is None else at
        start = self._sample(at)
        self._room[start : start + len(samples)] += samples
        return at + len(samples) / RATE

    def put_on(self):
        """Back in range, in a quiet room."""
        self.in_range, self._origin, self._read = True, now(), 0
        self._room = np.zeros(LONGEST_S * RATE, np.int16)
        self._played.clear()

    def press(self, gesture):
        self._gestures.put_nowait(gesture)

    async def read(self, seconds):
        await asyncio.sleep(self._origin + self._read / RATE + seconds - now())
        self._check_range()
        end = self._sample(now())
        start, self._read = max(self._read, end - BUFFER_S * RATE), end
        pcm, room = self._floor[np.arange(start, end) % RATE], self._room[start:end]
        pcm[: len(room)] += room
        return pcm.tobytes()

    def write(self, pcm):
        at = max(now(), self._plays_until)
        if self._echo:
            self._reverberate(pcm, at)
        self._plays_until = at + len(pcm) / 48_000
        self.writes.append((at, pcm))
        self._played += pcm

    def flush(self):
        """It cannot: like a `command:` speaker, it plays what it was given."""

    async def capture(self):
        view, at = self.view, now()
        self.captures.append(at)
        await asyncio.sleep(self.delay_s)
        if view is None:
            raise DeviceError("The camera is covered.", "Uncover it.")
        return Frame(view, at)

    async def next_gesture(self):
        return await self._gestures.get()

    def _reverberate(self, pcm, at):
        late_s, loudness = self._echo
        if at > self._plays_until:
            self._resampler = soxr.ResampleStream(24_000, RATE, 1, "int16", "LQ")
            self._echo_at = at + late_s
        samples = self._resampler.resample_chunk(np.frombuffer(pcm, "<i2"))
        for later_s, share in ((0, 1), (0.007, -0.5), (0.019, 0.3), (0.045, 0.15), (0.08, -0.05)):
            self.sound((samples * loudness * share).astype(np.int16), self._echo_at + later_s)
        self._echo_at += len(samples) / RATE

    def _check_range(self):
        if not self.in_range:
            raise DeviceError("The glasses are out of range.", "Come closer.")

    def _sample(self, moment):
        return round((moment - self._origin) * RATE)

"""The demo's glasses: a voice to hear, a label to see, and a speaker that records the scene."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import numpy as np
import soxr
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from earsight.audio.tts import synthesize
from earsight.clock import now
from earsight_drivers.types import (
    MIC_BYTES_PER_S,
    MIC_RATE,
    SPEAKER_BYTES_PER_S,
    SPEAKER_RATE,
    Device,
    DeviceError,
    Frame,
    Parts,
    Speaker,
    byte_count,
)

LABEL = "Tomato soup\nBest before 12 March"
_SPEAKER_OPENS_IN_S = 2


class DemoGlasses:
    gated = True
    worn = True  # the microphone hears only the script
    lead_s = 0.1
    delay_s = 0.0

    def __init__(self, loudspeaker: Device | None) -> None:
        self._loudspeaker = loudspeaker
        self._aloud: Speaker | None = None
        self._label = _label()
        self._unheard = bytearray()
        self._began = self._read_until = self._plays_until = now()
        self._sounds: list[tuple[float, bytes]] = []

    @property
    def audible(self) -> bool:
        return self._aloud is not None

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with AsyncExitStack() as stack:
            if self._loudspeaker:
                with suppress(DeviceError, TimeoutError):
                    async with asyncio.timeout(_SPEAKER_OPENS_IN_S):
                        parts = await stack.enter_async_context(self._loudspeaker.connect())
                    self._aloud = parts.speaker
            self._read_until = now()
            yield Parts(mic=self, speaker=self, camera=self)

    async def say(self, words: str) -> None:
        """As the wearer."""
        pcm = await asyncio.to_thread(synthesize, words, "en")
        self._unheard += bytes(soxr.resample(np.frombuffer(pcm, "<i2"), SPEAKER_RATE, MIC_RATE))
        self._sound(now(), pcm)
        await asyncio.sleep(len(pcm) / SPEAKER_BYTES_PER_S)

    def recording(self) -> NDArray[np.int16]:
        mix = np.zeros(round((max(now(), self._plays_until) + 1 - self._began) * SPEAKER_RATE))
        for at, pcm in self._sounds:
            start = round((at - self._began) * SPEAKER_RATE)
            mix[start : start + len(pcm) // 2] += np.frombuffer(pcm, "<i2")
        return np.trim_zeros(mix).clip(-32768, 32767).astype(np.int16)

    async def read(self, seconds: float) -> bytes:
        await asyncio.sleep(self._read_until + seconds - now())
        size = byte_count(now() - self._read_until, MIC_RATE)
        self._read_until += size / MIC_BYTES_PER_S
        pcm, self._unheard = self._unheard[:size], self._unheard[size:]
        return bytes(pcm.ljust(size, b"\0"))

    def write(self, pcm: bytes) -> None:
        at = max(now(), self._plays_until)
        self._plays_until = at + len(pcm) / SPEAKER_BYTES_PER_S
        self._sound(at, pcm)

    def flush(self) -> None:
        """Nothing is held for longer than the lead."""

    async def capture(self) -> Frame:
        return Frame(self._label, now())

    def _sound(self, at: float, pcm: bytes) -> None:
        self._sounds.append((at, pcm))
        if self._aloud:
            self._aloud.write(pcm)


def _label() -> bytes:
    picture = Image.new("RGB", (800, 600), "firebrick")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((60, 150, 740, 450), "ivory")
    draw.text((400, 300), LABEL, "black", ImageFont.load_default(56), "mm", 30, "center")
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()

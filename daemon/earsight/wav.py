"""Bare samples, wrapped so that they say their own rate."""

import io
import wave

from earsight_drivers.types import SAMPLE_BYTES


def as_wav(pcm: bytes, rate: int, channels: int = 1) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((channels, SAMPLE_BYTES, rate, 0, "NONE", ""))
        sound.writeframes(pcm)
    return file.getvalue()


def seconds_of(wav: bytes) -> float:
    with wave.open(io.BytesIO(wav)) as sound:
        return float(sound.getnframes() / sound.getframerate())

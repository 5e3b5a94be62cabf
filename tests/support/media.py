"""Sound and pictures that the tests make for themselves."""

import io
import subprocess
from functools import cache

import cv2
import numpy as np
import soundfile
import soxr

RATE = 16_000


@cache
def speech(text, rate=RATE, voice="en"):
    """Samples from the first sound of the text to its last."""
    wav = subprocess.run(["espeak-ng", "--stdout", "-v", voice, text], capture_output=True).stdout
    samples, made_at = soundfile.read(io.BytesIO(wav), dtype="int16")
    return trimmed(soxr.resample(samples, made_at, rate))


def trimmed(samples):
    loud = np.flatnonzero(np.abs(samples.astype(int)) > 300)
    return samples[loud[0] : loud[-1] + 1]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.int16)


def read(path):
    return soundfile.read(path, dtype="int16")[0]


def excerpt(audio, samples):
    """The stretch of the audio that is most like `samples`, or None if it runs off an end."""
    heard = np.frombuffer(audio, "<i2").astype(np.float32)
    size = 1 << (len(heard) + len(samples)).bit_length()
    match = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(samples, size).conj(), size)
    found = heard[match.argmax() :][: len(samples)]
    return found if len(found) == len(samples) else None


def holds(audio, samples):
    """Whether all of `samples` are in the audio, unbroken, allowing for a noise floor."""
    found = excerpt(audio, samples)
    return found is not None and np.abs(found - samples).max() < 200


@cache
def picture(label, size=(640, 480), kind=".jpg"):
    scene = np.random.default_rng(1).integers(60, 200, (6, 8, 3), np.uint8)
    image = cv2.resize(scene, size)
    cv2.rectangle(image, (150, 170), (490, 300), (255, 255, 255), -1)
    cv2.putText(image, label, (170, 255), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (0, 0, 0), 4)
    return cv2.imencode(kind, image)[1].tobytes()


def from_speaker(pcm):
    return soxr.resample(np.frombuffer(pcm, "<i2"), 24_000, RATE)


def loudness(samples, rate):
    """An outline that survives resampling, in steps of 20 ms."""
    step = rate // 50
    return np.abs(samples[: len(samples) // step * step].astype(float)).reshape(-1, step).mean(1)


def resemblance(heard, said, rate):
    """How well the best-matching stretch of what was heard follows what was said, up to 1."""
    heard, said = loudness(np.frombuffer(heard, "<i2", len(heard) // 2), rate), loudness(said, rate)
    padded = np.pad(heard, 25) + np.resize([0, 1], len(heard) + 50)
    if len(padded) < len(said):
        return 0
    stretches = np.lib.stride_tricks.sliding_window_view(padded, len(said))
    return max(np.corrcoef(stretch, said)[0, 1] for stretch in stretches)

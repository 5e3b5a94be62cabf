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


def holds(audio, samples):
    """Whether all of `samples` are in the audio, unbroken, allowing for a noise floor."""
    heard = np.frombuffer(audio, "<i2").astype(np.float32)
    if len(heard) < len(samples):
        return False
    size = 1 << (len(heard) + len(samples)).bit_length()
    match = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(samples, size).conj(), size)
    start = match[: len(heard) - len(samples) + 1].argmax()
    return np.abs(heard[start : start + len(samples)] - samples).max() < 200


@cache
def picture(label, size=(640, 480), kind=".jpg"):
    scene = np.random.default_rng(1).integers(60, 200, (6, 8, 3), np.uint8)
    image = cv2.resize(scene, size)
    cv2.rectangle(image, (150, 170), (490, 300), (255, 255, 255), -1)
    cv2.putText(image, label, (170, 255), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (0, 0, 0), 4)
    return cv2.imencode(kind, image)[1].tobytes()


def from_speaker(pcm):
    return soxr.resample(np.frombuffer(pcm, "<i2"), 24_000, RATE)

"""Cleaner versions of a sound in which noise may have hidden the wake word; no I/O."""

from collections.abc import Iterator

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pywebrtc_audio import NoiseSuppressor

from earsight_drivers.types import MIC_RATE

_HOP = 256
_WINDOW = np.sqrt(np.hanning(2 * _HOP + 1)[:-1])
_HERTZ = np.fft.rfftfreq(2 * _HOP, 1 / MIC_RATE)
_VOWELS = (_HERTZ > 100) & (_HERTZ < 1000)
_WITHOUT_TREBLE = np.where(_HERTZ > 3000, 0.06, 1)
_LOUDEST_VOICE = np.where(_HERTZ > 1500, 240 / np.maximum(_HERTZ, 1), np.inf)
"""How loud a voice gets at each pitch, beside its vowels. What is louder is a clank or a bird."""
_SLOWER = 0.92  # the models are surer of an unhurried speaker


def cleaned(pcm: bytes) -> Iterator[bytes]:
    samples = np.frombuffer(pcm, "<i2")
    whole_blocks = samples[len(samples) % (MIC_RATE // 100) :]
    without_hum = NoiseSuppressor(MIC_RATE, level=3).process(whole_blocks)
    spectra = np.fft.rfft(sliding_window_view(without_hum, 2 * _HOP)[::_HOP] * _WINDOW)
    levels = np.abs(spectra) + 1e-6
    vowels = np.sqrt(np.mean(levels[:, _VOWELS] ** 2, axis=1, keepdims=True))

    muffled = _sound_of(spectra * _WITHOUT_TREBLE)
    yield _pcm(soxr.resample(muffled, MIC_RATE * _SLOWER, MIC_RATE))
    yield _pcm(_sound_of(spectra * np.minimum(1, vowels * _LOUDEST_VOICE / levels)))
    yield _pcm(muffled)


def _sound_of(spectra: NDArray[np.complexfloating]) -> NDArray[np.floating]:
    pieces = np.fft.irfft(spectra) * _WINDOW
    return np.ravel(pieces[1:, :_HOP] + pieces[:-1, _HOP:])


def _pcm(samples: NDArray[np.floating]) -> bytes:
    return samples.clip(-32768, 32767).astype("<i2").tobytes()

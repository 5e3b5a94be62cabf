"""Finds the daemon's own voice in the microphone, and takes it out.

What is played goes into a ring buffer, indexed like the microphone's samples. Correlating the two
shows whether there is an echo, and how late: Bluetooth delays it further than WebRTC's canceller
can search by itself. Where there is none, as with earbuds, the canceller never runs.
"""

import numpy as np
import soxr
from numpy.typing import NDArray
from pywebrtc_audio import EchoCanceller

from earsight_drivers.types import MIC_RATE, SPEAKER_RATE

Samples = NDArray[np.int16]

LONGEST_DELAY_S = 1.0

_BLOCK = MIC_RATE // 100  # the canceller takes whole blocks of 10 ms
_WINDOW = MIC_RATE // 2
_LAGS = int(LONGEST_DELAY_S * MIC_RATE)
_EARLY = MIC_RATE // 10  # the two clocks are estimates, so an echo may even seem to come first
_HEADROOM = MIC_RATE * 6 // 100  # the canceller must get the reference before its echo
_ROOM_TAIL_S = 0.3
_CLEAR_PEAK = 14.0  # in standard deviations; unrelated speech is near 4, an echo above 20
_LOW_HZ, _CLEAR_LOW_PEAK = 3400, 11.0  # a narrower band has a broader peak
_MISSES_TO_FORGET = 6
_AUDIBLE = 500


class _RingBuffer:
    """The last few seconds of a signal, by absolute sample number. Elsewhere it is silent."""

    def __init__(self) -> None:
        self._samples: Samples = np.zeros(4 * MIC_RATE, np.int16)
        self.end = 0

    def write(self, start: int, samples: Samples) -> None:
        if (gap := min(start - self.end, len(self._samples))) > 0:
            # Not NumPy's wrap mode, whose time grows with the index, and so with the uptime.
            self._samples[np.arange(start - gap, start) % len(self._samples)] = 0
        self.end = start + len(samples)
        self._samples[np.arange(start, self.end) % len(self._samples)] = samples

    def read(self, start: int, count: int) -> Samples:
        index = np.arange(start, start + count)
        stored = (index < self.end) & (index >= self.end - len(self._samples))
        return np.where(stored, self._samples[index % len(self._samples)], np.int16(0))


class EchoControl:
    """Acoustic echo cancellation, with what was played as the reference signal."""

    def __init__(self) -> None:
        self._played = _RingBuffer()
        self._heard = _RingBuffer()
        self._resampler = soxr.ResampleStream(SPEAKER_RATE, MIC_RATE, 1, "int16", "QQ")
        self._canceller = EchoCanceller(MIC_RATE)
        self._remainder = b""  # less than a block, waiting for the rest
        self._position = 0  # microphone samples so far
        self._origin = 0.0  # when the microphone's first sample would have been heard
        self._delay: int | None = None
        self._misses = 0
        self.playback_began_at = self.playback_ends_at = -np.inf

    @property
    def found(self) -> bool:
        return self._delay is not None

    @property
    def delay_s(self) -> float:
        """From playing a sound until the last of its echo has been heard."""
        return max(0, self._delay or 0) / MIC_RATE + _ROOM_TAIL_S

    def possible(self, at: float) -> bool:
        return at < self.playback_ends_at + LONGEST_DELAY_S + _ROOM_TAIL_S

    def playing(self, pcm: bytes, at: float) -> None:
        start = self._played.end
        if abs(at - self.playback_ends_at) > 0.001:
            self.playback_began_at = at
            self._resampler.clear()
            start = self._sample_at(at)
        samples = np.frombuffer(pcm, np.int16)
        self._played.write(start, self._resampler.resample_chunk(samples))
        self.playback_ends_at = at + len(samples) / SPEAKER_RATE

    def flushed(self, at: float) -> None:
        # The ring buffer keeps the rest, since a speaker that cannot flush will play it.
        self.playback_ends_at = min(self.playback_ends_at, at)

    def cancel(self, pcm: bytes, at: float) -> bytes:
        """Take microphone sound that ends `at`, and return it without the echo."""
        samples = np.frombuffer(pcm, np.int16)
        self._position += len(samples)
        if not self.possible(at):
            # The clocks are tied only between utterances: the canceller cannot follow jitter.
            self._origin = at - self._position / MIC_RATE
        else:
            self._heard.write(self._position - len(samples), samples)
        pcm, self._remainder = self._remainder + pcm, b""
        if self._delay is None or at > self.playback_ends_at + self.delay_s + _ROOM_TAIL_S:
            return pcm
        near = np.frombuffer(pcm, np.int16)
        whole = len(near) - len(near) % _BLOCK
        self._remainder = near[whole:].tobytes()
        far = self._played.read(self._position - len(near) - self._delay + _HEADROOM, whole)
        return self._canceller.process(near[:whole], far).tobytes() if whole else b""

    def search(self) -> None:
        """Look for the reference signal in the last half second of the microphone."""
        start = self._position - _WINDOW
        played = self._played.read(start - _LAGS, _LAGS + _WINDOW + _EARLY)
        if (offset := _offset_of(self._heard.read(start, _WINDOW), played)) is None:
            if self._delay is not None:
                self._misses += int(
                    self._played.read(start - self._delay, _WINDOW).std() > _AUDIBLE
                )
            if self._misses >= _MISSES_TO_FORGET:  # as when earbuds take over from a loudspeaker
                self._delay, self._misses = None, 0
            return
        delay, self._misses = _LAGS - offset, 0
        # The canceller follows small changes by itself, and any change here restarts its learning.
        if self._delay is None or abs(delay - self._delay) > _HEADROOM * 2 // 3:
            self._delay = delay

    def _sample_at(self, moment: float) -> int:
        return round((moment - self._origin) * MIC_RATE)


def _offset_of(needle: Samples, haystack: Samples) -> int | None:
    """Where one sound lies in another, by correlating phase alone (GCC-PHAT)."""
    size = 1 << len(haystack).bit_length()
    # Tapered, because the cut edges of any two sounds would match each other.
    spectra = [np.fft.rfft(_tapered(sound), size) for sound in (haystack, needle)]
    cross = spectra[0] * spectra[1].conj()
    phase = cross / (np.abs(cross) + 1e-3)
    match = np.abs(np.fft.irfft(phase, size))
    peak = int(match[: len(haystack) - len(needle)].argmax())
    if not _stands_out(match, peak, _CLEAR_PEAK):
        return None
    # Synthetic voices share their consonants sample for sample. An echo matches in its vowels too.
    low_match = np.abs(np.fft.irfft(phase[: size * _LOW_HZ // MIC_RATE], size))
    return peak if _stands_out(low_match, peak, _CLEAR_LOW_PEAK) else None


def _stands_out(match: NDArray[np.float64], peak: int, deviations: float) -> bool:
    nearby = match[max(0, peak - 800) : peak + 800]
    return bool(match[peak] > deviations * np.sqrt(np.mean(nearby**2)))


def _tapered(sound: Samples) -> NDArray[np.float32]:
    ramp = np.linspace(0, 1, _BLOCK, dtype=np.float32)
    tapered = sound.astype(np.float32)
    tapered[:_BLOCK] *= ramp
    tapered[-_BLOCK:] *= ramp[::-1]
    return tapered

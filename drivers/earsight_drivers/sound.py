"""Audio in any form, to the form that the daemon uses, and back."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import soxr

from earsight_drivers.threads import silence_c_libraries
from earsight_drivers.types import MIC_RATE, SAMPLE_BYTES, BadDevice, byte_count, require_file

LONGEST_S = 3600
FFMPEG_S = 120
FULL_SCALE = 32768
UNKNOWN_LENGTH = 2**62
"""Frames, as libsndfile gives them for a FLAC that was recorded through a pipe."""


class Converter:
    """Changes the rate and the channel count of a stream of s16le audio."""

    def __init__(self, source: tuple[int, int], target: tuple[int, int]) -> None:
        """Both formats are (rate, channels)."""
        (source_rate, self._source_channels), (target_rate, self._target_channels) = source, target
        self._needed = source != target
        self._resampler = soxr.ResampleStream(source_rate, target_rate, 1, quality="LQ")

    def __call__(self, pcm: bytes) -> bytes:
        if not self._needed:
            return pcm
        frames = np.frombuffer(pcm, "<i2").reshape(-1, self._source_channels)
        mono = self._resampler.resample_chunk(frames.mean(axis=1, dtype=np.float32))
        return _to_pcm(np.repeat(mono, self._target_channels))


def read_audio(path: Path | str, longest_s: float = LONGEST_S, rate: int = MIC_RATE) -> bytes:
    """A sound file as mono s16le, or `BadDevice`. It blocks."""
    path = Path(path)
    require_file(path)
    pcm = _by_libsndfile(path, longest_s, rate) or _by_ffmpeg(path, longest_s, rate)
    if len(pcm) > byte_count(longest_s, rate):
        raise _too_long(path, longest_s)
    return pcm


def _by_libsndfile(path: Path, longest_s: float, rate: int) -> bytes:
    """WAV, FLAC and Ogg, on a host that has no ffmpeg too. Empty for other formats."""
    import soundfile  # a live microphone needs the converter, but not these 5 MB

    silence_c_libraries()
    try:
        # By descriptor, so that the content decides the format and the suffix does not.
        with soundfile.SoundFile(os.open(path, os.O_RDONLY)) as sound:
            # It guesses an MP3's length from its first frame, and reads no further than that.
            if sound.format == "MP3" or sound.frames >= UNKNOWN_LENGTH:
                return b""
            if sound.frames > longest_s * sound.samplerate:
                raise _too_long(path, longest_s)
            resampler = soxr.ResampleStream(sound.samplerate, rate, 1)
            pcm = bytearray()
            while len(block := sound.read(16_384, "float32", always_2d=True)):
                pcm += _to_pcm(resampler.resample_chunk(block.mean(axis=1)) * FULL_SCALE)
            rest = resampler.resample_chunk(np.zeros(0, np.float32), last=True)
            return bytes(pcm + _to_pcm(rest * FULL_SCALE))
    except soundfile.LibsndfileError:
        return b""


def _by_ffmpeg(path: Path, longest_s: float, rate: int) -> bytes:
    if not shutil.which("ffmpeg"):
        raise BadDevice(f"{path} is not plain WAV, FLAC or Ogg sound; other formats need ffmpeg")
    source = ["-protocol_whitelist", "file", "-i", f"file:{path}", "-t", str(longest_s + 1)]
    target = ["-vn", "-ac", "1", "-ar", str(rate), "-f", "s16le", "-"]
    try:
        done = subprocess.run(
            ["ffmpeg", "-nostdin", "-v", "quiet", *source, *target],
            capture_output=True,
            timeout=FFMPEG_S,
        )
    except subprocess.TimeoutExpired:
        raise BadDevice(f"{path} took over {FFMPEG_S} s to decode") from None
    if done.returncode or len(done.stdout) < SAMPLE_BYTES:
        raise BadDevice(f"{path} holds no sound, or is damaged")
    return done.stdout


def _too_long(path: Path, longest_s: float) -> BadDevice:
    return BadDevice(f"{path} is longer than the limit of {longest_s:g} seconds")


def _to_pcm(samples: np.ndarray) -> bytes:
    pcm: bytes = np.nan_to_num(samples).round().clip(-32768, 32767).astype("<i2").tobytes()
    return pcm

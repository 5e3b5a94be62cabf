"""The device's own voice, which needs no network."""

import io
import subprocess

import soundfile
import soxr

from earsight_drivers.types import SPEAKER_RATE

LONGEST_TEXT = 4000
"""Characters: about four minutes of speech."""


class CannotSpeak(Exception):
    pass


def synthesize(text: str, language: str | None) -> bytes:
    """Blocks. The text goes in on standard input, where it cannot be taken for an option."""
    voice = language.partition("-")[0].lower() if language else "en-us"
    try:
        done = subprocess.run(
            ["espeak-ng", "--stdout", "--stdin", "-b", "1", "-v", voice],
            # Between double brackets espeak-ng would read phonemes, not words.
            input=text[:LONGEST_TEXT].replace("[", "[ ").encode(errors="replace"),
            capture_output=True,
            check=True,
            timeout=30,
        )
        samples, rate = soundfile.read(io.BytesIO(done.stdout), dtype="int16")
    except (OSError, subprocess.SubprocessError, soundfile.SoundFileError) as error:
        raise CannotSpeak(str(error)) from None
    return bytes(soxr.resample(samples, rate, SPEAKER_RATE))

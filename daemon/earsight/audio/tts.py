"""Text-to-speech: the device's own voice, which needs no network."""

import asyncio
import io
import os
import subprocess
from pathlib import Path
from typing import Any

import soundfile
import soxr

from earsight.config.settings import OfflineSettings
from earsight.problems import Problems
from earsight.worker.model_cache import cached_model
from earsight.worker.models import piper_voice
from earsight.worker.process import JobError, Worker, WorkerError
from earsight_drivers.types import SPEAKER_RATE

LONGEST_TEXT = 4000
"""Characters: about four minutes of speech."""
_LONGEST_FOR_PIPER = 600
"""More would keep the wearer waiting, and the worker from hearing "stop"."""
_HAS_MEMORY_TO_SPARE = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 1.5e9


class CannotSpeak(Exception):
    """The message is the cause, with its fix if there is one."""


class Synthesizer:
    """Piper where it is chosen and works, and espeak-ng otherwise."""

    def __init__(self, settings: OfflineSettings, worker: Worker, problems: Problems) -> None:
        self._settings = settings
        self._worker = worker
        self._problems = problems

    async def speak(self, text: str, language: str | None) -> bytes:
        """24 kHz audio, or `CannotSpeak`."""
        voice = self._settings.piper_voice
        suits = voice and (language or "en").lower().startswith(voice.partition("_")[0])
        if voice and suits and len(text) <= _LONGEST_FOR_PIPER:
            model = piper_voice(voice)
            if folder := model.require(self._settings, self._problems):
                try:
                    return await self._worker.run(
                        _by_piper, folder / model.files[0], text, urgent=True
                    )
                except WorkerError as error:
                    fix = error.fix(f"delete {folder}, and run: earsight models")
                    if isinstance(error, JobError) and error.lacks_library:
                        fix = f"Install the extra named piper: see docs/offline.md. ({error})"
                    self._problems.report(model.part, "The piper voice cannot speak.", fix)
        return await asyncio.to_thread(synthesize, text, language)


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
    except FileNotFoundError:
        raise CannotSpeak("Install espeak-ng.") from None
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip() or f"status {error.returncode}"
        raise CannotSpeak(f"espeak-ng failed with the voice {voice!r}: {said[:200]}") from None
    except (OSError, subprocess.TimeoutExpired, soundfile.SoundFileError) as error:
        raise CannotSpeak(f"espeak-ng gave no speech: {error}") from None
    return bytes(soxr.resample(samples, rate, SPEAKER_RATE))


def _by_piper(model: Path, text: str) -> bytes:
    chunks = _piper(model).synthesize(text.replace("[", "[ "))
    return b"".join(
        bytes(soxr.resample(chunk.audio_int16_array, chunk.sample_rate, SPEAKER_RATE))
        for chunk in chunks
    )


@cached_model(mib=0 if _HAS_MEMORY_TO_SPARE else 210)
def _piper(model: Path) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(model)

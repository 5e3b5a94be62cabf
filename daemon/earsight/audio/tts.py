"""Text-to-speech: the device's own voice, which needs no network."""

import asyncio
import io
import re
import subprocess
import wave
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from math import inf
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from earsight.audio import piper_voices
from earsight.clock import now
from earsight.config.settings import Settings
from earsight.events import Bus, Event, State, StateChanged
from earsight.i18n import has_voice, language_code, msg
from earsight.problems import Problems
from earsight.worker.models import piper_voice
from earsight.worker.process import JobError, Worker, WorkerError
from earsight_drivers.types import SPEAKER_RATE

LONGEST_TEXT = 4000
"""Characters: about four minutes of speech."""
FIRST_CLAUSE, LATER_CLAUSE = 50, 140
"""Characters. Piper is silent until a clause is whole, and a long one takes much memory."""
PATIENCE_S = 3
"""For one clause, loading included. After that, espeak-ng says it."""
_PATIENCE_IF_CHOSEN_S = 20
RETRY_AFTER_S = 60
_REGIONAL = ("en-gb", "es-419", "fr-be", "fr-ch", "pt-br")
"""The regions that have their own voice in espeak-ng."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b[A-Z][a-z]\.)\s+|\s*\n\s*")
_BREAKS = re.compile(r".{20,}[,;:)] "), re.compile(r".{20,}[^\d] (?!\d)"), re.compile(r".+ ")
"""The best first. A number stays with the words on both sides of it."""


class CannotSpeak(Exception):
    """The message is the cause, with its fix if there is one."""


class Synthesizer:
    """A neural voice where one is installed and keeps up, and espeak-ng otherwise."""

    def __init__(self, settings: Settings, worker: Worker, problems: Problems) -> None:
        self._settings = settings
        self._worker = worker
        self._problems = problems
        self._failed_at = -inf
        self._warming: asyncio.Task[None] | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls, settings: Settings, shared: Worker, bus: Bus, problems: Problems
    ) -> AsyncIterator[Self]:
        """With memory to spare it has its own worker: speech and recognition then never queue."""
        if not piper_voices.HAS_MEMORY_TO_SPARE:
            yield cls(settings, shared, problems)
            return
        async with AsyncExitStack() as stack:
            self = cls(settings, await stack.enter_async_context(Worker.open(bus)), problems)
            stack.callback(lambda: self._warming and self._warming.cancel())
            stack.enter_context(bus.subscribed(self._warm_on_wake))
            yield self

    async def speak(self, text: str, language: str | None) -> AsyncIterator[bytes]:
        """24 kHz audio, a clause at a time, or `CannotSpeak`."""
        if model := self._model(language):
            left = [*clauses(text[:LONGEST_TEXT])]
            while left and (pcm := await self._neural(model, left[0])) is not None:
                del left[0]
                yield pcm
            if not (text := " ".join(left)):
                return
        yield await asyncio.to_thread(synthesize, text, language)

    def _model(self, language: str | None) -> Path | None:
        """Only a voice that the user chose is missed if it is absent."""
        offline = self._settings.offline
        if not (name := piper_voices.voice_for(offline, language)):
            return None
        if now() < self._failed_at + RETRY_AFTER_S:
            return None
        voice = piper_voice(name)
        if name == offline.piper_voice:
            folder = voice.require(offline, self._problems)
        else:
            folder = voice.find(offline) if piper_voices.engine_installed() else None
        return folder and folder / voice.files[0]

    async def _neural(self, model: Path, clause: str) -> bytes | None:
        with suppress(OSError):
            return await asyncio.to_thread(piper_voices.phrase_file(model, clause).read_bytes)
        chosen = model.stem == self._settings.offline.piper_voice
        try:
            async with asyncio.timeout(_PATIENCE_IF_CHOSEN_S if chosen else PATIENCE_S):
                pcm = await self._worker.run(piper_voices.render, model, clause, urgent=True)
        except TimeoutError:
            fix = WorkerError("it took too long").fix(model.parent)
        except WorkerError as error:
            fix = error.fix(model.parent)
            if isinstance(error, JobError) and error.lacks_library:
                fix = f"Run scripts/setup, or install the extra named piper. ({error})"
        else:
            self._problems.clear("piper")
            return pcm
        self._failed_at = now()
        self._problems.report("piper", msg("The neural voice failed, so espeak-ng speaks."), fix)
        return None

    def _warm_on_wake(self, event: Event) -> None:
        """The voice loads while the wearer speaks."""
        if event != StateChanged(State.LISTENING) or (self._warming and not self._warming.done()):
            return
        if model := self._model(self._settings.language) or self._model(None):
            self._warming = asyncio.create_task(self._warm(model))

    async def _warm(self, model: Path) -> None:
        with suppress(WorkerError):  # the first words will report it
            await self._worker.run(piper_voices.render, model, "")


def clauses(text: str) -> Iterator[str]:
    """Its sentences, with the long ones split. Each is made while the one before it plays."""
    longest = FIRST_CLAUSE
    for rest in filter(None, _SENTENCE_END.split(text.strip())):
        while rest:
            end = len(rest)
            if end > longest:
                breaks = (each.match(rest, 0, longest) for each in _BREAKS)
                end = next((found.end() for found in breaks if found), longest)
            yield rest[:end].rstrip()
            rest, longest = rest[end:].lstrip(), LATER_CLAUSE


def _espeak_voice(language: str) -> str:
    if language.lower() in _REGIONAL:
        return language.lower()
    return language_code(language) if has_voice(language) else "en-us"


def synthesize(text: str, language: str | None) -> bytes:
    """Blocks. The text goes in on standard input, where it cannot be taken for an option."""
    voice = _espeak_voice(language or "en")
    try:
        done = subprocess.run(
            ["espeak-ng", "--stdout", "--stdin", "-b", "1", "-v", voice],
            # Between double brackets espeak-ng would read phonemes, not words.
            input=text[:LONGEST_TEXT].replace("[", "[ ").encode(errors="replace"),
            capture_output=True,
            check=True,
            timeout=30,
        )
        with wave.open(io.BytesIO(done.stdout)) as sound:
            samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    except FileNotFoundError:
        raise CannotSpeak("Install espeak-ng.") from None
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip() or f"status {error.returncode}"
        raise CannotSpeak(f"espeak-ng failed with the voice {voice!r}: {said[:200]}") from None
    except (OSError, subprocess.TimeoutExpired, wave.Error, EOFError) as error:
        raise CannotSpeak(f"espeak-ng gave no speech: {error}") from None
    return bytes(soxr.resample(samples, sound.getframerate(), SPEAKER_RATE))

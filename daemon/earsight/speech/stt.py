"""Speech-to-text on the device, as the rest of the daemon uses it. The models run in the worker."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from earsight.config.settings import OfflineSettings
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.speech import recognizer
from earsight.speech.recognizer import Expected, Hypothesis
from earsight.worker.models import RECOGNITION
from earsight.worker.process import Worker, WorkerError
from earsight_drivers.types import MIC_BYTES_PER_S

LONGEST_AUDIO_S = 15
"""More would need more memory than a Pi Zero 2 W has."""


class SpeechToText:
    """It keeps no state. A missing model or a failed worker becomes a problem in the status."""

    def __init__(self, settings: OfflineSettings, worker: Worker, problems: Problems) -> None:
        self._settings = settings
        self._worker = worker
        self._problems = problems

    def available(self) -> bool:
        """Whether it is turned on, and its models are installed."""
        return self._folder() is not None

    async def preload(self, expected: Sequence[Expected] = ()) -> None:
        """Load the models and compile the grammars ahead of the audio."""
        if folder := self._folder():
            with suppress(WorkerError):  # `recognize` will fail in the same way, and report it
                await self._worker.run(recognizer.prepare, folder, expected, urgent=True)

    async def recognize(self, audio: bytes, expected: Sequence[Expected] = ()) -> list[Hypothesis]:
        """The N-best list for 16 kHz PCM, biased towards `expected`, strongest bias first.

        It is empty for noise, for audio that is too long, and on failure. The wearer is waiting,
        so it goes ahead of the worker's other jobs.
        """
        if is_too_long(audio) or not (folder := self._folder()):
            return []
        try:
            hypotheses = await self._worker.run(
                recognizer.recognize, folder, audio, expected, urgent=True
            )
        except WorkerError as error:
            fix = error.fix(folder)
            self._problems.report("worker", msg("Recognising speech on the device failed."), fix)
            return []
        self._problems.clear("worker")
        return hypotheses

    def _folder(self) -> Path | None:
        if self._settings.recognition:
            return RECOGNITION.require(self._settings, self._problems)
        self._problems.clear(RECOGNITION.part)
        return None


def is_too_long(audio: bytes) -> bool:
    return len(audio) > LONGEST_AUDIO_S * MIC_BYTES_PER_S

"""Implements `ports.Commands`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from earsight.commands import doubt, keeping, passwords, timekeeping
from earsight.commands.controls import Controls
from earsight.commands.errand import Errand, NotDone, Slots
from earsight.commands.looking import Looking
from earsight.commands.recognition import recogniser
from earsight.commands.recognition.recogniser import LONGEST_SOUND_S, Expected, Guess
from earsight.commands.sentences import BadSentences, Command, match, plain
from earsight.config.offline import OfflineSettings
from earsight.ports import Answer, QuestionFrame, Tools
from earsight.problems import Problems
from earsight.worker.models import RECOGNITION
from earsight.worker.process import Worker, WorkerError
from earsight_drivers.types import MIC_BYTES_PER_S

if TYPE_CHECKING:
    from earsight.commands.language import Language

LONGEST_TEXT = 10_000
_URGENT = ("stop", "private")


class OnDevice:
    def __init__(
        self,
        settings: OfflineSettings,
        sentences: Path,
        tools: Tools,
        worker: Worker,
        problems: Problems,
        controls: Controls,
        looking: Looking,
    ) -> None:
        self._settings = settings
        self._sentences = sentences
        self._tools = tools
        self._worker = worker
        self._problems = problems
        self._handlers = (
            timekeeping.HANDLERS | keeping.HANDLERS | controls.handlers() | looking.handlers()
        )
        self._loading: asyncio.Task[Language] | None = None
        self._warming: asyncio.Task[None] | None = None

    async def check(self) -> None:
        """Put in the status now what would otherwise be found out in a tunnel."""
        self._model()
        if self._own_files():
            await self._language()

    def warm(self) -> None:
        if (model := self._model()) and (not self._warming or self._warming.done()):
            self._warming = asyncio.create_task(self._warm(model))

    async def transcribe(self, audio: bytes) -> str:
        if not self._model():
            return ""
        language = await self._language()
        guesses = await self._recognise(audio, doubt.expected(language))
        return await asyncio.to_thread(doubt.words_of, guesses, language)

    async def obey(
        self, text: str, question: str, *, urgent_only: bool, frame: QuestionFrame
    ) -> Answer | None:
        command = await self._command_in(text)
        if not command or (urgent_only and command.name not in _URGENT):
            return None
        if command.name == "stop":
            return Answer("", goodbye=True, by="device")
        errand = Errand(
            Slots(command.name, command.slots), await self._language(), self._tools, question, frame
        )
        try:
            said = await self._handlers[command.name](errand)
        except NotDone as reason:
            said = str(reason)
        return Answer(said, by="device") if said else None

    async def is_retraction(self, text: str) -> bool:
        command = await self._command_in(text)
        return command is not None and "retraction" in command.slots

    def excuse(self, audio: bytes, words: str) -> str:
        if words.startswith(doubt.UNCLEAR):
            return "I am not sure what I heard. Please say it again."
        if _is_too_long(audio) and self._model():
            return f"By myself I can follow only {LONGEST_SOUND_S} seconds of speech."
        return ""

    def password(self) -> str | None:
        return passwords.draw() if self._model() else None

    async def is_password(self, audio: bytes, password: str) -> bool:
        guesses = await self._recognise(audio, [passwords.ANY_TWO])
        return bool(guesses) and plain(guesses[0].text) == plain(password)

    async def _command_in(self, text: str) -> Command | None:
        if len(text) > LONGEST_TEXT or text.startswith(doubt.UNCLEAR):
            return None
        return await asyncio.to_thread(match, (await self._language()).pattern, text)

    def _model(self) -> Path | None:
        if self._settings.recognition:
            return RECOGNITION.require(self._settings, self._problems)
        self._problems.clear(RECOGNITION.part)
        return None

    async def _warm(self, model: Path) -> None:
        with suppress(WorkerError):  # recognising will fail in the same way, and report it
            _, language = await asyncio.gather(
                self._worker.run(recogniser.prepare, model, urgent=True), self._language()
            )
            await self._worker.run(recogniser.prepare, model, doubt.expected(language), urgent=True)

    async def _recognise(self, audio: bytes, expected: Sequence[Expected]) -> list[Guess]:
        if _is_too_long(audio) or not (model := self._model()):
            return []
        try:
            guesses = await self._worker.run(
                recogniser.recognise, model, audio, expected, urgent=True
            )
        except WorkerError as error:
            fix = error.fix(f"delete {model}, and run: earsight models")
            self._problems.report("worker", "Recognising speech on the device failed.", fix)
            return []
        self._problems.clear("worker")
        return guesses

    async def _language(self) -> "Language":
        self._loading = self._loading or asyncio.create_task(self._load())
        return await asyncio.shield(self._loading)

    async def _load(self) -> "Language":
        try:
            return await asyncio.to_thread(_language, self._own_files())
        except BadSentences as error:
            message = "Your own command sentences are left out."
            self._problems.report("commands", message, f"Mend this, and restart: {error}.")
            return await asyncio.to_thread(_language, [])

    def _own_files(self) -> list[Path]:
        return sorted(self._sentences.glob("*.y*ml"))


def _is_too_long(audio: bytes) -> bool:
    return len(audio) > LONGEST_SOUND_S * MIC_BYTES_PER_S


def _language(own_files: Sequence[Path]) -> "Language":
    from earsight.commands.language import Language  # a run that stays online never needs it

    return Language(own_files)

"""Recognises commands on the device, and carries them out."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earsight.config.settings import Settings
from earsight.i18n import is_english, msg
from earsight.intents import calendar, confidence, lists, modes, passphrase, timers
from earsight.intents.context import IntentContext, NotDone, Slots
from earsight.intents.device import DeviceIntents
from earsight.intents.reading import ReadingIntents
from earsight.problems import Problems
from earsight.speech.grammar import BadSentences, Intent, plain
from earsight.speech.recognizer import Expected
from earsight.speech.stt import LONGEST_AUDIO_S, SpeechToText, is_too_long
from earsight.tools.runner import ToolRunner
from earsight.types import Answer, QuestionFrame, ToolError
from earsight.worker.process import Worker

if TYPE_CHECKING:
    from earsight.intents.language import Language

LONGEST_TEXT = 10_000
_URGENT = ("stop", "private")


class IntentEngine:
    def __init__(
        self,
        settings: Settings,
        sentences: Path,
        tools: ToolRunner,
        worker: Worker,
        problems: Problems,
        device: DeviceIntents,
        reading: ReadingIntents,
    ) -> None:
        self._settings = settings
        self._stt = SpeechToText(settings.offline, worker, problems)
        self._sentences = sentences
        self._tools = tools
        self._problems = problems
        self._handlers = timers.HANDLERS | lists.HANDLERS | device.handlers() | reading.handlers()
        self._handlers |= modes.HANDLERS | calendar.HANDLERS
        self._loading: asyncio.Task[Language] | None = None
        self._warming: asyncio.Task[None] | None = None

    async def check(self) -> None:
        """Put in the status now what would otherwise show only once the network is down."""
        self._stt.available()
        if self._own_files():
            await self.language()

    def warm(self) -> None:
        """Speech is about to need recognising, so load the model now."""
        if self.understands_speech and (not self._warming or self._warming.done()):
            self._warming = asyncio.create_task(self._warm())

    async def transcribe(self, audio: bytes) -> str:
        """The words in 16 kHz audio. Empty for noise, or unless it `understands_speech`."""
        if not self.understands_speech:
            return ""
        language = await self.language()
        guesses = await self._stt.recognize(audio, confidence.expected(language))
        return await asyncio.to_thread(confidence.words_of, guesses, language)

    async def transcribe_among(self, audio: bytes, commands: Mapping[str, Sequence[str]]) -> str:
        """The words, if they are clearly one of these commands. Other talk gives none."""
        if not self.understands_speech:
            return ""
        language = await self.language()
        pattern = language.pattern_of(commands)
        guesses = await self._stt.recognize(audio, [Expected(pattern, confidence.UNADDRESSED)])
        return await asyncio.to_thread(confidence.command_among, guesses, pattern, language)

    async def handle(
        self, text: str, question: str, *, urgent_only: bool, frame: QuestionFrame
    ) -> Answer | None:
        """Carry out a command, or give None if it is not one. Only stop and private are urgent."""
        command = await self.command_in(text)
        if not command or (urgent_only and command.name not in _URGENT):
            return None
        if command.name == "stop":
            return Answer("", goodbye=True, by="device")
        context = IntentContext(
            Slots(command.name, command.slots),
            await self.language(),
            self._tools,
            question,
            frame,
        )
        try:
            said = await self._handlers[command.name](context)
        except (NotDone, ToolError) as reason:
            said = str(reason)
        return Answer(said, by="device") if said else None

    async def is_retraction(self, text: str) -> bool:
        """Whether it takes a question back, as "never mind" does."""
        command = await self.command_in(text)
        return command is not None and "retraction" in command.slots

    def rejection_reason(self, audio: bytes, words: str) -> str:
        """Why this audio and its transcript were not acted on, if the wearer can help that."""
        if words.startswith(confidence.UNCLEAR):
            return msg("I am not sure what I heard. Please say it again.")
        if is_too_long(audio) and self.understands_speech:
            return msg(
                "By myself I can follow only {seconds} seconds of speech.", seconds=LONGEST_AUDIO_S
            )
        return ""

    @property
    def understands_speech(self) -> bool:
        """The recogniser knows only English, and would hear commands in another language."""
        return is_english(self._settings.language) and self._stt.available()

    def passphrase(self) -> str | None:
        """Two random words, or None if speech cannot be recognised here."""
        return passphrase.draw() if self.understands_speech else None

    async def is_passphrase(self, audio: bytes, wanted: str) -> bool:
        guesses = await self._stt.recognize(audio, [passphrase.ANY_TWO])
        return bool(guesses) and plain(guesses[0].text) == plain(wanted)

    async def command_in(self, text: str) -> Intent | None:
        if len(text) > LONGEST_TEXT or text.startswith(confidence.UNCLEAR):
            return None
        return await asyncio.to_thread((await self.language()).command_in, text)

    async def _warm(self) -> None:
        _, language = await asyncio.gather(self._stt.preload(), self.language())
        await self._stt.preload(confidence.expected(language))

    async def language(self) -> "Language":
        self._loading = self._loading or asyncio.create_task(self._load())
        return await asyncio.shield(self._loading)

    async def _load(self) -> "Language":
        try:
            return await asyncio.to_thread(_language, self._own_files())
        except BadSentences as error:
            message = msg("Your own command sentences are left out.")
            self._problems.report("commands", message, f"Fix this, and restart: {error}.")
            return await asyncio.to_thread(_language, [])

    def _own_files(self) -> list[Path]:
        return sorted(self._sentences.glob("*.y*ml"))


def _language(own_files: Sequence[Path]) -> "Language":
    from earsight.intents.language import Language

    return Language(own_files)

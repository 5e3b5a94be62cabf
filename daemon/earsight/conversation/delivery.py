"""What the wearer hears once a question has its answer, or has failed."""

import asyncio
from collections import deque
from collections.abc import Sequence
from math import inf

from earsight.audio.output import NOTHING_HEARD, AudioOutput, RecordedPhrase
from earsight.clock import now
from earsight.config.settings import GeminiSettings
from earsight.conversation.announcements import AnnouncementQueue
from earsight.events import Earcon
from earsight.gemini.live import LiveError
from earsight.i18n import msg, sentences
from earsight.types import Answer, Phrase, Piece
from earsight.waits import first_of

_FALLBACK_NOTICE = msg("Gemini Live is unavailable, so a slower model answers, and it cannot act.")
_MISSED_NOTICE = msg("You missed this while the speaker was away.")
_MOST_MISSED = 3
_EXPLAIN_AGAIN_S = 600  # after this long with no question, the wearer may have forgotten the cause


class AnswerPlayer:
    def __init__(
        self, output: AudioOutput, announcements: AnnouncementQueue, settings: GeminiSettings
    ) -> None:
        self._output = output
        self._settings = settings
        self._announcements = announcements
        self._explained = ("", -inf)  # a lasting error, and when it last failed a question
        self._told_of_fallback = False
        self._missed: deque[Answer] = deque(maxlen=_MOST_MISSED)
        self._has_missed = asyncio.Event()

    def forget(self) -> None:
        self._output.last_heard = ()
        self._missed.clear()

    def remember(self, heard: Answer | Sequence[Piece]) -> None:
        """It is what a double tap and "say that again" will repeat."""
        if not isinstance(heard, Answer):
            self._output.last_heard = heard
        elif heard.audio:
            self._output.last_heard = [[RecordedPhrase(heard.text, pcm=heard.audio)]]
        elif heard.text:
            self._output.last_heard = [[Phrase(heard.text, self._language_of(heard))]]

    async def deliver(self, answer: Answer) -> bool:
        """Live's audio has been playing as it came. Return whether all of it could be heard."""
        if answer.by == "live":
            self._explained, self._told_of_fallback = ("", -inf), False
        elif answer.by == "interactions" and not self._told_of_fallback:
            self._told_of_fallback = True
            await self._output.say(_FALLBACK_NOTICE)
        self.remember(answer)
        return await self._speak(answer, already_queued=answer.by == "live")

    def keep_missed(self, answer: Answer) -> None:
        if answer.text or answer.audio:
            self._missed.append(answer)
            self._has_missed.set()

    async def until_missed(self) -> None:
        while not self._missed:
            self._has_missed.clear()
            await self._has_missed.wait()

    async def say_missed(self) -> None:
        """An answer that the wearer cuts off is not said again."""
        if self._missed:
            answer = self._missed.popleft()
            self.remember(answer)
            await self._output.say(_MISSED_NOTICE)
            if not await self._speak(answer, already_queued=False):
                self._missed.appendleft(answer)

    async def repeat(self) -> None:
        """A reading can last minutes, which an alarm cannot wait."""

        async def play() -> None:
            for piece in self._output.last_heard or [[Phrase(NOTHING_HEARD)]]:
                if not await self._output.play_piece(piece):
                    break

        if await first_of(play(), self._announcements.next(urgent_only=True)):
            self._output.stop()

    async def say(self, text: str) -> None:
        await self._speak(Answer(text, by="device"), already_queued=False)

    async def explain(self, error: LiveError) -> bool:
        """Return whether it could be heard."""
        message, explained_at = self._explained
        self._output.chime(Earcon.ERROR)
        self.remember([[Phrase(whole := sentences(error.message, error.advice))]])
        if error.message != message:
            await self._output.say(whole)
        elif now() > explained_at + _EXPLAIN_AGAIN_S:
            await self._output.say(error.message)
        else:
            await self._output.say(msg("Gemini is still unavailable."))
        self._explained = (error.message if error.cause.lasting else "", now())
        return await self._output.played()

    async def _speak(self, answer: Answer, *, already_queued: bool) -> bool:
        if answer.audio and not already_queued:
            self._output.play(answer.audio)
        elif answer.text and not answer.audio:
            await self._output.say(answer.text, self._language_of(answer))
        return await self._output.played()

    def _language_of(self, answer: Answer) -> str | None:
        return None if answer.by == "device" else self._settings.language

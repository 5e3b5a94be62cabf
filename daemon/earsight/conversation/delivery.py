"""What the wearer hears once a question has its answer, or has failed."""

import asyncio
from collections import deque
from math import inf

from earsight.audio.output import AudioOutput
from earsight.clock import now
from earsight.config.settings import GeminiSettings
from earsight.events import Earcon
from earsight.gemini.live import LiveError
from earsight.types import Answer

_NOTHING_YET = Answer("I have not answered anything yet.", by="device")
_FALLBACK_NOTICE = "Gemini Live is unavailable, so a slower model answers, and it cannot act."
_MISSED_NOTICE = "You missed this while the speaker was away."
_MOST_MISSED = 3
_EXPLAIN_AGAIN_S = 600


class AnswerPlayer:
    def __init__(self, output: AudioOutput, settings: GeminiSettings) -> None:
        self._output = output
        self._settings = settings
        self.last_answer = _NOTHING_YET
        self._explained = ("", -inf)  # a lasting error, and when the wearer last heard its cause
        self._told_of_fallback = False
        self._missed: deque[Answer] = deque(maxlen=_MOST_MISSED)
        self._has_missed = asyncio.Event()

    def forget(self) -> None:
        self.last_answer = _NOTHING_YET
        self._missed.clear()

    async def deliver(self, answer: Answer) -> bool:
        """Live's audio has been playing as it came. Return whether all of it could be heard."""
        if answer.by == "live":
            self._explained, self._told_of_fallback = ("", -inf), False
        elif answer.by == "interactions" and not self._told_of_fallback:
            self._told_of_fallback = True
            await self._output.say(_FALLBACK_NOTICE)
        if answer.text or answer.audio:
            self.last_answer = answer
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
            await self._output.say(_MISSED_NOTICE)
            if not await self._speak(answer, already_queued=False):
                self._missed.appendleft(answer)

    async def repeat(self) -> None:
        await self._speak(self.last_answer, already_queued=False)

    async def say(self, text: str) -> None:
        await self._speak(Answer(text, by="device"), already_queued=False)

    async def explain(self, error: LiveError) -> bool:
        """Return whether it could be heard."""
        message, explained_at = self._explained
        self._output.chime(Earcon.ERROR)
        if error.message != message:
            await self._output.say(f"{error.message} {error.advice}".strip())
        elif now() > explained_at + _EXPLAIN_AGAIN_S:
            await self._output.say(error.message)
        else:
            await self._output.say("Gemini is still unavailable.")
        self._explained = (error.message if error.cause.lasting else "", now())
        return await self._output.played()

    async def _speak(self, answer: Answer, *, already_queued: bool) -> bool:
        if answer.audio and not already_queued:
            self._output.play(answer.audio)
        elif answer.text and not answer.audio:
            language = None if answer.by == "device" else self._settings.language
            await self._output.say(answer.text, language)
        return await self._output.played()

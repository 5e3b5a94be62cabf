"""Reads an action back, and takes the wearer's answer: a gesture, or a passphrase repeated."""

import asyncio
from contextlib import suppress

from earsight.audio.output import AudioOutput
from earsight.conversation.announcements import AnnouncementQueue
from earsight.conversation.capture import Capture
from earsight.conversation.scheduler import TurnScheduler
from earsight.events import Earcon
from earsight.i18n import msg
from earsight.intents.engine import IntentEngine
from earsight.types import Verdict
from earsight.waits import first_of, forever

GESTURE_WINDOW_S = 30
PASSPHRASE_WINDOW_S = 15
LONGEST_ANSWER_S = 14
"""With its pre-roll, it is as much as speech-to-text takes."""
_ANSWER_WINDOW_S = 25


class ReadBack:
    def __init__(
        self,
        queue: AnnouncementQueue,
        scheduler: TurnScheduler,
        capture: Capture,
        output: AudioOutput,
        intents: IntentEngine,
    ) -> None:
        self._queue = queue
        self._scheduler = scheduler
        self._capture = capture
        self._output = output
        self._intents = intents

    async def ask(self, text: str) -> Verdict | None:
        """The wearer's answer, or None if they gave none. The caller has the turn."""
        verdict = await first_of(self._scheduler.gesture_verdict(), self._read_and_wait(text))
        self._output.stop()
        if verdict:
            self._output.chime(Earcon.LISTENING if verdict.approved else Earcon.SLEEPING)
        return verdict

    async def take_answer(self) -> bytes:
        """One utterance, which opens no turn, or none after a gesture. The caller has the turn."""
        self._scheduler.begin_confirming()
        self._output.chime(Earcon.LISTENING)
        ending: object = await first_of(
            self._scheduler.gesture_verdict(),
            self._capture.local_utterance(LONGEST_ANSWER_S),
            asyncio.sleep(_ANSWER_WINDOW_S),
        )
        self._output.chime(Earcon.SLEEPING)
        return ending if isinstance(ending, bytes) else b""

    async def _read_and_wait(self, text: str) -> Verdict | None:
        # From a loudspeaker, a bystander would hear the words as well as the wearer does.
        passphrase = self._intents.passphrase() if self._output.worn else None
        if not await self._output.read_out(text):
            return None
        if passphrase:
            self._intents.warm()
            await self._output.say(msg("Or say: {passphrase}", passphrase=passphrase), secret=True)
        # A double tap counts only for a read-back that was heard whole, and last.
        if not await self._output.played():
            return None
        self._scheduler.begin_confirming()
        spoken = self._spoken_verdict(passphrase) if passphrase else forever()
        return await first_of(spoken, self._time_is_up())

    async def _spoken_verdict(self, passphrase: str) -> Verdict:
        """There is one try. After it, a double tap and the endpoint still work."""
        with suppress(TimeoutError):
            audio = await asyncio.wait_for(self._capture.local_utterance(), PASSPHRASE_WINDOW_S)
            if await self._intents.is_passphrase(audio, passphrase):
                return Verdict(True, "voice")
            await self._output.say(msg("Those were not the words, so it is not approved."))
        return await forever()

    async def _time_is_up(self) -> None:
        await first_of(
            asyncio.sleep(GESTURE_WINDOW_S),
            self._queue.next(urgent_only=True),
            self._scheduler.until_wanted(),
        )

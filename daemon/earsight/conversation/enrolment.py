"""Enrols the owner's voice from sentences that they repeat. The audio is never sent or stored."""

import asyncio

from earsight.audio.output import AudioOutput
from earsight.audio.speaker_id import SpeakerId
from earsight.conversation.capture import Capture
from earsight.conversation.scheduler import TurnLost, TurnScheduler
from earsight.conversation.turn_state import TurnPhase
from earsight.events import Earcon
from earsight.i18n import msg
from earsight.types import ToolError
from earsight.waits import first_of

SENTENCES = (
    msg("What is the weather going to be like tomorrow morning?"),
    msg("Please read me the sign on the other side of the road."),
    msg("How long would it take to walk to the railway station?"),
)
SENTENCE_WINDOW_S = 15
_STOPPED = msg("Enrolment was stopped.")


class VoiceEnrolment:
    def __init__(
        self, voices: SpeakerId, scheduler: TurnScheduler, capture: Capture, output: AudioOutput
    ) -> None:
        self._voices = voices
        self._scheduler = scheduler
        self._capture = capture
        self._output = output

    async def run(self) -> None:
        """Raises `ToolError` or `Private`."""
        self._voices.require_model()
        try:
            failure = await self._scheduler.when_free(
                self._with_the_turn, TurnPhase.CONFIRMING, pressing=True
            )
        except TurnLost:
            failure = _STOPPED
        if failure:
            raise ToolError(failure)

    async def _with_the_turn(self) -> str:
        """Why it failed, if it did."""
        failure = ""
        try:
            await self._voices.enrol(await first_of(self._sentences(), self._until_gesture()))
        except ToolError as error:
            failure = str(error)
        self._output.stop()
        await self._output.read_out(failure or msg("I know your voice now."))
        return failure

    async def _sentences(self) -> list[bytes]:
        await self._output.say(msg("I will learn your voice. Repeat each sentence after the beep."))
        heard = []
        for sentence in SENTENCES:
            if not await self._output.read_out(sentence):
                raise ToolError(msg("Enrolment needs a working speaker."))
            self._output.chime(Earcon.LISTENING)
            try:
                async with asyncio.timeout(SENTENCE_WINDOW_S):
                    heard.append(await self._capture.local_utterance())
            except TimeoutError:
                raise ToolError(msg("I heard nothing, so I have not learnt your voice.")) from None
        return heard

    async def _until_gesture(self) -> list[bytes]:
        await self._scheduler.gesture_verdict()
        raise ToolError(_STOPPED)

"""Who answers: Live, or else the device, or else a slower model, or else Live later."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from earsight import clock
from earsight.audio.output import AudioOutput
from earsight.config.settings import Settings
from earsight.conversation.offline_queue import OfflineQueue
from earsight.events import Bus, Earcon, Transcript
from earsight.gemini.fallback import GeminiFallback
from earsight.gemini.live import Cause, LiveError
from earsight.i18n import msg, sentences
from earsight.intents.engine import IntentEngine
from earsight.intents.listener import CommandListener
from earsight.live import prompt
from earsight.live.frames import FrameSender
from earsight.live.question import Question, Recording
from earsight.live.request import LiveRequest
from earsight.live.session import LiveSession
from earsight.live.tool_calls import ToolCalls
from earsight.storage.errors import StoreError
from earsight.tools.runner import ToolRunner
from earsight.types import Answer
from earsight.waits import first_of, forever

log = logging.getLogger(__name__)

_SIGN_OF_LIFE_S = 1.5  # a healthy turn has shown one by then
_UNREACHED_NOTICE_S = 1.8
_WORTH_A_FALLBACK = (Cause.SPENT, Cause.OFFLINE, Cause.DROPPED, Cause.STALLED)
_WAKE_ME_FIRST = msg("To have a question wait, wake me and ask it again.")


@dataclass(eq=False)
class PendingTurn:
    """A question on its way to an answer."""

    request: LiveRequest
    local_transcript: str | None = None
    """The device's, if one had to be made."""

    @property
    def question(self) -> Question:
        return self.request.question

    @property
    def words(self) -> str:
        return self.request.words or (self.local_transcript or "").strip()

    @property
    def jpeg(self) -> bytes | None:
        view = self.request.choice.view
        return view.jpeg if view else None

    def stays_queued(self, error: LiveError) -> bool:
        """One that has waited for the network, and lost it again, goes on waiting quietly."""
        return self.question.queued and error.cause is Cause.OFFLINE


class FallbackChain:
    """With no `queue`, a question that finds no network fails at once."""

    def __init__(
        self,
        *,
        session: LiveSession,
        frames: FrameSender,
        calls: ToolCalls,
        intents: IntentEngine,
        listener: CommandListener,
        slower_model: GeminiFallback,
        queue: OfflineQueue | None,
        tools: ToolRunner,
        output: AudioOutput,
        settings: Settings,
        bus: Bus,
    ) -> None:
        self._session = session
        self._frames = frames
        self._intents = intents
        self._listener = listener
        self._slower_model = slower_model
        self._queue = queue
        self._tools = tools
        self._output = output
        self._settings = settings
        self._bus = bus
        self._new_request = partial(
            LiveRequest,
            session=session,
            frames=frames,
            calls=calls,
            tools=tools,
            output=output,
            bus=bus,
        )
        self._last_answered: PendingTurn | None = None  # by Live, until it is asked the next

    def wake(self) -> None:
        """A spoken question is coming."""
        self._frames.set_active(True)
        self._session.connect()
        self._warm_if_needed()

    def sleep(self, stay_connected_s: float) -> None:
        self._frames.set_active(False)
        self._session.disconnect(stay_connected_s)

    def forget(self, since: float) -> None:
        self.drop_late_tool_call()
        self._session.forget(clock.now() - clock.age(since))

    def begin(self, question: Question, earlier: PendingTurn | None = None) -> PendingTurn:
        return PendingTurn(self._new_request(question, earlier.request if earlier else None))

    async def answer(self, turn: PendingTurn) -> Answer:
        """Raises the error of Live, once the question has ended and nobody else could answer."""
        try:
            with turn.request.choice.choosing():
                if turn.question.is_about_now and turn is not self.late_tool_call:
                    answer = await first_of(self._by_anyone(turn), self._tell_if_unreached(turn))
                else:
                    answer = await self._by_live(turn)
            return await self._retraction(turn) or answer
        except LiveError as error:
            failure = error
        except Exception:
            log.exception("a question failed unexpectedly")
            self._session.disconnect()
            self._session.report_failure(failure := LiveError.internal())
        await turn.question.audio.until_ended()
        if self._has_acted(turn):  # or the wearer would ask again, and have it done twice
            message = sentences(failure.message, msg("Some of what you asked may already be done."))
            raise LiveError(failure.cause, message, failure.fix, failure.advice)
        raise failure

    async def _by_anyone(self, turn: PendingTurn) -> Answer:
        if answer := await self._by_listener(turn):
            return answer
        if not await self._connects_in_time(turn.question):
            if answer := await self._by_device(turn):  # a command need not wait for a dead network
                return answer
            self._session.drop_if_offline()
        try:
            return await first_of(self._by_live(turn), self._by_device_if_urgent(turn))
        except LiveError as error:
            return (
                await self._by_device(turn)
                or await self._by_slower_model(turn, error)
                or await self._by_live_later(turn, error)
                or self._give_up(turn, error)
            )

    async def _by_listener(self, turn: PendingTurn) -> Answer | None:
        """A command that needs no wake word does the same when it has opened a turn."""
        question = turn.question
        if not (words := await self._listener.offer(question.text or question.audio.stream(0))):
            return None
        if question.text is None:
            turn.local_transcript = words
            self._bus.publish(Transcript("wearer", words))
        return Answer("", goodbye=True, by="device")  # whoever waited for it will speak

    # 1. Live

    async def _connects_in_time(self, question: Question) -> bool:
        session = self._session
        connection = session.connect(push_to_talk=question.push_to_talk)
        # Gemini may be back by now. Only a question still being spoken leaves time to find out.
        came_whole = question.audio.ended

        async def overdue() -> None:
            await question.audio.until_early_end()
            if came_whole or not session.unavailable:
                await question.audio.until_ended()
                await asyncio.sleep(_SIGN_OF_LIFE_S)

        if question.text is None:
            self._warm_if_needed()
        await first_of(connection.settled(), overdue())
        return connection.established or connection is not session.connection

    async def _by_live(self, turn: PendingTurn) -> Answer:
        already_sent = turn is self.late_tool_call
        self.drop_late_tool_call()
        answer = await turn.request.ask(already_sent=already_sent)
        self._last_answered = turn
        return answer

    @property
    def late_tool_call(self) -> PendingTurn | None:
        """The last question, if its reply was only a filler and the model has made a call since."""
        return self._last_answered if self._session.has_call else None

    def drop_late_tool_call(self) -> None:
        self._last_answered = None

    async def _tell_if_unreached(self, turn: PendingTurn) -> Answer:
        """Connecting can take seconds, and the wearer must not be left to wonder. Never returns."""
        await turn.question.audio.until_ended()
        unreached_s = 0.0
        while unreached_s < _UNREACHED_NOTICE_S:
            await asyncio.sleep(step_s := _UNREACHED_NOTICE_S / 4)
            unreached = not (self._session.connected or self._session.refused)
            unreached_s = unreached_s + step_s if unreached else 0
        if turn.question.aloud:
            await self._output.say(msg("I can't reach Gemini yet."))
        return await forever()

    # 2. The device

    def _warm_if_needed(self) -> None:
        if self._session.unavailable:
            self._intents.warm()

    async def _by_device_if_urgent(self, turn: PendingTurn) -> Answer:
        """The socket may be dead without our knowing. Stop and private cannot wait for that."""
        await turn.question.audio.until_ended()
        await asyncio.sleep(_SIGN_OF_LIFE_S)
        alive = turn.request.reply and turn.request.reply.alive
        if not alive and (answer := await self._by_device(turn, urgent_only=True)):
            return answer
        return await forever()

    async def _by_device(self, turn: PendingTurn, *, urgent_only: bool = False) -> Answer | None:
        question = turn.question
        if question.text is None and turn.local_transcript is None:
            self._intents.warm()
            turn.local_transcript = await self._transcribe(question.audio)
        if (
            not (words := question.text or turn.local_transcript)
            or not await question.audio.stands()
        ):
            return None
        answer = await self._intents.handle(
            words,
            question.id,
            # After an effect, the device would word it differently, and so do it a second time.
            urgent_only=urgent_only or self._has_acted(turn),
            frame=turn.request.frame,
        )
        if answer:
            if turn.local_transcript:
                self._bus.publish(Transcript("wearer", turn.local_transcript))
            self._session.record({"wearer": turn.words, "device": answer.text}, told=False)
        return answer

    async def _transcribe(self, audio: Recording) -> str:
        """Begins at an early end, and returns only after the real one."""
        while True:
            early_end = await audio.until_early_end()
            words = await self._intents.transcribe(bytes(audio))
            if not early_end or await early_end.holds():
                return words

    # 3. A slower model

    async def _by_slower_model(self, turn: PendingTurn, error: LiveError) -> Answer | None:
        question = turn.question
        if question.camera == "wanted":
            await turn.request.choice.wait()
        if error.cause not in _WORTH_A_FALLBACK:
            return None
        recap, effects = self._session.recap, self._tools.effects(question.id)
        situation = self._tools.briefing(with_tools=False)
        with suppress(LiveError):  # the first error is the one to tell
            text = await self._slower_model.answer(
                text=question.text,
                audio=bytes(question.audio),
                jpeg=turn.jpeg,
                instruction=prompt.fallback_instruction(self._settings, situation, recap, effects),
            )
            self._session.record({"wearer": turn.words, "you": text}, told=False)
            return Answer(text, by="interactions")
        return None

    # 4. The offline queue

    async def _by_live_later(self, turn: PendingTurn, error: LiveError) -> Answer | None:
        question = turn.question
        # Only the model could tell whether a follow-up was the wearer's, or a stranger's talk.
        if not (self._queue and error.cause is Cause.OFFLINE and turn.request.addressed):
            return None
        if not await self._queue.add(question, turn.jpeg, self._tools.effects(question.id)):
            return None
        if question.aloud:
            self._output.chime(Earcon.ERROR)
        return Answer(
            sentences(error.message, msg("I'll answer when it is back.")), goodbye=True, by="device"
        )

    async def _retraction(self, turn: PendingTurn) -> Answer | None:
        """Whoever answered "never mind", it takes back the last question that waits."""
        if not (self._queue and self._queue.waiting and turn.question.is_about_now):
            return None
        last = self._queue.waiting[-1].id
        if not await self._intents.is_retraction(turn.words):
            return None
        try:
            await self._queue.drop([last])
        except StoreError:
            return Answer(msg("I could not drop your waiting question."), goodbye=True, by="device")
        return Answer(msg("I dropped your last waiting question."), goodbye=True, by="device")

    # 5. Nobody

    def _give_up(self, turn: PendingTurn, error: LiveError) -> Answer:
        """Raise the error, unless the wearer could yet make the device understand."""
        if self._queue and error.cause is Cause.OFFLINE and not turn.request.addressed:
            raise LiveError(error.cause, error.message, error.fix, _WAKE_ME_FIRST) from error
        audio, words = bytes(turn.question.audio), turn.local_transcript or ""
        if (reason := self._intents.rejection_reason(audio, words)) and not self._has_acted(turn):
            return Answer(sentences(error.message, reason), by="device")
        raise error

    def _has_acted(self, turn: PendingTurn) -> bool:
        return bool(self._tools.effects(turn.question.id))

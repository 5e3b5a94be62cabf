"""Who answers: Live, or else the device, or else a slower model, or else Live later."""

import asyncio
import logging
from contextlib import closing, suppress

from earsight.config.settings import Settings
from earsight.conversation import prompt
from earsight.conversation.backlog import Backlog
from earsight.conversation.online.exchange import Exchange
from earsight.conversation.online.health import Health
from earsight.conversation.online.line import Line
from earsight.conversation.online.pictures import Pictures
from earsight.conversation.online.sending import Sending
from earsight.conversation.question import Question
from earsight.conversation.waits import first_of, for_ever
from earsight.events import Bus, Earcon, Transcript
from earsight.live import Cause, Fault
from earsight.ports import Answer, Commands, Fallback, Tools, Voice
from earsight.store import StoreError

log = logging.getLogger(__name__)

_MUTE_S = 1.5  # a healthy turn has shown a sign of life by then
_UNREACHED_NOTICE_S = 1.8
_WORTH_A_FALLBACK = (Cause.SPENT, Cause.OFFLINE, Cause.DROPPED, Cause.STALLED)
_WAKE_ME_FIRST = "To have a question wait, wake me and ask it again."


class Answering:
    def __init__(
        self,
        exchange: Exchange,
        line: Line,
        pictures: Pictures,
        health: Health,
        *,
        commands: Commands,
        fallback: Fallback,
        backlog: Backlog | None,
        tools: Tools,
        voice: Voice,
        settings: Settings,
        bus: Bus,
    ) -> None:
        self._exchange = exchange
        self._line = line
        self._pictures = pictures
        self._health = health
        self._commands = commands
        self._fallback = fallback
        self._backlog = backlog
        self._tools = tools
        self._voice = voice
        self._settings = settings
        self._bus = bus

    def prepare(self) -> None:
        """A spoken question is coming."""
        self._pictures.attend(True)
        self._line.open()
        self._warm_if_needed()

    async def answer(self, question: Question) -> Answer:
        """Raises the `Fault` of Live, once the question has ended and nobody else could answer."""
        try:
            return await self._unless_retraction(question, await self._find_answer(question))
        except Fault as fault:
            failure = fault
        except Exception:
            log.exception("a question failed unexpectedly")
            self._line.hang_up()
            self._health.failed(failure := Fault.internal())
        await question.ended.wait()
        if self._has_acted(question):  # or the wearer would ask again, and have it done twice
            message = f"{failure.message} Some of what you asked may already be done."
            raise Fault(failure.cause, message, failure.fix, failure.advice)
        raise failure

    async def _find_answer(self, question: Question) -> Answer:
        if question.uses_camera:
            self._pictures.attend(True)
        with closing(Sending(question, self._pictures)) as sending:
            if not question.is_about_now or question is self._exchange.unfinished:
                return await self._exchange.ask(question, sending)
            return await first_of(self._by_anyone(question, sending), self._notice(question))

    async def _unless_retraction(self, question: Question, answer: Answer) -> Answer:
        """Whoever answered "never mind", it takes back the last question that waits."""
        backlog = self._backlog
        if not (backlog and backlog.waiting and question.is_about_now):
            return answer
        last = backlog.waiting[-1].id
        if not await self._commands.is_retraction(question.words):
            return answer
        try:
            await backlog.drop([last])
        except StoreError:
            return Answer("I could not drop your waiting question.", goodbye=True, by="device")
        return Answer("I dropped your last waiting question.", goodbye=True, by="device")

    async def _by_anyone(self, question: Question, sending: Sending) -> Answer:
        if not await self._is_connected_in_time(question):
            if answer := await self._by_device(question):
                return answer
            self._line.drop_if_offline()
        try:
            return await first_of(self._exchange.ask(question, sending), self._if_urgent(question))
        except Fault as fault:
            await question.ended.wait()
            if answer := await self._instead_of_live(question, sending, fault):
                return answer
            if self._backlog and question.follow_up and fault.cause is Cause.OFFLINE:
                raise Fault(fault.cause, fault.message, fault.fix, _WAKE_ME_FIRST) from fault
            excuse = self._commands.excuse(bytes(question.audio), question.recognised or "")
            if excuse and not self._has_acted(question):
                return Answer(f"{fault.message} {excuse}", by="device")
            raise

    async def _instead_of_live(
        self, question: Question, sending: Sending, fault: Fault
    ) -> Answer | None:
        if answer := await self._by_device(question):
            return answer
        if question.camera == "wanted":
            await sending.glance()
        if fault.cause in _WORTH_A_FALLBACK:
            with suppress(Fault):  # the first fault is the one to tell
                return await self._by_fallback(question)
        # Only the model could tell whether a follow-up was the wearer's, or a stranger's talk.
        backlog = self._backlog if fault.cause is Cause.OFFLINE and not question.follow_up else None
        if backlog and await backlog.keep(question, self._tools.effects(question.id)):
            if question.aloud:
                self._voice.chime(Earcon.ERROR)
            later = f"{fault.message} I'll answer when it is back."
            return Answer(later, goodbye=True, by="device")
        return None

    async def _is_connected_in_time(self, question: Question) -> bool:
        connection = self._line.open(held=question.held)
        # Gemini may be back by now. Only a question still being spoken gives the dial time to tell.
        came_whole = question.ended.is_set()

        async def overdue() -> None:
            await question.ended.wait()
            if came_whole or not self._health.away:
                await asyncio.sleep(_MUTE_S)

        if question.text is None:
            self._warm_if_needed()
        await first_of(connection.dialled(), overdue())
        return connection.link is not None or connection is not self._line.connection

    async def _if_urgent(self, question: Question) -> Answer:
        """The socket may be dead without our knowing. Stop and private cannot wait for that."""
        await question.ended.wait()
        await asyncio.sleep(_MUTE_S)
        alive = question.reply and question.reply.alive
        if not alive and (answer := await self._by_device(question, urgent_only=True)):
            return answer
        return await for_ever()

    async def _by_device(self, question: Question, *, urgent_only: bool = False) -> Answer | None:
        if question.text is None and question.recognised is None:
            self._commands.warm()
            await question.ended.wait()
            question.recognised = await self._commands.transcribe(bytes(question.audio))
        words = question.text or question.recognised
        # After an effect, the device would word it differently, and so do it a second time.
        urgent_only |= self._has_acted(question)
        answer = words and await self._commands.obey(
            words, question.id, urgent_only=urgent_only, frame=question.frame
        )
        if not answer:
            return None
        if question.recognised:
            self._bus.publish(Transcript("wearer", question.recognised))
        self._line.record({"wearer": question.words, "device": answer.text}, told=False)
        return answer

    async def _by_fallback(self, question: Question) -> Answer:
        effects = self._tools.effects(question.id)
        text = await self._fallback.answer(
            text=question.text,
            audio=bytes(question.audio),
            jpeg=question.view.jpeg if question.view else None,
            instruction=prompt.fallback_instruction(self._settings, self._line.recap, effects),
        )
        self._line.record({"wearer": question.words, "you": text}, told=False)
        return Answer(text, by="interactions")

    async def _notice(self, question: Question) -> Answer:
        """A dial can hang for seconds, and the wearer must not be left to wonder. Never returns."""
        await question.ended.wait()
        unreached_s = 0.0
        while unreached_s < _UNREACHED_NOTICE_S:
            await asyncio.sleep(step_s := _UNREACHED_NOTICE_S / 4)
            unreached = not (self._line.connected or self._health.refuses)
            unreached_s = unreached_s + step_s if unreached else 0
        if question.aloud:
            await self._voice.say("I can't reach Gemini yet.")
        return await for_ever()

    def _has_acted(self, question: Question) -> bool:
        return bool(self._tools.effects(question.id))

    def _warm_if_needed(self) -> None:
        if self._health.away:
            self._commands.warm()

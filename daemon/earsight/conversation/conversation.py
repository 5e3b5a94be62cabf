"""Sound and gestures become questions, and each of those ends in an answer or a reason."""

import asyncio
from collections import deque
from contextlib import suppress
from math import inf

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.conversation.exchange import Exchange
from earsight.conversation.floor import BeginTurn, Do, Phase
from earsight.conversation.question import Question
from earsight.conversation.stage import LostFloor, Stage
from earsight.events import Bus, Earcon, State, Transcript
from earsight.live import Fault
from earsight.ports import Answer, Hearing, Sound, Unanswered, View, Voice
from earsight_drivers.types import Gesture

_PRE_ROLL_S = 0.35  # the detector misses a soft first consonant
_RECENT_SOUNDS = 100
_EXPLAIN_AGAIN_S = 600
_UNDERSTUDY_NOTICE = "Gemini Live is unavailable, so a slower model answers, and it cannot act."


class Conversation:
    """Implements `ports.Talk`."""

    def __init__(
        self, exchange: Exchange, hearing: Hearing, voice: Voice, settings: Settings, bus: Bus
    ) -> None:
        self.stage = Stage(settings.listen, hearing, voice, bus, self._on_command)
        self.decision: asyncio.Future[bool] | None = None
        """Where the gesture goes that answers a read-back."""
        self._exchange = exchange
        self._hearing = hearing
        self._voice = voice
        self._settings = settings
        self._bus = bus
        self._recent: deque[Sound] = deque(maxlen=_RECENT_SOUNDS)
        self._spoken: Question | None = None  # from its first word until it has been dealt with
        self._last_answer = Answer("I have not answered anything yet.")
        self._explained = ("", -inf)

    @property
    def state(self) -> State:
        return self.stage.floor.state

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listen())
                tasks.create_task(self._follow_afterthoughts())
        finally:
            self.stage.stop()
            self._exchange.calls.stop()
            self._exchange.pictures.attend(False)
            await self._exchange.line.shut_down()

    def gesture(self, gesture: Gesture) -> None:
        self.stage.obey(self.stage.floor.gesture(gesture, now()))

    async def ask(
        self, text: str | None, *, audio: bytes = b"", image: View | None = None, aloud: bool
    ) -> Answer:
        async def work() -> Answer:
            question = Question(text, bytearray(audio), image, held=text is None, aloud=aloud)
            question.end()
            if text:
                self._bus.publish(Transcript("wearer", text))
            return await self._answer(question)

        try:
            return await self.stage.when_free(work, awaited=aloud, pressing=True)
        except LostFloor:
            raise Unanswered("The wearer interrupted the answer.", "Ask again.") from None

    async def deliver(self, answer: Answer) -> None:
        """Finish speaking an answer that has come."""
        if answer.text or answer.audio:
            self._last_answer = answer
        if answer.text and not answer.audio:
            await self._voice.say(answer.text, self._settings.gemini.language)
        await self._voice.played()

    async def _listen(self) -> None:
        stage, floor = self.stage, self.stage.floor
        async for sound in self._hearing.sounds():
            self._recent.append(sound)
            if self._spoken and floor.phase is Phase.CAPTURING:
                self._spoken.hear(sound.pcm)
                if self._spoken.ended.is_set():
                    stage.obey(floor.end_turn(sound.at))
            stage.obey(floor.hear(sound, speaking=self._voice.speaking))

    async def _follow_afterthoughts(self) -> None:
        async def work() -> None:
            if question := self._exchange.resumed:
                await self._answer_if_possible(question)

        while True:
            await self._exchange.afterthought()
            with suppress(LostFloor):
                await self.stage.when_free(work)

    def _on_command(self, command: Do | BeginTurn) -> None:
        exchange = self._exchange
        match command:
            case BeginTurn():
                self._spoken = self._question_for(command)
                self.stage.start(self._answer_if_possible(self._spoken))
            case Do.END_TURN if self._spoken:
                self._spoken.end()
            case Do.WAKE:
                exchange.pictures.attend(True)
                exchange.line.open()
            case Do.SLEEP | Do.DOZE:
                exchange.pictures.attend(False)
                exchange.line.hang_up(self._settings.listen.follow_up_s * (command is Do.DOZE))
            case Do.STOP:
                self._spoken = None
                exchange.calls.stop()
            case Do.REPEAT:
                self.stage.start(self._repeat())
            case Do.APPROVE | Do.REFUSE if self.decision and not self.decision.done():
                self.decision.set_result(command is Do.APPROVE)

    def _question_for(self, turn: BeginTurn) -> Question:
        question = Question(began_at=turn.began_at, follow_up=turn.follow_up, held=turn.held)
        since = turn.began_at - _PRE_ROLL_S
        earlier = self._spoken
        if earlier and not earlier.replied and not (turn.held and earlier.ended_at):
            # The wearer only paused for thought: it is all one question.
            question.id, question.began_at = earlier.id, earlier.began_at
            question.follow_up = earlier.follow_up
            question.hear(bytes(earlier.audio))
            since = max(since, earlier.ended_at or now())
        for sound in self._recent:
            if sound.at > since:
                question.hear(sound.pcm)
        return question

    async def _answer_if_possible(self, question: Question) -> None:
        with suppress(Unanswered):  # the wearer has been told
            await self._answer(question)

    async def _answer(self, question: Question) -> Answer:
        self._exchange.pictures.attend(True)
        try:
            answer = await self._exchange.ask(question)
        except Fault as fault:
            await self._explain(fault, question)
            raise Unanswered(fault.message, fault.fix) from None
        if question is self._spoken:
            self._spoken = None
        if answer.by == "live":
            self._explained = ("", -inf)
        if question.aloud:
            if answer.by == "interactions" and self._explained[0] != _UNDERSTUDY_NOTICE:
                self._explained = (_UNDERSTUDY_NOTICE, now())
                await self._voice.say(_UNDERSTUDY_NOTICE)
            self.stage.goodbye = answer.goodbye
            await self.deliver(answer)
        return answer

    async def _explain(self, fault: Fault, question: Question) -> None:
        await question.ended.wait()  # never talk over the wearer
        if not question.aloud:
            return
        self._spoken, self.stage.goodbye = None, True
        message, explained_at = self._explained
        self._voice.chime(Earcon.ERROR)
        if fault.message == message and now() < explained_at + _EXPLAIN_AGAIN_S:
            await self._voice.say("Gemini is still unavailable.")
        else:
            self._explained = (fault.message if fault.cause.lasting else "", now())
            await self._voice.say(fault.message)
        await self._voice.played()

    async def _repeat(self) -> None:
        self._voice.play(self._last_answer.audio)
        await self.deliver(self._last_answer)

"""Sound and gestures become questions, and each of those ends in an answer or a reason."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.conversation.answering import Answering
from earsight.conversation.chronicle import Chronicle
from earsight.conversation.delivery import Delivery
from earsight.conversation.floor import BeginTurn, Do, Phase
from earsight.conversation.listener import Listener
from earsight.conversation.question import Question
from earsight.conversation.stage import LostFloor, Stage
from earsight.events import Bus, Event, Forgotten, SettingsChanged, State, Transcript
from earsight.live import Cause, Fault
from earsight.ports import Answer, Hearing, Private, Turn, Unanswered, View, Voice
from earsight_drivers.types import Gesture

_STILL_IN_MIND_S = 45  # past this, the wearer needs telling which question is being answered


class Conversation:
    """Implements `ports.Talk`."""

    def __init__(
        self,
        answering: Answering,
        hearing: Hearing,
        voice: Voice,
        settings: Settings,
        bus: Bus,
        *,
        on_turn: Callable[[Turn], None] = lambda turn: None,
        on_end_privacy: Callable[[], None] = lambda: None,
    ) -> None:
        self.stage = Stage(settings.listen, hearing, voice, bus, self._on_command)
        self.listener = Listener(hearing, voice, self.stage)
        self.answering = answering
        self.delivery = Delivery(voice, settings.gemini)
        self._exchange = answering.exchange
        self._chronicle = Chronicle(on_turn)
        self._voice = voice
        self._settings = settings
        self._bus = bus
        self._on_end_privacy = on_end_privacy

    @property
    def state(self) -> State:
        return self.stage.floor.state

    @property
    def last_answer(self) -> Answer:
        return self.delivery.last_answer

    async def run(self) -> None:
        try:
            with self._bus.subscribed(self._on_event):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self.listener.run())
                    tasks.create_task(self._follow_afterthoughts())
                    if backlog := self.answering.backlog:
                        tasks.create_task(backlog.run(self._answer_late))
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
            if self.state is State.PRIVATE:  # which may be just what was asked for
                return Answer("Privacy is on.", by="device")
            raise Unanswered("The wearer interrupted the answer.", "Ask again.") from None

    def set_private(self, private: bool, saying: str = "") -> None:
        self.stage.obey(self.stage.floor.set_private(private))
        if backlog := self.answering.backlog:
            backlog.hold(private)
        if private:
            self.listener.forget()
        if saying and self.stage.floor.phase is Phase.IDLE:
            self.stage.floor.take(Phase.BUSY)
            self.stage.start(self._say(saying))

    async def forget(self, since: float) -> None:
        self.listener.forget()
        self.delivery.forget()
        self._exchange.forget(since)
        self._bus.publish(Forgotten())
        if backlog := self.answering.backlog:
            await backlog.forget(since)

    def resume(self, turns: Sequence[Turn]) -> None:
        self._exchange.forget(since=0)
        for turn in turns:
            self._exchange.line.record({"wearer": turn.heard, "you": turn.said}, told=True)
            self._chronicle.continue_with(turn.conversation)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self._exchange.line.retire()

    def _on_command(self, command: Do | BeginTurn) -> None:
        exchange = self._exchange
        match command:
            case BeginTurn():
                self.stage.start(self._answer_if_possible(self.listener.begin(command)))
            case Do.END_TURN if self.listener.question:
                self.listener.question.end()
            case Do.WAKE:
                exchange.pictures.attend(True)
                self.answering.prepare()
            case Do.SLEEP | Do.DOZE:
                exchange.pictures.attend(False)
                exchange.line.hang_up(self._settings.listen.follow_up_s * (command is Do.DOZE))
            case Do.STOP:
                self.listener.question = None
                exchange.calls.stop()
            case Do.REPEAT:
                self.stage.start(self.delivery.repeat())
            case Do.END_PRIVACY:
                self._on_end_privacy()

    async def _follow_afterthoughts(self) -> None:
        async def work() -> None:
            if question := self._exchange.resumed:
                await self._answer_if_possible(question)

        while True:
            await self._exchange.afterthought()
            try:
                await self.stage.when_free(work)
            except (LostFloor, Private):
                self._exchange.drop_afterthought()

    async def _answer_late(self, question: Question) -> bool:
        """Return whether the question has been dealt with."""

        async def work() -> bool:
            if (question.kept_s or 0) > _STILL_IN_MIND_S:
                await self._voice.say("About your earlier question.")
            try:
                await self._answer(question)
            except Unanswered as error:
                return not _waits_on(error.__cause__, question)
            return True

        try:
            return await self.stage.when_free(work)
        except (LostFloor, Private):
            return question.replied

    async def _answer_if_possible(self, question: Question) -> None:
        with suppress(Unanswered):  # the wearer has been told
            await self._answer(question)

    async def _answer(self, question: Question) -> Answer:
        self._exchange.pictures.attend(True)
        answer = None
        try:
            answer = await self.answering.answer(question)
            self.listener.dealt_with(question)
            if question.aloud:
                self.stage.goodbye = answer.goodbye
                await self.delivery.deliver(answer)
        except Fault as fault:
            self.listener.dealt_with(question)
            if not _waits_on(fault, question):
                self._chronicle.failed(question, fault.message)
                if question.aloud:
                    self.stage.goodbye = True
                    await self.delivery.explain(fault)
            raise Unanswered(fault.message, fault.fix) from fault
        except asyncio.CancelledError:
            if not self.listener.goes_on(question):
                self._chronicle.interrupted(question, answer, self._voice.cut_bytes)
            raise
        self._chronicle.answered(question, answer)
        return answer

    async def _say(self, text: str) -> None:
        await self._voice.say(text)
        await self._voice.played()


def _waits_on(fault: BaseException | None, question: Question) -> bool:
    """A question that has waited for the network, and lost it again, goes on waiting quietly."""
    offline = isinstance(fault, Fault) and fault.cause is Cause.OFFLINE
    return offline and question.kept_s is not None

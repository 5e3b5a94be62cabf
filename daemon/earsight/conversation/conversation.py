"""Builds the conversation's pieces, and is all that the other parts see of them."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.conversation.announcing.herald import Herald
from earsight.conversation.announcing.queue import Announcements
from earsight.conversation.announcing.read_back import ReadBack
from earsight.conversation.answering import Answering
from earsight.conversation.backlog import Backlog
from earsight.conversation.chronicle import Chronicle
from earsight.conversation.delivery import Delivery
from earsight.conversation.floor.listener import Listener
from earsight.conversation.floor.rules import BeginTurn, Do, Phase
from earsight.conversation.floor.stage import LostFloor, Stage
from earsight.conversation.online.calls import Calls
from earsight.conversation.online.exchange import Exchange
from earsight.conversation.online.health import Health
from earsight.conversation.online.line import Line
from earsight.conversation.online.pictures import Pictures
from earsight.conversation.question import Question
from earsight.conversation.turns import Turns
from earsight.events import Bus, Event, Forgotten, Pressed, SettingsChanged, State, Transcript
from earsight.live import Cause, Fault, Live
from earsight.ports import (
    Answer,
    Commands,
    Fallback,
    Hearing,
    Private,
    Sight,
    Tools,
    Turn,
    Unanswered,
    View,
    Voice,
    WaitingQuestion,
)
from earsight.problems import Problems
from earsight.store import Store
from earsight_drivers.types import Gesture

_ERASED = "The question was dropped by an erasure."


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    hearing: Hearing
    sight: Sight
    voice: Voice
    live: Live
    fallback: Fallback
    commands: Commands
    tools: Tools
    announcements: Announcements
    store: Store


class Conversation:
    """Implements `ports.Talk`. Without `announcing`, it speaks only when it is asked."""

    def __init__(
        self,
        around: Surroundings,
        settings: Settings,
        bus: Bus,
        problems: Problems,
        *,
        announcing: bool,
    ) -> None:
        voice, tools, queue = around.voice, around.tools, around.announcements
        self._around = around
        self._settings = settings
        self._bus = bus
        self._erasures = 0
        self._erased_question = ""
        self.on_turn: Callable[[Turn], None] = lambda turn: None
        self.on_end_privacy: Callable[[], None] = lambda: None

        self._stage = stage = Stage(settings.listen, around.hearing, voice, bus, self._on_command)
        self._listener = listener = Listener(around.hearing, voice, stage)

        self._health = health = Health(problems)
        self._line = line = Line(around.live, tools, health, settings, bus)
        self._pictures = pictures = Pictures(around.sight, line, settings.camera, bus)
        self._calls = Calls(tools, pictures, settings.gemini)
        self._exchange = exchange = Exchange(line, self._calls, health, tools, voice, bus)

        backlog = Backlog(around.store, around.live, around.sight, voice, queue, health, problems)
        self._backlog = backlog
        self._answering = answering = Answering(
            exchange,
            line,
            pictures,
            health,
            commands=around.commands,
            fallback=around.fallback,
            backlog=backlog if announcing else None,
            tools=tools,
            voice=voice,
            settings=settings,
            bus=bus,
        )
        self._delivery = delivery = Delivery(voice, settings.gemini)
        self._chronicle = Chronicle(self._on_turn)
        self._turns = Turns(stage, listener, answering, delivery, self._chronicle, voice)

        read_back = ReadBack(queue, stage, listener, voice, around.commands)
        herald = Herald(queue, stage, read_back, answering, delivery, line, voice)
        self._herald = herald if announcing else None

    @property
    def state(self) -> State:
        return self._stage.floor.state

    @property
    def last_answer(self) -> Answer:
        return self._delivery.last_answer

    @property
    def waiting_questions(self) -> Sequence[WaitingQuestion]:
        return self._backlog.waiting

    async def prepare(self) -> None:
        """A missing key is then in the status before anybody asks."""
        await self._backlog.load()
        try:
            await self._around.live.prepare()
        except Fault as fault:
            self._health.failed(fault)

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listener.run())
                tasks.create_task(self._follow_afterthoughts())
                if self._herald:
                    tasks.create_task(self._backlog.run(self._turns.take_late))
                    tasks.create_task(self._herald.run())
                    tasks.create_task(self._turns.make_up_for_missed())
        finally:
            self._stage.stop()
            self._calls.stop()
            self._pictures.attend(False)
            await self._line.shut_down()

    def notice(self, event: Event) -> None:
        if isinstance(event, Pressed):
            self.gesture(event.gesture)
        elif isinstance(event, SettingsChanged):
            self._line.retire()

    def gesture(self, gesture: Gesture) -> None:
        self._stage.obey(self._stage.floor.gesture(gesture, now()))

    async def ask(
        self,
        text: str | None,
        *,
        audio: bytes = b"",
        image: View | None = None,
        look: bool = False,
        aloud: bool,
    ) -> Answer:
        erasures = self._erasures

        async def work() -> Answer:
            if self._erasures != erasures:  # while it waited for the floor
                raise Fault(Cause.DECLINED, _ERASED, "Ask again.")
            question = Question(text, bytearray(audio), image, held=text is None, aloud=aloud)
            question.camera = "wanted" if look and not image else "unwanted"
            question.end()
            if text:
                self._bus.publish(Transcript("wearer", text))
            return await self._turns.take(question)

        try:
            return await self._stage.when_free(work, awaited=aloud, pressing=True)
        except Fault as fault:
            raise Unanswered(fault.message, fault.fix) from fault
        except LostFloor:
            if self.state is State.PRIVATE:  # which may be just what was asked for
                return Answer("Privacy is on.", by="device")
            erased = self._erasures != erasures
            why = _ERASED if erased else "The wearer interrupted the answer."
            raise Unanswered(why, "Ask again.") from None

    def set_private(self, private: bool, saying: str = "") -> None:
        floor = self._stage.floor
        self._stage.obey(floor.set_private(private))
        self._backlog.hold(private)
        if private:
            self._listener.forget()
        if saying and floor.phase is Phase.IDLE:
            floor.take(Phase.BUSY)
            self._stage.start(self._delivery.say(saying))

    async def drop_waiting(self, id: str) -> bool:
        if waits := any(each.id == id for each in self._backlog.waiting):
            await self._backlog.drop([id])
        return waits

    def held_back(self) -> AbstractContextManager[None]:
        return self._stage.held_back()

    async def forget(self, since: float) -> None:
        self._erasures += 1
        await self._abandon_question()
        self._drop_context(since)
        self._around.announcements.forget(since)
        await self._backlog.forget(since)

    async def erase(self, questions: Collection[str]) -> None:
        question = self._turns.in_hand
        if question and any(id in questions for id in (question.id, *self._chronicle.recent)):
            self._erasures += 1
            await self._abandon_question()  # its answer may draw on them
        self._drop_context(since=0)
        self._around.tools.erase(questions)
        self._around.announcements.erase(questions)
        await self._backlog.drop(questions)

    def resume(self, turns: Sequence[Turn]) -> None:
        self._exchange.forget(since=0)
        for turn in turns:
            self._line.record({"wearer": turn.heard, "you": turn.said}, told=True)
            self._chronicle.continue_after(turn)

    async def _abandon_question(self) -> None:
        """Or it would go on, to send, store and do what has just been erased."""
        if not (question := self._turns.in_hand):
            return
        self._erased_question = question.id
        if not self._calls.awaits(question.id, "forget"):  # else its asker wants to hear the result
            self._around.tools.erase([question.id])
            await self._stage.abandon()
            self._erased_question = ""  # an older one from the queue may be asked again

    def _on_turn(self, turn: Turn) -> None:
        if turn.question == self._erased_question:
            self._drop_context(turn.asked_at)
        else:
            self.on_turn(turn)

    def _drop_context(self, since: float) -> None:
        self._listener.forget()
        self._delivery.forget()
        self._exchange.forget(since)
        self._bus.publish(Forgotten())

    def _on_command(self, command: Do | BeginTurn) -> None:
        match command:
            case BeginTurn():
                self._stage.start(self._turns.take_if_possible(self._listener.begin(command)))
            case Do.END_TURN if self._listener.question:
                self._listener.question.end()
            case Do.WAKE:
                self._answering.prepare()
            case Do.SLEEP | Do.DOZE:
                self._pictures.attend(False)
                self._line.hang_up(self._settings.listen.follow_up_s * (command is Do.DOZE))
            case Do.STOP:
                self._listener.question = None
                self._calls.stop()
            case Do.REPEAT:
                self._stage.start(self._delivery.repeat())
            case Do.END_PRIVACY:
                self.on_end_privacy()

    async def _follow_afterthoughts(self) -> None:
        async def work() -> None:
            if question := self._exchange.unfinished:
                await self._turns.take_if_possible(question)

        while True:
            await self._exchange.afterthought()
            try:
                await self._stage.when_free(work)
            except (LostFloor, Private):
                self._exchange.drop_afterthought()

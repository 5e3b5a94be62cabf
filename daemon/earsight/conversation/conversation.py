"""All that the other parts see of the conversation: asking, gestures, privacy and erasing."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, suppress

from earsight.audio.input import AudioInput
from earsight.audio.output import AudioOutput
from earsight.audio.speaker_id import SpeakerId
from earsight.config.settings import Settings
from earsight.conversation.announcements import AnnouncementQueue
from earsight.conversation.announcer import AnnouncementPlayer
from earsight.conversation.capture import Capture
from earsight.conversation.confirmation import ReadBack
from earsight.conversation.delivery import AnswerPlayer
from earsight.conversation.enrolment import VoiceEnrolment
from earsight.conversation.offline_queue import OfflineQueue
from earsight.conversation.pipeline import FallbackChain
from earsight.conversation.scheduler import Private, TurnLost, TurnScheduler
from earsight.conversation.turns import TurnRunner
from earsight.events import (
    BriefingChanged,
    Bus,
    Earcon,
    Event,
    Forgotten,
    Pressed,
    SettingsChanged,
    State,
    Transcript,
)
from earsight.gemini.fallback import GeminiFallback
from earsight.gemini.live import Cause, LiveError
from earsight.i18n import msg
from earsight.intents.engine import IntentEngine
from earsight.intents.listener import CommandListener
from earsight.live.frames import FrameSender
from earsight.live.question import Question, Recording
from earsight.live.session import LiveSession
from earsight.live.tool_calls import ToolCalls
from earsight.storage.history import HistoryWriter
from earsight.timers.ringer import Ringer
from earsight.tools.runner import ToolRunner
from earsight.types import Announcement, Answer, ToolError, Turn, View
from earsight.vision.frames import FrameSelector
from earsight_drivers.types import Gesture

_ERASED = msg("The question was dropped by an erasure.")
NO_MICROPHONE = msg("I cannot listen, because no microphone is connected.")
_STILL_IN_MIND_S = 45  # past this, the wearer needs telling which question is being answered


class Unanswered(Exception):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")


class Withdrawn(Unanswered):
    """The wearer stopped or erased the question, so nothing went wrong."""


class Conversation:
    """Without `announcing`, it speaks only when it is asked."""

    def __init__(
        self,
        *,
        audio: AudioInput,
        output: AudioOutput,
        voices: SpeakerId,
        camera: FrameSelector,
        session: LiveSession,
        intents: IntentEngine,
        listener: CommandListener,
        slower_model: GeminiFallback,
        queue: OfflineQueue,
        tools: ToolRunner,
        announcements: AnnouncementQueue,
        ringer: Ringer,
        history: HistoryWriter,
        settings: Settings,
        bus: Bus,
        announcing: bool,
    ) -> None:
        self._audio = audio
        self._output = output
        self._session = session
        self._listener = listener
        self._intents = intents
        self._tools = tools
        self._announcements = announcements
        self._ringer = ringer
        self._bus = bus
        self._announcing = announcing
        self._erasures = 0
        self.queue = queue

        frames = FrameSender(camera, session, settings.camera, bus)
        self._calls = calls = ToolCalls(tools, frames, settings.gemini)
        self._player = player = AnswerPlayer(output, announcements, settings.gemini)
        self._chain = chain = FallbackChain(
            session=session,
            frames=frames,
            calls=calls,
            intents=intents,
            listener=listener,
            slower_model=slower_model,
            queue=queue if announcing else None,
            tools=tools,
            output=output,
            settings=settings,
            bus=bus,
        )
        self._turns = turns = TurnRunner(chain, calls, player, output, history, bus)
        self._capture = capture = Capture()
        self._scheduler = scheduler = TurnScheduler(
            audio, output, capture, chain, turns, player, voices, settings.listen, bus
        )
        self._enrolment = VoiceEnrolment(voices, scheduler, capture, output)
        read_back = ReadBack(announcements, scheduler, capture, output, intents)
        self._announcer = AnnouncementPlayer(
            announcements, scheduler, read_back, chain, player, session, output
        )
        self.held_back = scheduler.held_back

    @property
    def state(self) -> State:
        return self._scheduler.state

    async def prepare(self) -> None:
        """The slow part of the first connection. It may already be listening."""
        await self._session.prepare()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._scheduler.run())
                tasks.create_task(self._answer_late_tool_calls())
                tasks.create_task(self._listener.run())
                if self._announcing:
                    tasks.create_task(self.queue.run(self._answer_queued))
                    tasks.create_task(self._announcer.run())
                    tasks.create_task(self._replay_missed_answers())
        finally:
            self._turns.stop()
            self._chain.sleep(0)
            await self._session.shut_down()

    def gesture(self, gesture: Gesture) -> None:
        """A tap stops an alarm, unless it is meant for a question, an answer or a read-back."""
        rings = gesture is Gesture.TAP and self._ringer.ringing
        if rings and self._announcer.plays_alarm:
            self._ringer.acknowledge()
            self._scheduler.gesture(gesture)
        elif rings and self.state is State.PRIVATE:
            self._ringer.acknowledge()
            self._output.chime(Earcon.SLEEPING)
        elif rings and self.state is State.ASLEEP:  # they may not have heard it, so it is named
            self._announcements.post(Announcement(self._ringer.acknowledge()))
        elif self.lacks_microphone_for(gesture):
            self._announcements.post(Announcement(NO_MICROPHONE, Earcon.ERROR))
        else:
            self._scheduler.gesture(gesture)

    def lacks_microphone_for(self, gesture: Gesture) -> bool:
        """It would open a turn in which only silence could be heard."""
        wakes = gesture is Gesture.TAP and self.state is State.ASLEEP and not self._ringer.ringing
        holds = gesture is Gesture.HOLD and self.state is not State.PRIVATE
        return (wakes or holds) and not self._audio.has_microphone

    def on_event(self, event: Event) -> None:
        self._listener.on_event(event)
        match event:
            case Pressed():
                self.gesture(event.gesture)
            case SettingsChanged() | BriefingChanged():
                self._session.retire()
            case Forgotten():
                self._capture.clear()

    async def ask(
        self,
        text: str | None,
        *,
        audio: bytes = b"",
        image: View | None = None,
        look: bool = False,
        aloud: bool,
    ) -> Answer:
        """Wait for the turn, and return the answer or raise `Unanswered` or `Private`."""
        erasures = self._erasures

        async def work() -> Answer:
            if self._erasures != erasures:  # while it waited for the turn
                raise LiveError(Cause.DECLINED, _ERASED, "Ask again.")
            question = Question(
                text=text,
                audio=Recording.whole(audio),
                image=image,
                camera="wanted" if look and not image else "unwanted",
                push_to_talk=text is None,
                aloud=aloud,
            )
            if text:
                self._bus.publish(Transcript("wearer", text))
            return await self._scheduler.answer(self._chain.begin(question))

        try:
            return await self._scheduler.when_free(work, awaited=aloud, pressing=True)
        except LiveError as error:
            ending = Withdrawn if self._erasures != erasures else Unanswered
            raise ending(error.message, error.fix) from error
        except TurnLost:
            if self.state is State.PRIVATE:  # which may be just what was asked for
                return Answer(msg("Privacy is on."), by="device")
            why = (
                _ERASED if self._erasures != erasures else msg("The wearer interrupted the answer.")
            )
            raise Withdrawn(why, "Ask again.") from None

    async def command(self) -> str:
        """The name of the command that the device itself finds in the question in hand, if any."""
        question = self._turns.current
        if not question or question.system_initiated or question.is_old:
            return ""
        await question.audio.until_ended()
        words = question.text or await self._intents.transcribe(bytes(question.audio))
        command = await self._intents.command_in(words)
        return command.name if command else ""

    async def enrol(self) -> None:
        """Learn the wearer's voice as the owner's, or raise `ToolError`."""
        try:
            await self._enrolment.run()
        except Private:
            raise ToolError(msg("Privacy is on, so the microphone is off.")) from None

    def interpreting(self) -> AbstractContextManager[None]:
        """Meanwhile others talk to the device, so only the wake word or a hold opens a turn."""
        return self._scheduler.interpreting()

    async def end(self) -> None:
        """Go to sleep at the next quiet moment, with no wait for a follow-up."""
        with suppress(TurnLost, Private):
            await self._scheduler.when_free(self._scheduler.say_goodbye)

    def set_private(self, private: bool, saying: str = "") -> None:
        """Drop the question in hand and the connection, and hold all announcements but alarms."""
        self.queue.hold(private)
        self._scheduler.set_private(private, saying)

    def resume(self, turns: Sequence[Turn]) -> None:
        """Go on with a stored conversation: the next question has these turns as its recap."""
        self._chain.forget(since=0)
        for turn in turns:
            self._session.record({"wearer": turn.heard, "you": turn.said}, told=True)
            self._turns.recorder.continue_after(turn)

    async def forget(self, since: float) -> None:
        """Drop the question in hand, and the recap and the queued questions from this stamp on."""
        await self._abandon_question()
        self._turns.drop_context(since)
        self._announcements.forget(since)
        await self.queue.forget(since)

    async def erase(self, questions: Collection[str]) -> None:
        """Drop all that is held of these questions, and the recap, which may quote them."""
        current, recent = self._turns.current, self._turns.recorder.recent
        if current and any(id in questions for id in (current.id, *recent)):
            await self._abandon_question()  # its answer may draw on them
        self._turns.drop_context(since=0)
        self._tools.erase(questions)
        self._announcements.erase(questions)
        await self.queue.drop(questions)

    async def _abandon_question(self) -> None:
        """Or it would go on, to send, store and do what has just been erased."""
        self._erasures += 1
        self._turns.erase_current()
        question = self._turns.current
        # One that asked for this erasure goes on, since its asker wants to hear the result.
        if question and not self._calls.awaits(question.id, "forget"):
            self._tools.erase([question.id])
            await self._scheduler.abandon()

    async def _answer_queued(self, question: Question) -> bool:
        """Answer it at a quiet moment. Return whether it is dealt with."""
        turn = self._chain.begin(question)

        async def work() -> None:
            if question.aloud and (question.is_old or (question.queued_s or 0) > _STILL_IN_MIND_S):
                await self._output.say(msg("About your earlier question."))
            await self._scheduler.answer(turn)

        try:
            await self._scheduler.when_free(work)
        except LiveError as error:
            return not turn.stays_queued(error)
        except (TurnLost, Private):
            return turn.request.played
        return True

    async def _answer_late_tool_calls(self) -> None:
        async def work() -> None:
            if turn := self._chain.late_tool_call:
                with suppress(LiveError):  # the wearer has been told
                    await self._scheduler.answer(turn)

        while True:
            while not self._chain.late_tool_call:
                await self._session.next_call()
            try:
                await self._scheduler.when_free(work)
            except (TurnLost, Private):
                self._chain.drop_late_tool_call()

    async def _replay_missed_answers(self) -> None:
        """Say what was played while the speaker was away, once it is back."""
        while True:
            await self._player.until_missed()
            await self._scheduler.until_public()
            await self._output.wait_for_speaker()
            with suppress(TurnLost, Private):
                await self._scheduler.when_free(self._player.say_missed)

"""Takes one question to Live's answer, on as many connections as that needs."""

import asyncio
import logging
from collections import Counter
from contextlib import ExitStack
from enum import Enum, auto

from earsight.audio.output import AudioOutput
from earsight.clock import now
from earsight.events import Bus, Transcript
from earsight.gemini import live
from earsight.gemini.live import Cause, LiveError
from earsight.i18n import msg
from earsight.live import prompt
from earsight.live.connection import LiveConnection
from earsight.live.frames import FrameChoice, FrameSender
from earsight.live.question import ProvisionalEnd, Question
from earsight.live.reply import ReplyInput, ReplyState, ReplyStep, answer_in, entry_for
from earsight.live.session import LiveSession
from earsight.live.tool_calls import ToolCalls
from earsight.tools.runner import ToolRunner
from earsight.types import Answer, QuestionFrame
from earsight.waits import backoff_s
from earsight_drivers.types import MIC_BYTES_PER_S

log = logging.getLogger(__name__)

SLOWEST_UPLINK = 4 * MIC_BYTES_PER_S  # bytes of audio a second
_OFFLINE_RETRY_S = 0.5  # how long after its end a question goes on trying to connect
_TRIES = {Cause.DROPPED: 4, Cause.STALLED: 2, Cause.EMPTY: 2, Cause.REJECTED: 2}


class _WentOn(Exception):
    """The wearer went on speaking after the question had been ended early."""


class Retry(Enum):
    AS_BEFORE = auto()
    WITH_SERVER_TURNS = auto()
    GIVE_UP = auto()


class RetryPolicy:
    """What to do after a question has failed on one connection; no I/O."""

    def __init__(self) -> None:
        self._failures = Counter[Cause]()

    @property
    def wait_s(self) -> float:
        """The first retry is at once: most errors are one bad connection."""
        repeats = self._failures.total() - 1
        return backoff_s(repeats, longest_s=0.5) if repeats else 0

    def after(self, cause: Cause, *, waited_s: float, manual_turns: bool) -> Retry:
        self._failures[cause] += 1
        if cause is Cause.OFFLINE:
            return Retry.AS_BEFORE if waited_s < _OFFLINE_RETRY_S else Retry.GIVE_UP
        if self._failures[cause] < _TRIES.get(cause, 1):
            return Retry.AS_BEFORE
        if cause is Cause.REJECTED and manual_turns:
            return Retry.WITH_SERVER_TURNS
        return Retry.GIVE_UP


class LiveRequest:
    """Holds all that is learnt of a question by asking it, so that the question never changes."""

    def __init__(
        self,
        question: Question,
        earlier: "LiveRequest | None",
        *,
        session: LiveSession,
        frames: FrameSender,
        calls: ToolCalls,
        tools: ToolRunner,
        output: AudioOutput,
        bus: Bus,
    ) -> None:
        """`earlier` asked the start of this question, which the wearer went on with."""
        self.question = question
        self._session = session
        self._frames = frames
        self._calls = calls
        self._tools = tools
        self._output = output
        self._bus = bus
        self.choice = FrameChoice(question, frames)
        self.transcript: str = earlier.transcript if earlier else ""
        """Gemini's, of the question."""
        self.reply: ReplyState | None = None
        """On the connection where it was last asked."""
        self.played = False
        """Some of an answer has been played."""
        self._early_end: ProvisionalEnd | None = None  # on which it was last asked
        self._taken_up: bool = earlier._taken_up if earlier else False

    @property
    def words(self) -> str:
        """The wearer's, as far as they are known."""
        question = self.question
        return "" if question.system_initiated else (question.text or self.transcript).strip()

    @property
    def addressed(self) -> bool:
        """It was meant for the daemon, by the wake word, a gesture or the model's judgment."""
        return self.question.addressed or self._taken_up

    @property
    def frame(self) -> QuestionFrame:
        question = self.question
        fixed = question.image is not None or question.queued
        return QuestionFrame(question.image or self.choice.view, fixed)

    async def ask(self, *, already_sent: bool = False) -> Answer:
        """Raises `LiveError`. Cancel it to abandon the question: the connection stays ready."""
        try:
            with self._session.in_use():
                answer = await self._with_retries(already_sent)
        except LiveError as error:
            self._session.report_failure(error)
            raise
        self._session.report_answer()
        return answer

    async def _with_retries(self, already_sent: bool) -> Answer:
        policy, session = RetryPolicy(), self._session
        with ExitStack() as stack:
            while True:
                try:
                    return await self._try(already_sent)
                except _WentOn:
                    session.disconnect()  # with its reply and calls, to half of a question
                    continue
                except LiveError as error:
                    log.info("%s %s", error.message, error.fix)
                    manual = bool(session.connection and not session.connection.setup.server_turns)
                    session.disconnect()
                    waited_s = now() - (self.question.audio.ended_at or now())
                    retry = policy.after(error.cause, waited_s=waited_s, manual_turns=manual)
                    if retry is Retry.GIVE_UP:
                        raise
                if retry is Retry.WITH_SERVER_TURNS:
                    stack.enter_context(session.trying_server_turns())
                already_sent = False
                await asyncio.sleep(policy.wait_s)

    async def _try(self, already_sent: bool) -> Answer:
        session, self._early_end = self._session, None
        if already_sent and (connection := session.connection):
            connection.expect_reply()
            upload = None
        else:
            connection = await self._connect()
            notes = self._notes_for(connection)
            await connection.opened()
            upload = connection.in_background(self._send(connection, notes))
        reply = self.reply = ReplyState(now())
        try:
            await self._receive(connection, reply)
        except LiveError:
            self._discard_played()
            raise
        except asyncio.CancelledError:
            session.record(entry_for(self.words, reply, self._output.cut_bytes), told=True)
            session.turn_interrupted(used_tools=reply.used_tools)
            if self._early_end and not self._early_end.held:
                session.disconnect()  # or a hold would add the rest as a turn of its own
            raise
        finally:
            if upload:
                upload.cancel()
        answer = answer_in(reply, self._tools.effects(self.question.id))
        if answer is None and self.addressed:
            raise LiveError(Cause.EMPTY, msg("Gemini gave no answer."))
        session.record(entry_for(self.words, reply), told=True)
        session.turn_done(used_tools=bool(reply.results))
        return answer or Answer("", goodbye=True)

    async def _connect(self) -> LiveConnection:
        question = self.question
        while True:
            connection = self._session.connect(push_to_talk=question.push_to_talk)
            connection.skip_turn()
            await connection.opened()
            if not connection.bytes_sent(question):  # it must be told what earlier calls did
                await self._calls.settled(question.id)
            await self.choice.wait()
            half_of_another = connection.mid_speech and not connection.bytes_sent(question)
            # In the middle of a turn the model cannot be told that its last picture is stale.
            misled = connection.mid_turn and connection.last_view and self.choice.missing
            if not (half_of_another or misled):
                connection.skip_turn()
                return connection
            self._session.disconnect()

    # Sending: first what the model must know, then the frame and the words

    def _notes_for(self, connection: LiveConnection) -> list[str]:
        """Text in the middle of a turn would derail it, so there the notes wait for the next."""
        question = self.question
        if connection.mid_turn or connection.bytes_sent(question):
            return []
        notes = self._session.take_notes()
        effects = [*dict.fromkeys([*question.earlier_effects, *self._tools.effects(question.id)])]
        if effects and not question.system_initiated:
            notes.append(prompt.already_done(effects))
        if question.queued_s is not None:
            notes.append(prompt.asked_earlier(question.queued_s))
        if self.choice.missing:
            notes.append(prompt.NO_PICTURE)
        return notes

    async def _send(self, connection: LiveConnection, notes: list[str]) -> None:
        if notes:
            outdates_view = prompt.NO_PICTURE in notes
            await connection.send_context(prompt.context(notes), outdates_view=outdates_view)
        if (text := self.question.text) is None:
            await self._send_speech(connection)
        else:
            await connection.send_text(text, await self.choice.due_on(connection))
            connection.expect_reply()

    async def _send_speech(self, connection: LiveConnection) -> None:
        question = self.question
        if not (sent := connection.bytes_sent(question)):
            self.transcript = ""
        backlog = question.audio.size - sent
        if question.push_to_talk and connection.setup.server_turns:
            await question.audio.until_ended()  # or the server would answer at the first pause
        await connection.begin_speech()
        frame_due = True
        async for pcm in question.audio.stream(sent):
            if frame_due and self.choice.final and self._frames.slot_is_free:
                frame_due = False
                await self._send_frame(connection)
            await connection.send_audio(question, pcm)
            if question.audio.early_end and self._may_end_early(connection):
                self._early_end = question.audio.early_end
                break
        if frame_due:
            await self._send_frame(connection)
        await connection.end_speech()
        connection.expect_reply(upload_s=backlog / SLOWEST_UPLINK)

    def _may_end_early(self, connection: LiveConnection) -> bool:
        """Not while a better frame may come, which is worth more than the time."""
        all_sent = connection.bytes_sent(self.question) == self.question.audio.size
        manual = not connection.setup.server_turns
        return all_sent and manual and self.choice.final and self._session.can_spare(connection)

    async def _send_frame(self, connection: LiveConnection) -> None:
        if view := await self.choice.due_on(connection):
            await connection.send_frame(view)

    # Receiving: play the reply as it comes, and start its calls

    async def _receive(self, connection: LiveConnection, reply: ReplyState) -> None:
        """Return when the reply is over, or raise the `LiveError` that cut it short."""
        try:
            while (step := await self._next_step(connection, reply)) is not ReplyStep.DONE:
                if step is ReplyStep.NUDGE:
                    await connection.opened()
                    await connection.send_text(prompt.NUDGE)
                elif step is ReplyStep.DISCARD:
                    self._discard_played()
        except LiveError as error:
            if not (reply.whole and error is connection.error):
                raise

    async def _next_step(self, connection: LiveConnection, reply: ReplyState) -> ReplyStep | None:
        try:
            async with asyncio.timeout_at(reply.deadline):
                event = await connection.receive()
        except TimeoutError:
            return reply.on_deadline(now())
        if self._early_end and not await self._early_end.holds():
            raise _WentOn
        step = reply.on(event, now())
        self._taken_up |= isinstance(event, live.Called) or bool(reply.said.strip())
        self._act_on(event, connection, wanted=step is ReplyStep.PLAY)
        return step

    def _act_on(self, event: ReplyInput, connection: LiveConnection, *, wanted: bool) -> None:
        question = self.question
        if isinstance(event, live.Output) and not question.push_to_talk:
            question.audio.end()  # with server turns, the server may hear the end before we do
        match event:
            case live.Audio() if wanted and question.aloud:
                self.played = True
                self._output.play(event.pcm)
            case live.Said() if wanted:
                self._bus.publish(Transcript("model", event.text))
            case live.Heard():
                self.transcript += event.text
                self._bus.publish(Transcript("wearer", event.text))
            case live.Working():
                for source in event.sources:
                    self._bus.publish(source)
            case live.Called():
                self._calls.start(event, question, self.frame, connection)

    def _discard_played(self) -> None:
        if self.played:
            self.played = False
            self._output.stop()

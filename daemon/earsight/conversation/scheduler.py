"""Hands out the turn. It feeds `TurnState`, and carries out what that decides.

One job has the turn at a time, as a task: an answer, an announcement or a read-back. An
interruption cancels it.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from typing import Any, TypeVar

from earsight.audio.input import AudioInput
from earsight.audio.output import AudioOutput
from earsight.audio.speaker_id import SpeakerId
from earsight.clock import now
from earsight.config.settings import ListenSettings
from earsight.conversation.capture import Capture
from earsight.conversation.delivery import AnswerPlayer
from earsight.conversation.pipeline import FallbackChain, PendingTurn
from earsight.conversation.speaker_filter import LEAD_IN_S, CheckSpeaker
from earsight.conversation.turn_state import BeginTurn, Do, TurnCommand, TurnPhase, TurnState
from earsight.conversation.turns import TurnRunner
from earsight.events import Bus, Earcon, PrivacyEndRequested, State, StateChanged
from earsight.gemini.live import LiveError
from earsight.types import Answer, Verdict
from earsight_drivers.types import Gesture

log = logging.getLogger(__name__)

T = TypeVar("T")


class TurnLost(Exception):
    """The wearer cut in, by speech or by a gesture."""


class Private(Exception):
    """Nothing is asked while the wearer wants privacy."""


class TurnScheduler:
    def __init__(
        self,
        audio: AudioInput,
        output: AudioOutput,
        capture: Capture,
        chain: FallbackChain,
        turns: TurnRunner,
        player: AnswerPlayer,
        voices: SpeakerId,
        settings: ListenSettings,
        bus: Bus,
    ) -> None:
        self._audio = audio
        self._output = output
        self._capture = capture
        self._chain = chain
        self._turns = turns
        self._player = player
        self._voices = voices
        self._check: asyncio.Task[None] | None = None
        self._settings = settings
        self._bus = bus
        self._turn = TurnState(settings)
        self._published = State.ASLEEP
        self._job: asyncio.Task[Any] | None = None
        self._goodbye = False  # the conversation ends with this job
        self._verdict = asyncio.Future[Verdict]()
        self._holds = 0
        self._free = asyncio.Event()
        self._public = asyncio.Event()
        self._wanted = asyncio.Event()
        self._apply(())

    @property
    def state(self) -> State:
        return self._turn.state

    @property
    def private(self) -> bool:
        return self._turn.private

    async def run(self) -> None:
        """The audio frames are also the clock of every timeout in `TurnState`."""
        turn = self._turn
        try:
            async for frame in self._audio.frames():
                turn.speakers = self._voices.speakers
                capturing = turn.phase is TurnPhase.CAPTURING
                self._capture.add(frame, capturing=capturing)
                if capturing and self._capture.ended:
                    self._apply(turn.end_turn(frame.at))
                self._apply(turn.on_audio(frame, speaking=self._output.speaking))
        finally:
            self._cancel_job()
            self._voices.end_conversation()
            if self._check:
                self._check.cancel()

    def gesture(self, gesture: Gesture) -> None:
        self._apply(self._turn.on_gesture(gesture, now()))

    def set_private(self, private: bool, saying: str) -> None:
        self._apply(self._turn.set_private(private))
        if private:
            self._capture.clear()
        if saying and self._turn.phase is TurnPhase.IDLE:
            self._turn.take(TurnPhase.BUSY)
            self._start(self._player.say(saying))

    async def abandon(self) -> None:
        """End the job that has the turn, and wait until it has cleaned up."""
        job = self._job
        self._apply(self._turn.abandon())
        if job:
            await asyncio.wait([job])

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Meanwhile nothing that waits is asked or announced, but alarms: it may yet be erased."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self._free.set()

    @contextmanager
    def interpreting(self) -> Iterator[None]:
        self._turn.interpreting = True
        try:
            yield
        finally:
            self._turn.interpreting = False

    async def until_public(self) -> None:
        await self._public.wait()

    async def when_free(
        self,
        work: Callable[[], Coroutine[Any, Any, T]],
        phase: TurnPhase = TurnPhase.BUSY,
        *,
        awaited: bool = False,
        pressing: bool = False,
        even_in_private: bool = False,
    ) -> T:
        """Do a job at the next quiet moment, or raise `Private` or `TurnLost`.

        If the wearer has `awaited` it, a delay makes a sound. For a `pressing` job, one that only
        waits gives the turn up.
        """
        while True:
            if self._turn.private and not even_in_private:
                raise Private
            if self._turn.free and (even_in_private or not self._holds):
                break
            if pressing:
                self._wanted.set()
            self._free.clear()
            await self._free.wait()
        self._wanted.clear()
        self._turn.take(phase, wait_from=now() if awaited else inf)
        job = self._start(work())
        self._apply(())
        try:
            await asyncio.wait([job])
        finally:
            if job.cancel() and job is self._job:
                self._output.stop()
        if job.cancelled():
            raise TurnLost
        return job.result()

    # For the job that has the turn

    async def answer(self, turn: PendingTurn) -> Answer:
        """See a question to its end. A goodbye or a failure ends the conversation too."""
        aloud = turn.question.aloud
        try:
            answer = await self._turns.run(turn)
        except LiveError as error:
            self._goodbye = aloud and not turn.stays_queued(error)
            raise
        self._goodbye = aloud and answer.goodbye
        return answer

    async def say_goodbye(self) -> None:
        """A job that only ends the conversation."""
        self._goodbye = True

    def begin_confirming(self) -> None:
        """The read-back has been heard whole, so a double tap now approves."""
        self._turn.take(TurnPhase.CONFIRMING)

    async def gesture_verdict(self) -> Verdict:
        return await asyncio.shield(self._verdict)

    async def until_wanted(self) -> None:
        """Wait until a pressing job wants the turn."""
        await self._wanted.wait()

    def _apply(self, commands: Iterable[TurnCommand]) -> None:
        """Carry out what `TurnState` has just decided, and follow its new state."""
        for command in commands:
            self._carry_out(command)
        turn = self._turn
        self._capture.set_contested(turn.judging)
        self._audio.listen_for(
            wake_word=turn.wants_wake_word, speech=turn.wants_speech, expected=turn.expectant
        )
        if turn.free or turn.private:
            self._free.set()
        if turn.private:
            self._public.clear()
        else:
            self._public.set()
        if turn.state is not self._published:
            self._published = turn.state
            self._bus.publish(StateChanged(self._published))

    def _carry_out(self, command: TurnCommand) -> None:  # noqa: C901  one case for each command
        match command:
            case Do.WAKE:
                self._voices.end_conversation()
                self._chain.wake()
            case BeginTurn():
                self._cancel_job()
                question = self._capture.begin(command, self._turns.unanswered)
                self._start(self._answer_spoken(self._turns.begin_spoken(question)))
            case Do.END_EARLY:
                self._capture.end_early()
            case Do.GO_ON:
                self._capture.go_on()
            case Do.END_TURN:
                self._capture.end()
                if (opening := self._capture.opening()) is not None:
                    self._voices.begin_conversation(opening)
            case CheckSpeaker():
                if self._check:
                    self._check.cancel()
                self._check = asyncio.create_task(self._check_speaker(command))
            case Do.PAUSE:
                self._output.pause()
            case Do.RESUME:
                self._output.resume()
            case Do.STOP:
                self._cancel_job()
                self._turns.stop()
            case Do.SLEEP | Do.SLEEP_CONNECTED:
                self._capture.release()
                self._voices.end_conversation()
                self._chain.sleep(0 if command is Do.SLEEP else self._settings.follow_up_s)
            case Do.REPEAT:
                self._start(self._player.repeat())
            case Do.APPROVE | Do.REFUSE if not self._verdict.done():
                self._verdict.set_result(Verdict(command is Do.APPROVE, "gesture"))
            case Do.END_PRIVACY:
                self._bus.publish(PrivacyEndRequested())
            case Earcon():
                self._output.chime(command)

    async def _check_speaker(self, check: CheckSpeaker) -> None:
        match = await self._voices.check(self._capture.since(check.since - LEAD_IN_S))
        self._apply(self._turn.on_speaker(check, match, now()))

    async def _answer_spoken(self, turn: PendingTurn) -> None:
        with suppress(LiveError):  # the wearer has been told
            await self.answer(turn)

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._goodbye, self._verdict = False, asyncio.Future()
        self._job = job = asyncio.create_task(work)
        job.add_done_callback(self._on_done)
        return job

    def _cancel_job(self) -> None:
        if job := self._job:
            self._job = None
            job.cancel()
        if job or self._output.speaking:  # words that were left paused would hold up all others
            self._output.stop()

    def _on_done(self, job: asyncio.Task[Any]) -> None:
        if job is self._job:
            self._job = None
            if not job.cancelled() and not isinstance(error := job.exception(), LiveError | None):
                log.error("the job that had the turn failed unexpectedly", exc_info=error)
                self._output.stop()
                self._output.chime(Earcon.ERROR)
            self._apply(self._turn.finish(now(), goodbye=self._goodbye))

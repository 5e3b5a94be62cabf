"""Sees each question to its end: the wearer hears an answer or a reason, and history has it."""

import asyncio
import uuid
from collections import deque
from math import inf
from typing import Literal

from earsight.audio.output import AudioOutput
from earsight.clock import now
from earsight.conversation.delivery import AnswerPlayer
from earsight.conversation.pipeline import FallbackChain, PendingTurn
from earsight.events import Bus, Forgotten
from earsight.gemini.live import Cause, LiveError
from earsight.live.question import Question
from earsight.live.recap import FORGET_AFTER_S, MOST_ENTRIES
from earsight.live.reply import as_played
from earsight.live.tool_calls import ToolCalls
from earsight.storage.history import HistoryWriter
from earsight.types import Answer, Turn

_NEW_CONVERSATION_AFTER_S = 120

_Outcome = Literal["answered", "interrupted", "failed"]


class TurnRecorder:
    """Groups the turns into conversations."""

    def __init__(self) -> None:
        self._conversation = ""
        self._ends_at = -inf
        self.recent: deque[str] = deque(maxlen=MOST_ENTRIES)
        """The questions that the model may know of, by id."""

    def continue_after(self, turn: Turn) -> None:
        self._conversation, self._ends_at = turn.conversation, inf
        self.recent.append(turn.question)

    def record(self, turn: PendingTurn, answer: Answer, outcome: _Outcome) -> Turn:
        question = turn.question
        if question.began_at > self._ends_at + FORGET_AFTER_S:
            self.recent.clear()
        self.recent.append(question.id)
        if question.began_at > self._ends_at:
            self._conversation = uuid.uuid4().hex
        self._ends_at = now() + _NEW_CONVERSATION_AFTER_S
        return Turn(
            question.id,
            self._conversation,
            question.asked_at,
            turn.words,
            answer.text,
            outcome,
            answer.by,
            bytes(question.audio),
            answer.audio,
            turn.jpeg,
        )


class TurnRunner:
    def __init__(
        self,
        chain: FallbackChain,
        calls: ToolCalls,
        player: AnswerPlayer,
        output: AudioOutput,
        history: HistoryWriter,
        bus: Bus,
    ) -> None:
        self._chain = chain
        self._calls = calls
        self._player = player
        self._output = output
        self._history = history
        self._bus = bus
        self.recorder = TurnRecorder()
        self.current: Question | None = None
        self._spoken: PendingTurn | None = None  # from its first word until it has its outcome
        self._erased = ""  # the id of a question that was under way during an erasure

    @property
    def unanswered(self) -> Question | None:
        """The spoken question that the wearer may yet go on with."""
        spoken = self._spoken
        return spoken.question if spoken and not spoken.request.played else None

    def begin_spoken(self, question: Question) -> PendingTurn:
        earlier = self._spoken
        goes_on = earlier and earlier.question.id == question.id
        self._spoken = self._chain.begin(question, earlier if goes_on else None)
        return self._spoken

    def stop(self) -> None:
        """The wearer has given up on the question, so its calls stop too."""
        self._spoken = None
        self._calls.stop()

    def erase_current(self) -> None:
        """Nothing of it is kept when it ends."""
        self._erased = self.current.id if self.current else self._erased

    def drop_context(self, since: float) -> None:
        """All that is held in memory of what was said from this stamp on."""
        self._player.forget()
        self._chain.forget(since)
        self._bus.publish(Forgotten())

    async def run(self, turn: PendingTurn) -> Answer:
        """The caller has the turn. A `LiveError` is raised once the wearer has been told of it."""
        question = self.current = turn.question
        if question.queued:  # an erasure may have cut it off, and yet left it in the queue
            self._erased = ""
        answer = None
        try:
            answer = await self._chain.answer(turn)
            self._settle(turn)
            if question.aloud and not await self._player.deliver(answer):
                self._player.keep_missed(answer)
        except LiveError as error:
            self._settle(turn)
            if not turn.stays_queued(error):
                await self._fail(turn, error)
            raise
        except asyncio.CancelledError:
            self._interrupted(turn, answer)
            raise
        finally:
            if self.current is question:
                self.current = None
        self._record(turn, answer, "answered")
        return answer

    def _settle(self, turn: PendingTurn) -> None:
        if turn is self._spoken:
            self._spoken = None

    async def _fail(self, turn: PendingTurn, error: LiveError) -> None:
        reason = Answer(error.message, by="device")
        if turn.request.addressed or error.cause is not Cause.OFFLINE:  # else it may be a stranger
            self._record(turn, reason, "failed")
        if turn.question.aloud and not await self._player.explain(error):
            self._player.keep_missed(reason)

    def _interrupted(self, turn: PendingTurn, answer: Answer | None) -> None:
        later = self._spoken
        if later and later is not turn and later.question.id == turn.question.id:
            return  # the wearer only paused, and the whole question is recorded once
        reply = turn.request.reply
        so_far = answer or (Answer(reply.said, bytes(reply.audio)) if reply else Answer(""))
        if turn.request.played and not answer:
            self._player.remember(so_far)
        self._record(turn, as_played(so_far, self._output.cut_bytes), "interrupted")

    def _record(self, turn: PendingTurn, answer: Answer, outcome: _Outcome) -> None:
        record = self.recorder.record(turn, answer, outcome)
        if record.question == self._erased:
            self.drop_context(record.asked_at)
        else:
            self._history.record(record)

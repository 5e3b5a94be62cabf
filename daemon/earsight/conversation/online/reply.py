"""Follows the reply to one question on one connection, and decides when it is over; no I/O.

`turnComplete` alone does not say so. It also ends a turn that the question interrupted, a filler,
and the silent turn in which a call was made.
"""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from earsight import live
from earsight.live import Cause, Ending, Fault
from earsight.ports import Result
from earsight_drivers.types import SPEAKER_BYTES_PER_S

STALL_S = 8.0
_BACKGROUND_THOUGHT_S = 20.0  # after a filler, the model reasons with nothing to show for it
_ANSWER_AFTER_RESULT_S = 3.0
_AFTERTHOUGHT_S = 1.5
_LATE_TURN_COMPLETE_S = 2.0
LONGEST_S = 600.0


@dataclass(frozen=True)
class Asked:
    """The whole question has been sent. It may take `upload_s` more to arrive."""

    upload_s: float = 0.0


@dataclass(frozen=True)
class Answered:
    """A call's result has been sent."""

    called: live.Called
    result: Result
    took_a_turn: bool = False


News = live.ReplyEvent | Asked | Answered


class Step(Enum):
    PLAY = auto()  # the event is part of what the wearer should get
    DISCARD = auto()  # what has been played so far was not the answer
    NUDGE = auto()
    DONE = auto()


class Reply:
    def __init__(self, now: float) -> None:
        self.alive = False
        """The server has shown that it got the question."""
        self.said = ""
        self.audio = bytearray()
        self.answered: list[Answered] = []
        self.answer_due = False
        """A result was sent, and nothing has been said since."""
        self._give_up_at = now + LONGEST_S
        self._deadline = inf
        self._silence_ends_it = False  # at the deadline the reply is over, and has not stalled
        self._asked = False
        self._plays_until = now
        self._running: dict[str, live.Called] = {}
        self._turn_follows = False  # the answer to a call may come as a turn of its own
        self._skip_turn_complete = False
        self._nudged = False

    @property
    def deadline(self) -> float:
        """The tool runner bounds a call, so there is no hurry while one runs."""
        return min(self._give_up_at, inf if self._running else self._deadline)

    @property
    def whole(self) -> bool:
        """All of the answer has come, so losing the connection now loses nothing."""
        spoken = bool(self.audio or self.said)
        return spoken and self._silence_ends_it and not self.answer_due and not self._running

    @property
    def used_tools(self) -> bool:
        return bool(self._running or self.answered)

    @property
    def call_failed(self) -> bool:
        return any("error" in answered.result.response for answered in self.answered)

    @property
    def muted(self) -> bool:
        """Only silent tools were called, and all went well. The service may speak all the same."""
        calls = [*self._running.values(), *(answered.called for answered in self.answered)]
        return bool(calls) and all(called.silent for called in calls) and not self.call_failed

    def on(self, news: News, now: float) -> Step | None:
        self.alive |= self._asked
        match news:
            case Asked():
                self._asked = True
                self._wait(now + news.upload_s + STALL_S)
            case live.Audio() | live.Said():
                return self._on_speech(news, now)
            case live.Working():
                self._wait(now + STALL_S)
            case live.Called():
                self._running[news.call.id] = news
                self._turn_follows |= not news.blocking
            case live.Cancelled() if self._running.pop(news.call_id, None):
                self._wait(now + STALL_S)
            case Answered() if self._running.pop(news.called.call.id, None):
                self._on_answered(news, now)
            case live.Generated() | live.Interrupted() | live.TurnComplete():
                return self._on_milestone(news, now)
        return None

    def on_deadline(self, now: float) -> Step:
        if self._silence_ends_it and now < self._give_up_at:
            return Step.DONE
        raise Fault(Cause.STALLED, "Gemini stopped responding.")

    def _on_speech(self, speech: live.Audio | live.Said, now: float) -> Step | None:
        self._wait(now + STALL_S)
        if self.muted:
            return None
        self.answer_due = False
        if isinstance(speech, live.Said):
            self.said += speech.text
            return Step.PLAY
        if len(self.audio) > LONGEST_S * SPEAKER_BYTES_PER_S:
            raise Fault(Cause.DECLINED, "That answer was too long, so I stopped it.")
        self.audio += speech.pcm
        self._plays_until = max(self._plays_until, now) + len(speech.pcm) / SPEAKER_BYTES_PER_S
        return Step.PLAY

    def _on_answered(self, answered: Answered, now: float) -> None:
        self.answered.append(answered)
        self._turn_follows |= answered.took_a_turn
        if self.muted:
            self._wait(now + _AFTERTHOUGHT_S, then_done=True)
        else:
            self.answer_due = True
            self._wait(now + STALL_S)

    def _on_milestone(
        self, milestone: live.Generated | live.Interrupted | live.TurnComplete, now: float
    ) -> Step | None:
        match milestone:
            case live.Interrupted():
                self._skip_turn_complete = True
                self._wait(now + STALL_S)
                self.said, self.audio, self._plays_until = "", bytearray(), now
                return Step.DISCARD
            case live.Generated():
                if self.audio or self.said:
                    settled = not (milestone.maybe_filler or self.answer_due)
                    patience_s = _LATE_TURN_COMPLETE_S if settled else STALL_S
                    self._wait(max(now, self._plays_until) + patience_s, then_done=settled)
            case live.TurnComplete() if self._skip_turn_complete or not self._asked:
                self._skip_turn_complete = False
            case live.TurnComplete():
                return self._on_turn_complete(milestone.ending, now)
        return None

    def _on_turn_complete(self, ending: Ending, now: float) -> Step | None:
        turn_follows, self._turn_follows = self._turn_follows, False
        if ending is Ending.BLOCKED:
            raise Fault(Cause.DECLINED, "Gemini declined to answer that.", "Ask it another way.")
        if ending is Ending.MALFORMED_CALL:
            if self._nudged:
                raise Fault(Cause.DECLINED, "Gemini could not use its tools for that.")
            self._nudged = True
            self._wait(now + STALL_S)
            return Step.NUDGE
        if ending is Ending.FILLER:
            self._wait(now + _BACKGROUND_THOUGHT_S)
        elif self._running:
            pass
        elif ending is Ending.FINAL or self.muted:
            return Step.DONE
        elif self.answer_due and turn_follows:
            self._wait(now + STALL_S, then_done=True)
        elif self.answer_due:
            self._wait(now + _ANSWER_AFTER_RESULT_S, then_done=True)
        elif turn_follows:
            self._wait(now + _AFTERTHOUGHT_S, then_done=True)
        else:
            return Step.DONE
        return None

    def _wait(self, deadline: float, *, then_done: bool = False) -> None:
        if self._asked:
            self._deadline, self._silence_ends_it = deadline, then_done

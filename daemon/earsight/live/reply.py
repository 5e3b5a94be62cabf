"""Decides when a reply is over, from its events and the time; no I/O.

`turnComplete` alone does not say so. It also ends a turn that the question interrupted, a filler,
and the silent turn in which a call was made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf

from earsight.gemini import live
from earsight.gemini.live import Cause, LiveError, TurnEnding
from earsight.i18n import msg
from earsight.live.recap import Entry, quoted
from earsight.types import Answer, Result
from earsight_drivers.types import SPEAKER_BYTES_PER_S

STALL_S = 8.0
_BACKGROUND_THOUGHT_S = 20.0  # after a filler, the model reasons with nothing to show for it
_ANSWER_AFTER_RESULT_S = 3.0
_LATE_TOOL_CALL_S = 1.5
_LATE_TURN_COMPLETE_S = 2.0
LONGEST_S = 600.0

_SHORTEST_AUDIO = SPEAKER_BYTES_PER_S // 200  # a reply's first chunk can be a single sample


@dataclass(frozen=True)
class QuestionSent:
    """The whole question has been sent. It may take `upload_s` more to arrive."""

    upload_s: float = 0.0


@dataclass(frozen=True)
class ResultSent:
    """A call's result has been sent."""

    called: live.Called
    result: Result
    took_a_turn: bool = False


ReplyInput = live.ReplyEvent | QuestionSent | ResultSent


class ReplyStep(Enum):
    PLAY = auto()  # the event is part of what the wearer should get
    DISCARD = auto()  # what has been played so far was not the answer
    NUDGE = auto()
    DONE = auto()


class ReplyState:
    def __init__(self, now: float) -> None:
        self.alive = False
        """The server has shown that it got the question."""
        self.said = ""
        self.audio = bytearray()
        self.results: list[ResultSent] = []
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
        return bool(self._running or self.results)

    @property
    def call_failed(self) -> bool:
        return any("error" in sent.result.response for sent in self.results)

    @property
    def muted(self) -> bool:
        """Only silent tools were called, and all went well. The service may speak all the same."""
        calls = [*self._running.values(), *(sent.called for sent in self.results)]
        return bool(calls) and all(called.silent for called in calls) and not self.call_failed

    def on(self, event: ReplyInput, now: float) -> ReplyStep | None:
        self.alive |= self._asked
        match event:
            case QuestionSent():
                self._asked = True
                self._wait(now + event.upload_s + STALL_S)
            case live.Audio() | live.Said():
                return self._on_speech(event, now)
            case live.Working():
                self._wait(now + STALL_S)
            case live.Called():
                self._running[event.call.id] = event
                self._turn_follows |= not event.blocking
            case live.Cancelled() if self._running.pop(event.call_id, None):
                self._wait(now + STALL_S)
            case ResultSent() if self._running.pop(event.called.call.id, None):
                self._on_result_sent(event, now)
            case live.Generated() | live.Interrupted() | live.TurnComplete():
                return self._on_milestone(event, now)
        return None

    def on_deadline(self, now: float) -> ReplyStep:
        if self._silence_ends_it and now < self._give_up_at:
            return ReplyStep.DONE
        raise LiveError(Cause.STALLED, msg("Gemini stopped responding."))

    def _on_speech(self, speech: live.Audio | live.Said, now: float) -> ReplyStep | None:
        self._wait(now + STALL_S)
        if self.muted:
            return None
        self.answer_due = False
        if isinstance(speech, live.Said):
            self.said += speech.text
            return ReplyStep.PLAY
        if len(self.audio) > LONGEST_S * SPEAKER_BYTES_PER_S:
            raise LiveError(Cause.DECLINED, msg("That answer was too long, so I stopped it."))
        self.audio += speech.pcm
        self._plays_until = max(self._plays_until, now) + len(speech.pcm) / SPEAKER_BYTES_PER_S
        return ReplyStep.PLAY

    def _on_result_sent(self, sent: ResultSent, now: float) -> None:
        self.results.append(sent)
        self._turn_follows |= sent.took_a_turn
        if self.muted:
            self._wait(now + _LATE_TOOL_CALL_S, then_done=True)
        else:
            self.answer_due = True
            self._wait(now + STALL_S)

    def _on_milestone(
        self, milestone: live.Generated | live.Interrupted | live.TurnComplete, now: float
    ) -> ReplyStep | None:
        match milestone:
            case live.Interrupted():
                self._skip_turn_complete = True
                self._wait(now + STALL_S)
                self.said, self.audio, self._plays_until = "", bytearray(), now
                return ReplyStep.DISCARD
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

    def _on_turn_complete(self, ending: TurnEnding, now: float) -> ReplyStep | None:
        turn_follows, self._turn_follows = self._turn_follows, False
        if ending is TurnEnding.BLOCKED:
            raise LiveError(
                Cause.DECLINED, msg("Gemini declined to answer that."), "Ask it another way."
            )
        if ending is TurnEnding.MALFORMED_CALL:
            if self._nudged:
                raise LiveError(Cause.DECLINED, msg("Gemini could not use its tools for that."))
            self._nudged = True
            self._wait(now + STALL_S)
            return ReplyStep.NUDGE
        if ending is TurnEnding.FILLER:
            self._wait(now + _BACKGROUND_THOUGHT_S)
        elif self._running:
            pass
        elif ending is TurnEnding.FINAL or self.muted:
            return ReplyStep.DONE
        elif self.answer_due and turn_follows:
            self._wait(now + STALL_S, then_done=True)
        elif self.answer_due:
            self._wait(now + _ANSWER_AFTER_RESULT_S, then_done=True)
        elif turn_follows:
            self._wait(now + _LATE_TOOL_CALL_S, then_done=True)
        else:
            return ReplyStep.DONE
        return None

    def _wait(self, deadline: float, *, then_done: bool = False) -> None:
        if self._asked:
            self._deadline, self._silence_ends_it = deadline, then_done


def answer_in(reply: ReplyState, effects: Sequence[str]) -> Answer | None:
    """None if the model said nothing, and did nothing that speaks for itself."""
    results = [sent.result for sent in reply.results]
    goodbye = any(result.ends_conversation for result in results)
    announced_later = any(result.pending for result in results)
    audible = len(reply.audio.strip(b"\0")) >= _SHORTEST_AUDIO
    answer = Answer(reply.said.strip(), bytes(reply.audio) if audible else b"", goodbye=goodbye)
    if reply.muted or goodbye or announced_later:
        return answer
    acted = bool(effects and results) and not reply.call_failed
    if not (answer.text or answer.audio):
        return Answer(msg("Done.")) if acted else None
    # What was said before a result came cannot have told of a finding or a failure.
    return None if reply.answer_due and not acted else answer


def as_played(answer: Answer, cut_bytes: int) -> Answer:
    """The transcript keeps step with the audio, so the same share of each was heard."""
    played = max(0, len(answer.audio) - cut_bytes)
    if not answer.audio or played == len(answer.audio):
        return answer
    words = answer.text.split()
    text = " ".join(words[: len(words) * played // len(answer.audio)])
    return replace(answer, text=text, audio=answer.audio[:played])


def entry_for(words: str, reply: ReplyState, cut_bytes: int | None = None) -> Entry:
    """`cut_bytes` is given if the reply was interrupted."""
    said = reply.said
    if cut_bytes is not None and said:
        said = as_played(Answer(said, bytes(reply.audio)), cut_bytes).text + " (interrupted)"
    calls = [
        [sent.called.call.name, sent.called.call.arguments, sent.result.response]
        for sent in reply.results
    ]
    skills = [
        output
        for sent in reply.results
        if sent.called.call.name == "use_skill"
        and isinstance(output := sent.result.response.get("output"), str)
    ]
    return {
        "skills": "\n".join(skills),
        "wearer": words,
        "tools": quoted(calls) if calls else "",
        "you": said,
    }

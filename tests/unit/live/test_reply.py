"""When a reply is over, and what counts as its answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.gemini import live
from earsight.gemini.live import Cause, LiveError, TurnEnding
from earsight.live.reply import (
    LONGEST_S,
    STALL_S,
    QuestionSent,
    ReplyState,
    ReplyStep,
    ResultSent,
    answer_in,
    as_played,
)
from earsight.types import Answer, Call, Result

SECOND = live.Audio(b"\1\1" * 24_000)
CALLED = live.Called(Call("1", "read_list", {}))
SILENT = live.Called(Call("2", "add_to_list", {}), silent=True)
WORKED, FAILED = Result({"output": "ok"}), Result({"error": "no"})


def after(*events):
    """A reply to a question that was sent at time 0, and the last step that it gave."""
    reply = ReplyState(0)
    return reply, [reply.on(event, 0) for event in (QuestionSent(), *events)][-1]


def cause_of(action):
    with pytest.raises(LiveError) as caught:
        action()
    return caught.value.cause


def test_speech_is_played_and_ends_with_its_turn():
    assert after(SECOND)[1] is ReplyStep.PLAY
    reply, step = after(live.Said("Hello. "), SECOND, live.TurnComplete())
    assert step is ReplyStep.DONE and answer_in(reply, []) == Answer("Hello.", SECOND.pcm)


def test_the_end_of_an_earlier_turn_does_not_end_it():
    assert ReplyState(0).on(live.TurnComplete(), 0) is None
    reply, step = after(live.Said("Old"), live.Interrupted())
    assert step is ReplyStep.DISCARD and reply.said == ""
    assert [reply.on(live.TurnComplete(), 0) for _ in range(2)] == [None, ReplyStep.DONE]


def test_silence_is_a_stall_once_the_upload_has_had_its_time():
    reply, _ = after(QuestionSent(upload_s=3))
    assert reply.deadline == 3 + STALL_S
    assert cause_of(lambda: reply.on_deadline(reply.deadline)) is Cause.STALLED


def test_a_whole_answer_needs_no_turn_complete_but_a_filler_does():
    reply, _ = after(SECOND, live.Generated())
    assert reply.whole and 1 < reply.deadline < STALL_S
    assert reply.on_deadline(reply.deadline) is ReplyStep.DONE
    reply, step = after(
        SECOND, live.Generated(maybe_filler=True), live.TurnComplete(TurnEnding.FILLER)
    )
    assert step is None and not reply.whole and reply.deadline > STALL_S


def test_a_running_call_keeps_it_open():
    reply, step = after(CALLED, live.TurnComplete())
    assert step is None and reply.deadline == LONGEST_S
    reply.on(live.Cancelled("1"), 5)
    assert reply.deadline == 5 + STALL_S


def test_what_was_said_before_a_result_is_no_answer():
    reply, step = after(
        live.Said("Looking."), CALLED, ResultSent(CALLED, WORKED), live.TurnComplete()
    )
    assert step is None and answer_in(reply, []) is None
    reply.on(live.Said(" Milk."), 1)
    assert answer_in(reply, []).text == "Looking. Milk."


def test_done_is_said_only_of_an_effect_that_worked():
    assert answer_in(after(CALLED, ResultSent(CALLED, WORKED))[0], ["added"]) == Answer("Done.")
    assert answer_in(after(CALLED, ResultSent(CALLED, FAILED))[0], ["added"]) is None


@pytest.mark.parametrize(("result", "step"), [(WORKED, None), (FAILED, ReplyStep.PLAY)])
def test_a_silent_call_mutes_the_reply_unless_it_failed(result, step):
    assert after(SILENT, ResultSent(SILENT, result), SECOND)[1] is step


def test_a_malformed_call_gets_one_nudge_and_a_blocked_answer_none():
    malformed = live.TurnComplete(TurnEnding.MALFORMED_CALL)
    assert after(malformed)[1] is ReplyStep.NUDGE
    assert cause_of(lambda: after(malformed, malformed)) is Cause.DECLINED
    assert cause_of(lambda: after(live.TurnComplete(TurnEnding.BLOCKED))) is Cause.DECLINED


def test_an_interrupted_answer_keeps_the_words_that_were_played():
    assert as_played(Answer("a b c d", bytes(400)), 200) == Answer("a b", bytes(200))


EVENTS = [
    *(SECOND, live.Said("x"), live.Working(), live.Generated(), live.Interrupted()),
    *(CALLED, ResultSent(CALLED, WORKED), live.Cancelled("1")),
    *(
        live.TurnComplete(ending)
        for ending in (TurnEnding.PLAIN, TurnEnding.FINAL, TurnEnding.FILLER)
    ),
]


@given(st.lists(st.sampled_from(EVENTS), max_size=20))
def test_it_always_has_a_deadline_and_never_ends_while_a_call_runs(events):
    (reply, _), running = after(), False
    for at, event in enumerate(events):
        step = reply.on(event, at)
        running = event is CALLED or (
            running and not isinstance(event, ResultSent | live.Cancelled)
        )
        assert reply.deadline <= LONGEST_S
        assert not (running and (step is ReplyStep.DONE or reply.whole))

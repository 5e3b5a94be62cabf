import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.gemini.live import Cause
from earsight.live.request import Retry, RetryPolicy


@pytest.mark.parametrize(
    ("cause", "retries"),
    [
        *((Cause.DROPPED, 3), (Cause.STALLED, 1), (Cause.EMPTY, 1), (Cause.REJECTED, 1)),
        *((Cause.DECLINED, 0), (Cause.SPENT, 0), (Cause.FATAL, 0)),
    ],
)
def test_each_cause_has_its_number_of_retries(cause, retries):
    policy = RetryPolicy()
    verdicts = [policy.after(cause, waited_s=0, manual_turns=False) for _ in range(retries + 1)]
    assert verdicts == [Retry.AS_BEFORE] * retries + [Retry.GIVE_UP]


def test_being_offline_is_bounded_by_time_and_not_by_tries():
    policy = RetryPolicy()
    for _ in range(50):
        assert policy.after(Cause.OFFLINE, waited_s=0, manual_turns=True) is Retry.AS_BEFORE
    assert policy.after(Cause.OFFLINE, waited_s=1, manual_turns=True) is Retry.GIVE_UP


def test_manual_turns_that_are_rejected_twice_give_way_to_server_turns_once():
    policy = RetryPolicy()
    verdicts = [
        policy.after(Cause.REJECTED, waited_s=0, manual_turns=m) for m in (True, True, False)
    ]
    assert verdicts == [Retry.AS_BEFORE, Retry.WITH_SERVER_TURNS, Retry.GIVE_UP]


@given(st.lists(st.sampled_from(Cause), min_size=2, max_size=12))
def test_only_the_first_retry_is_at_once_and_none_waits_long(causes):
    policy, waits = RetryPolicy(), []
    for cause in causes:
        policy.after(cause, waited_s=0, manual_turns=False)
        waits.append(policy.wait_s)
    assert waits[0] == 0 and all(0 < wait < 1 for wait in waits[1:])

import asyncio
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.actions import ToolError
from earsight.tasks.recurrence import next_moment
from tests.standins.interactions import answers
from tests.tasks.rig import PRICE, double_taps_after_the_read_back, model_calls, relayed
from tests.wearer import until

FRIDAY_NOON = datetime(2027, 1, 1, 12)


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        ("12:01", "Fri 12:01"),
        ("daily 12:00", "Sat 12:00"),
        ("Weekdays 7:30", "Mon 07:30"),
        ("tue, Sunday 18:00", "Sun 18:00"),
        ("08:00, 20:00", "Fri 20:00"),
    ],
)
def test_the_next_moment(repeat, expected):
    assert f"{next_moment(repeat, FRIDAY_NOON):%a %H:%M}" == expected


@given(
    st.lists(st.sampled_from(["mon", "weekends", "7:05", "23:59", "24:00", "pm", ","]) | st.text()),
    st.datetimes(datetime(2020, 1, 1), datetime(2100, 1, 1)),
)
def test_any_text_is_refused_or_comes_due_within_a_week(words, after):
    try:
        moment = next_moment(" ".join(words), after)
    except ToolError:
        return
    assert after < moment <= after + timedelta(days=7) and not {"24:00", "pm"} & set(words)


@pytest.mark.fast_clock
async def test_a_schedule_asks_first_and_makes_up_once_for_missed_days(
    quietly, gemini, google, host
):
    google.script.extend(answers(PRICE) for _ in range(3))
    options = f'{{"repeat": "{datetime.now() + timedelta(hours=6):%H:%M}"}}'
    async with quietly() as wearer:
        await model_calls(gemini, wearer, "start_task", request="Prices?", options=options)
        await double_taps_after_the_read_back(wearer)
        await asyncio.sleep(5)
        assert len((await wearer.get("/v1/schedules"))["items"]) == 1 and not google.created
        host.skip(days=1)
        await until(lambda: relayed(gemini, PRICE), 90)
        await asyncio.sleep(5)
    host.skip(days=4)
    async with quietly() as wearer:
        await until(lambda: relayed(gemini, PRICE) == 2)
        await model_calls(gemini, wearer, "tasks", id=1, do="unschedule")
    host.skip(days=4)
    async with quietly() as wearer:
        assert len((await wearer.get("/v1/tasks"))["items"]) == 2
    assert "look" not in google.created[0].tools

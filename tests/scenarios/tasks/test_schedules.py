import asyncio
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.events import Bus
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.timekeeper import keeping_time
from earsight.tasks.schedules import Schedules, next_moment
from earsight.tasks.spec import TaskSpec
from earsight.types import ToolError
from tests.fakes.interactions import answers
from tests.support.tasks import PRICE, double_taps_after_the_read_back, model_calls, relayed
from tests.support.wearer import until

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
        await double_taps_after_the_read_back(wearer)
        await asyncio.sleep(1)
    host.skip(days=4)
    async with quietly() as wearer:
        assert len((await wearer.get("/v1/tasks"))["items"]) == 2
    assert "look" not in google.created[0].tools


@pytest.mark.fast_clock
@pytest.mark.parametrize("error_days", [365, -20_000])
async def test_a_wrong_clock_starts_no_task_and_leaves_no_schedule_in_its_year(
    tmp_path, host, error_days
):
    host.set(FRIDAY_NOON.timestamp())
    started = []

    async def start(adding=False):
        async with Store.open(tmp_path / "db") as store, keeping_time(store, Problems(Bus())):
            schedules = Schedules(store, Problems(Bus()), lambda: started.append(host.wall))
            if adding:
                await schedules.add(TaskSpec(request="Prices?"), "18:00")
            await schedules.settle()
            await store.execute("UPDATE tasks SET told = 1")
            return [each["next_at"][:16] for each in await schedules.all()]

    await start(adding=True)
    host.reboot(off_s=error_days * 86_400)
    await start(adding=True)
    host.reboot(off_s=600 - error_days * 86_400)
    assert (await start(), started) == (["2027-01-01T18:00"] * 2, [])
    host.skip(hours=6)
    await start()
    host.step(-1800)
    await start()
    host.skip(hours=1)
    assert (await start(), len(started)) == (["2027-01-02T18:00"] * 2, 1)


@pytest.mark.fast_clock
async def test_a_schedule_repeats_by_an_interval_and_ends_when_told(tmp_path, host):
    host.set(FRIDAY_NOON.timestamp())
    async with Store.open(tmp_path / "db") as store, keeping_time(store, Problems(Bus())):
        schedules, spec = Schedules(store, Problems(Bus()), lambda: None), TaskSpec(request="Hi")
        for unfit in "every 5 minutes", "daily", "09:00 until 2026-01-01":
            with pytest.raises(ToolError):
                await schedules.add(spec, unfit)
        await schedules.add(spec, "every 5 hours until 2027-01-01")
        upcoming = []
        while listed := await schedules.all():
            upcoming.append(listed[0]["next_at"] and listed[0]["next_at"][11:16])
            host.skip(hours=5.5)
            await schedules.settle()
        assert upcoming == ["17:00", "22:00", None]
        assert len(await store.execute("SELECT id FROM tasks")) == 1  # the first is still unheard

import asyncio
import signal
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from earsight.events import Earcon, Ringing
from tests.support.tools import running

fast_clock = pytest.mark.fast_clock
NOON = datetime(2027, 3, 27, 12, tzinfo=UTC).timestamp()


def now():
    return asyncio.get_running_loop().time()


@pytest.fixture(autouse=True)
async def noon(host):
    host.set(NOON)


@pytest.fixture(autouse=True)
def zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield lambda name: patch.setenv("TZ", name)
    time.tzset()


async def rings_after(rig, stop=True):
    began = now()
    alarm = await rig.wearer.hears(within=10**6)
    assert alarm.earcon is Earcon.ALARM
    if stop:
        rig.toolbox.timers.ringer.acknowledge()
    return pytest.approx(now() - began, abs=0.2), alarm.text


@fast_clock
async def test_timers_ring_on_time_and_are_then_forgotten(tmp_path):
    async with running(tmp_path) as rig:
        assert await rig.output("set_timer", seconds="90", label="tea") == (
            "Timer set for 1 minute 30 seconds: tea."
        )
        await rig.output("set_timer", seconds=45)
        assert [(t.label, t.remaining_s) for t in await rig.toolbox.timers.listing()] == [
            ("", 45),
            ("tea", 90),
        ]
        assert await rings_after(rig) == (45, "It is time for your timer of 45 seconds.")
        assert await rings_after(rig) == (45, "It is time for your timer: tea.")
        await asyncio.sleep(1)
        assert (await rig.output("timers"))["timers"] == []


@fast_clock
@pytest.mark.parametrize("jump", [-86400, 86400])
async def test_setting_the_clock_moves_no_countdown_even_across_a_reboot(tmp_path, host, jump):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", seconds=100)
        await rig.output("set_timer", seconds=400)
        host.step(jump)
        assert (await rings_after(rig))[0] == 100
        await asyncio.sleep(1)
    host.reboot(off_s=99)
    async with running(tmp_path) as rig:
        # After a step back the clock is in doubt, and so is the time for which the power was off.
        assert (await rings_after(rig))[0] == (200 if jump > 0 else 299)


@fast_clock
async def test_a_reminder_follows_the_clock_and_the_time_zone(tmp_path, host, zone):
    async with running(tmp_path) as rig:
        assert "Saturday 27 March, 13:30" in await rig.output("set_timer", at="13:30", label="call")
        await asyncio.sleep(1)
        host.step(600)
        zone("CET-1")
        assert await rings_after(rig) == (1199, "It is time for your reminder: call.")


@fast_clock
async def test_a_time_of_day_that_has_passed_means_tomorrow_even_as_summer_begins(tmp_path, zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="7:00")
        (timer,) = await rig.toolbox.timers.listing()
        assert (timer.due_at, timer.remaining_s) == ("2027-03-28T07:00:00+02:00", 17 * 3600)


@fast_clock
@pytest.mark.parametrize(
    "arguments",
    [{}, {"seconds": 5, "at": "13:00"}, {"at": "teatime"}, {"at": "2020-01-01T10:00"},
     {"at": "2027-04-01"}, {"at": "9999-12-31T23:59"}, {"seconds": 1e99}],
)  # fmt: skip
async def test_a_time_that_makes_no_sense_sets_nothing(tmp_path, arguments):
    async with running(tmp_path) as rig:
        assert "A corrected" in await rig.error("set_timer", **arguments)
        assert await rig.toolbox.timers.listing() == []


@fast_clock
async def test_one_that_fell_due_while_powered_off_is_announced_as_missed(tmp_path, host):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", seconds=600, label="bread")
    host.reboot(off_s=7810)
    async with running(tmp_path) as rig:
        assert await rings_after(rig) == (0, "You missed your timer: bread, 2 hours ago.")


@fast_clock
async def test_an_alarm_that_was_not_heard_rings_after_a_restart(tmp_path):
    async with running(tmp_path) as rig:
        rig.wearer.listening.clear()
        await rig.output("set_timer", seconds=5, label="egg")
        await asyncio.sleep(10)
    async with running(tmp_path) as rig:
        assert await rings_after(rig) == (0, "It is time for your timer: egg.")


@fast_clock
async def test_cancelling_never_guesses_and_can_be_undone(tmp_path):
    async with running(tmp_path) as rig:
        for seconds, label in (10, "tea"), (20, "rice"), (30, "rice"):
            await rig.output("set_timer", seconds=seconds, label=label)
        assert "2 timers match" in await rig.error("timers", cancel="rice")
        await rig.output("timers", cancel="Tea")
        await rig.output("timers", cancel=(await rig.toolbox.timers.listing())[0].id)
        await rig.output("timers", cancel="*")
        assert await rig.toolbox.timers.listing() == []
        await rig.output("undo")
        assert (await rig.wearer.hears()).text == "Undone: Cancelled your timer: rice."
        assert await rings_after(rig) == (30, "It is time for your timer: rice.")


@fast_clock
async def test_one_rings_stops_and_repeats_though_nothing_can_be_written(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", repeat="every 2 minutes")
        await rig.store.execute("PRAGMA query_only = ON")
        assert [(await rings_after(rig))[0] for _ in range(3)] == [120, 120, 120]
        assert [each.part for each in rig.problems.current] == ["store"]


DOOMED = """
import asyncio, os, pathlib, signal, sys
from earsight.toolkit import Effect, tool
from tests.support.tools import running

async def pay() -> str:
    os.kill(os.getpid(), signal.SIGKILL)

async def main():
    async with running(pathlib.Path(sys.argv[1]), True, more=[tool(pay, Effect.OUTSIDE)]) as rig:
        await rig.output("add_to_list", list="shopping", item="milk")
        rig.wearer.announce = lambda _: asyncio.Event().wait()
        await rig.call("set_timer", seconds=1, label="tea")
        while not await rig.toolbox.timers.listing():
            await asyncio.sleep(0.01)
        await rig.output("pay")

asyncio.run(main())
"""


async def test_after_kill_9_nothing_is_lost_and_the_effect_in_doubt_is_reported(tmp_path):
    root = Path(__file__).parents[3]
    doomed = await asyncio.create_subprocess_exec(sys.executable, "-c", DOOMED, tmp_path, cwd=root)
    assert await doomed.wait() == -signal.SIGKILL
    async with running(tmp_path) as rig:
        announced = ""
        while "timer: tea" not in announced or "Pay: It was interrupted" not in announced:
            announced += (await rig.wearer.hears(within=30)).text
        assert await rig.items("shopping") == ["milk"]
        assert (await rig.outcomes())[-1] == "unknown"


@fast_clock
@pytest.mark.parametrize("wrong", [30, NOON + 365 * 86400])
@pytest.mark.parametrize("reboot", [False, True])
async def test_an_alarm_set_by_a_wrong_clock_keeps_its_time_of_day(tmp_path, host, wrong, reboot):
    async with running(tmp_path) as rig:
        host.set(wrong)
        await rig.output("set_timer", at="14:00")
    if reboot:
        host.reboot()
    host.set(NOON + 3600)
    async with running(tmp_path) as rig:
        assert await rings_after(rig) == (3600, "It is time for your alarm.")


@fast_clock
async def test_a_start_a_year_ahead_uses_up_no_timer(tmp_path, host):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", seconds=600)
        await rig.output("set_timer", at="12:30")
    host.reboot(off_s=365 * 86400)
    async with running(tmp_path) as rig:
        assert [(await rings_after(rig))[0] for _ in range(2)] == [600, 1200]


@fast_clock
@pytest.mark.parametrize("at", ["2:30", "2027-10-31T02:30"])
@pytest.mark.parametrize("utc_hour", [0, 1])
async def test_in_the_repeated_hour_an_alarm_is_for_the_coming_pass(
    tmp_path, host, zone, at, utc_hour
):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    host.set(datetime(2027, 10, 31, utc_hour, 10, tzinfo=UTC).timestamp())
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at=at)
        assert await rings_after(rig) == (1200, "It is time for your alarm.")


async def listed(rig, *fields, **which):
    timers = (await rig.output("timers", **which))["timers"]
    return [tuple(timer[field] for field in fields) for timer in timers]


@fast_clock
async def test_it_rings_less_and_less_often_for_ten_minutes_and_is_then_kept_as_missed(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="12:01", label="pills", repeat="daily")
        gaps = [(await rings_after(rig, stop=False))[0].expected for _ in range(9)][1:]
        assert gaps == sorted(set(gaps)) and 400 < sum(gaps) < 600
        await asyncio.sleep(3600)
        assert len(rig.wearer.heard) == 9
        assert [len(e.ids) for e in rig.events if isinstance(e, Ringing)] == [1, 0]
    async with running(tmp_path) as rig:
        assert await listed(rig, "due_at") == [("2027-03-28T12:01:00+00:00",)]
        assert await listed(rig, "due_at", action="missed") == [("2027-03-27T12:01:00+00:00",)]
        await rig.toolbox.forget(0)
        assert await listed(rig, "id", action="missed") == [] and await listed(rig, "id")


@fast_clock
async def test_one_that_could_not_sound_is_not_acknowledged_and_is_told_as_missed(tmp_path):
    async with running(tmp_path) as rig:
        rig.wearer.listening.clear()
        await rig.output("set_timer", seconds=5, label="egg")
        await asyncio.sleep(10)
        assert "Nothing is ringing" in await rig.error("timers", action="dismiss")
        await asyncio.sleep(3600)
        rig.wearer.listening.set()
        assert await rings_after(rig) == (0, "You missed your timer: egg.")


@fast_clock
async def test_adding_pausing_and_resuming_are_each_one_change(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", seconds=600)
        assert await rig.output("timers", action="add", seconds=300) == (
            "Added 5 minutes to your timer of 10 minutes. It has 15 minutes left."
        )
        assert "not that much" in await rig.error("timers", action="add", seconds=-901)
        await rig.output("timers", action="add", seconds=-60, length_s=600)
        await rig.output("timers", action="pause")
        await asyncio.sleep(5000)
        assert await listed(rig, "remaining_s", "paused") == [(840, True)]
        await rig.output("timers", action="resume")
        await asyncio.sleep(40)
        assert await listed(rig, "remaining_s", "paused") == [(800, False)]
        await rig.output("undo")
        assert await listed(rig, "remaining_s", "paused") == [(840, True)]


@fast_clock
@pytest.mark.parametrize(
    ("which", "cancelled"),
    [
        ({"at": ["01:00", "13:00"], "kind": "alarm"}, {1}),
        ({"kind": "alarm", "label": "*"}, {1, 2}),
        ({"label": "the Pills"}, {3}),
        ({"length_s": 300}, {4}),
        ({"label": "2"}, {4}),
        ({"kind": "alarm"}, set()),
        ({"at": ["13:00"]}, set()),
        ({"kind": "alarm", "label": "pills"}, set()),
        ({"label": "pil"}, set()),
        ({"label": "the"}, set()),
        ({}, set()),
    ],
)
async def test_only_a_clear_match_is_cancelled(tmp_path, which, cancelled):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="13:00")
        await rig.output("set_timer", at="mon 7:00")
        await rig.output("set_timer", at="13:00", label="take my pills")
        await rig.output("set_timer", seconds=300, label="2")
        response = await rig.finish("timers", action="cancel", **which)
        assert ("output" in response) == bool(cancelled)
        assert {id for (id,) in await listed(rig, "id")} == {1, 2, 3, 4} - cancelled


@fast_clock
@pytest.mark.parametrize("stopped_first", [False, True])
async def test_a_snooze_leaves_the_series_as_it_was(tmp_path, stopped_first):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="7:00", repeat="weekdays")
        assert (await rings_after(rig, stop=stopped_first))[0] == 43 * 3600
        assert await rig.output("timers", action="snooze") == "Snoozed your alarm, for 5 minutes."
        await rig.error("timers", action="snooze")
        assert await rings_after(rig) == (300, "It is time for your alarm.")
        assert await listed(rig, "due_at") == [("2027-03-30T07:00:00+00:00",)]


@fast_clock
async def test_moving_one_occurrence_moves_no_other_and_undo_brings_back_no_past_one(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="13:00", repeat="daily until 2027-03-28")
        await rig.output("timers", action="add", seconds=-600)
        assert (await rings_after(rig))[0] == 3000
        await asyncio.sleep(1)
        assert await listed(rig, "due_at") == [("2027-03-28T13:00:00+00:00",)]
        assert (await rig.output("undo")).startswith("That can no longer be changed: Took 10")
        assert await listed(rig, "due_at") == [("2027-03-28T13:00:00+00:00",)]
        assert (await rig.output("undo")).startswith("Undone: Alarm set")


@fast_clock
async def test_a_daily_alarm_keeps_its_time_as_summer_begins_and_ends_when_told(tmp_path, zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    async with running(tmp_path) as rig:
        await rig.output("set_timer", at="2:30", repeat="daily until 2027-03-29")
        assert [(await rings_after(rig))[0] for _ in range(2)] == [13.5 * 3600, 23 * 3600]
        assert await listed(rig, "id") == []


@fast_clock
@pytest.mark.parametrize("wrong", [30, NOON + 365 * 86400])
async def test_a_daily_alarm_set_by_a_wrong_clock_repeats_by_the_right_one(tmp_path, host, wrong):
    async with running(tmp_path) as rig:
        host.set(wrong)
        await rig.output("set_timer", at="14:00", repeat="daily")
    host.set(NOON + 3600)
    async with running(tmp_path) as rig:
        assert (await rings_after(rig))[0] == 3600
        assert await listed(rig, "due_at") == [("2027-03-28T14:00:00+00:00",)]

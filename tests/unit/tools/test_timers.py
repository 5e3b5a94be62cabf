import asyncio
import signal
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from earsight.events import Earcon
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


async def rings_after(rig):
    began = now()
    alarm = await rig.wearer.hears(within=10**6)
    assert alarm.earcon is Earcon.ALARM
    return pytest.approx(now() - began, abs=0.2), alarm.text


@fast_clock
async def test_timers_ring_on_time_and_are_then_forgotten(tmp_path):
    async with running(tmp_path) as rig:
        assert await rig.output("set_timer", seconds="90", label="tea") == (
            "Timer set for 1 minute 30 seconds: tea."
        )
        await rig.output("set_timer", seconds=45)
        assert [(t.label, t.remaining_s) for t in await rig.toolbox.timers()] == [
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
        (timer,) = await rig.toolbox.timers()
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
        assert await rig.toolbox.timers() == []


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
        await rig.output("timers", cancel=(await rig.toolbox.timers())[0].id)
        await rig.output("timers", cancel="*")
        assert await rig.toolbox.timers() == []
        await rig.output("undo")
        assert (await rig.wearer.hears()).text == "Undone: Cancelled your timer: rice."
        assert await rings_after(rig) == (30, "It is time for your timer: rice.")


@fast_clock
async def test_a_timer_rings_once_though_nothing_can_be_written(tmp_path):
    async with running(tmp_path) as rig:
        await rig.output("set_timer", seconds=30)
        await rig.store.execute("PRAGMA query_only = ON")
        await asyncio.sleep(300)
        assert len(rig.wearer.heard) == 1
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
        while not await rig.toolbox.timers():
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
        assert await rings_after(rig) == (3600, "It is time for your reminder.")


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
        assert await rings_after(rig) == (1200, "It is time for your reminder.")

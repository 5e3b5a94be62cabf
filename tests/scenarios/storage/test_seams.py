"""Where timers, lists and modes meet erasing, restoring, undoing and an older release."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from earsight.app.backup import back_up, restore
from earsight.config.paths import Paths
from earsight.intents import ringing
from earsight.intents.language import Language
from earsight.speech.grammar import match
from tests.support.storage import send, traces
from tests.support.wearer import until

pytestmark = [pytest.mark.fast_clock, pytest.mark.usefixtures("no_key")]


async def say(wearer, *sentences):
    """The reply to the last."""
    for sentence in sentences:
        status, body = await wearer.type(sentence)
        assert status == 200, sentence
        await asyncio.sleep(1)  # a command for what rings is carried out after its reply
    return body["reply"]


async def labels(wearer):
    return [timer["label"] for timer in (await wearer.get("/v1/timers"))["items"]]


async def rings_after(wearer, wall, **time):
    before = wearer.earcons.count("alarm")
    wall.skip(**time)
    await until(lambda: wearer.earcons.count("alarm") > before)
    await asyncio.sleep(6)


async def test_an_undo_that_comes_too_late_says_so_and_takes_back_nothing_else(quietly, wall):
    async with quietly() as wearer:
        await say(wearer, "Remind me to take insulin every day at 12:05 pm")
        await rings_after(wearer, wall, minutes=5)
        await say(wearer, "Five more minutes")
        await rings_after(wearer, wall, minutes=5)
        assert "no longer be changed: Snoozed" in await say(wearer, "Stop", "Undo")

        await say(wearer, "Set a timer for one minute")
        await rings_after(wearer, wall, minutes=1)
        assert "no longer be changed: Timer set" in await say(wearer, "Stop", "Undo")
        assert await say(wearer, "Redo") == "There is nothing to redo."
        assert await labels(wearer) == ["take insulin"]


async def test_redo_adds_no_duplicate(quietly):
    async with quietly() as wearer:
        await say(wearer, "Add eggs to my shopping list", "Undo", "Add an egg to my shopping list")
        assert "already has an egg" in await say(wearer, "Redo")
        assert await wearer.items("shopping") == ["an egg"]
        assert "Restored" in await say(wearer, "Remove the egg from my shopping list", "Redo")
        assert await wearer.items("shopping") == ["eggs"]


async def test_undo_reaches_back_a_week_and_keeps_nothing_longer(quietly, home, wall):
    async with quietly("history.enabled=false") as wearer:
        await say(wearer, "Add jam to my shopping list", "Add quinine to my shopping list", "Undo")
        wall.skip(days=8)
        assert await say(wearer, "Undo") == "There is nothing to undo."
        assert await wearer.items("shopping") == ["jam"]
    async with quietly("history.enabled=false") as wearer:
        await asyncio.sleep(5)
    assert "earsight.db" not in traces(home, "quinine")


async def test_forget_takes_no_older_item_and_undo_then_revives_no_timer(quietly, home, wall):
    async with quietly() as wearer:
        await say(wearer, "Add milk to my shopping list", "Set a timer for five hours")
        await say(wearer, "Add ten minutes to the timer")
        wall.skip(minutes=30)
        await say(wearer, "Cancel the timer", "Change milk to laudanum on my shopping list")
        await send(wearer, "POST", "/v1/forget", minutes=5)
        assert await wearer.items("shopping") == ["milk"]
        assert not traces(home, "laudanum")
        assert "no longer be changed" in await say(wearer, "Undo")
        assert not await labels(wearer)


@pytest.mark.parametrize(
    "sentence", ["Turn off the alarms", "Stop all alarms", "Switch both alarms off"]
)
async def test_to_silence_several_alarms_cancels_none(quietly, wall, sentence):
    async with quietly() as wearer:
        for at in "12:05", "12:05", "7:00":
            await send(wearer, "POST", "/v1/timers", at=at, repeat="daily")
        await rings_after(wearer, wall, minutes=5)
        await asyncio.sleep(6)
        assert await say(wearer, sentence) == "Stopped 2 alarms."
        assert len(await labels(wearer)) == 3
        assert await say(wearer, "Cancel all alarms") == "Cancelled 3 alarms."


@pytest.mark.parametrize("verb", ["Pause", "Cancel"])
async def test_a_request_about_one_day_leaves_the_series_alone(quietly, verb):
    async with quietly() as wearer:
        await say(wearer, "Set an alarm for 6:45 am every day")
        assert "That one repeats" in await say(wearer, f"{verb} my alarm for tomorrow")
        assert [t["paused"] for t in (await wearer.get("/v1/timers"))["items"]] == [False]


async def test_cancelling_two_kinds_is_one_change(quietly):
    async with quietly() as wearer:
        for kind in "timer", "alarm", "reminder":
            await send(wearer, "POST", "/v1/timers", seconds=900, kind=kind, label=kind)
        said = await say(wearer, "Cancel all timers and reminders")
        assert (said, await labels(wearer)) == ("Cancelled 1 timer and 1 reminder.", ["alarm"])
        await say(wearer, "Undo")
        assert await labels(wearer) == ["timer", "alarm", "reminder"]


async def test_a_snooze_is_not_mistaken_for_another_timer_and_can_be_cancelled(quietly, wall):
    async with quietly() as wearer:
        await say(wearer, "Set a timer for two hours", "Set an alarm for 12:05 pm")
        await rings_after(wearer, wall, minutes=5)
        assert "Snoozed" in await say(wearer, "Stop", "Five more minutes")
        assert "Say which" in await say(wearer, "Five more minutes")
        assert await say(wearer, "Cancel the alarm") == "Cancelled your alarm."


async def test_a_dismissal_that_waits_for_the_store_cancels_nothing(quietly, home, wall):
    async with quietly() as wearer:
        await say(wearer, "Remind me to take insulin every day at 12:05 pm")
        await rings_after(wearer, wall, minutes=5)
        with closing(sqlite3.connect(home / "earsight.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            await say(wearer, "Turn off the insulin reminder")
        await asyncio.sleep(30)
        assert await labels(wearer) == ["take insulin"]


@pytest.mark.parametrize("talk", ["Two more weeks", "Another three days", "Five more hours"])
def test_talk_of_a_long_time_snoozes_nothing(talk):
    assert not match(Language().pattern_of(ringing.COMMANDS), talk)


async def test_a_timer_that_was_stopped_and_forgotten_cannot_be_snoozed_back(quietly, wall):
    async with quietly() as wearer:
        await say(wearer, "Remind me in one minute to hide the ring")
        await rings_after(wearer, wall, minutes=1)
        await say(wearer, "Stop")
        await send(wearer, "POST", "/v1/forget", minutes=5)
        assert await say(wearer, "Snooze") == "Nothing is ringing."


async def test_a_restore_rings_nothing_that_has_rung(quietly, home, wall, tmp_path):
    paths, file = Paths(home, home), tmp_path / "backup.zip"
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/timers", repeat="every 2 hours", label="insulin")
        await send(wearer, "POST", "/v1/timers", seconds=7200, label="pill")
        await send(wearer, "POST", "/v1/timers", seconds=90_000, label="vet")
        await send(wearer, "PATCH", "/v1/timers/1", add_s=-10)
        back_up(paths, file)
        await send(wearer, "DELETE", "/v1/timers/3")
        wall.skip(hours=2)
        await until(lambda: wearer.earcons.count("alarm") > 1)
        await say(wearer, "Stop")
        await asyncio.sleep(5)
    restore(paths, file)
    async with quietly() as wearer:
        await asyncio.sleep(30)
        assert not wearer.told
        assert await labels(wearer) == ["insulin", "vet"]
        assert "no longer be changed" in await say(wearer, "Undo")


async def test_a_restored_repeat_that_was_cancelled_goes_on_from_now(quietly, home, wall, tmp_path):
    paths, file = Paths(home, home), tmp_path / "backup.zip"
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/timers", repeat="every 2 hours", label="insulin")
        back_up(paths, file)
        wall.skip(hours=2)
        await until(lambda: "alarm" in wearer.earcons)
        await say(wearer, "Stop")
        await send(wearer, "DELETE", "/v1/timers/1")
    restore(paths, file)
    async with quietly() as wearer:
        await asyncio.sleep(30)
        assert not wearer.told
        wall.skip(hours=2)
        await until(lambda: any("insulin" in text for text in wearer.told))


@pytest.mark.parametrize(
    "sentence",
    [
        "We're out of patience",
        "I need to buy you a drink",
        "Add this song to my running list",
        "Add Tom to my contact list",
        "Cancel tomorrow's alarm",
    ],
)
async def test_what_is_not_about_a_list_or_a_name_is_left_for_gemini(quietly, sentence):
    async with quietly() as wearer:
        assert (await wearer.type(sentence))[0] == 503


async def test_a_watch_keeps_what_it_is_to_watch(quietly):
    async with quietly() as wearer:
        assert "will not watch" in await say(wearer, "Watch the baby and tell me if she moves")

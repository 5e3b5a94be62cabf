"""Typed commands for timers, lists and the volume do what was asked, or nothing."""

from datetime import datetime, timedelta

import pytest

from earsight import clock
from tests.support.wearer import until

pytestmark = [pytest.mark.fast_clock, pytest.mark.usefixtures("no_key")]


async def say(wearer, *sentences):
    """The reply to the last."""
    for sentence in sentences:
        status, body = await wearer.type(sentence)
        assert status == 200, sentence
    return body["reply"]


async def timers(wearer, *fields):
    found = (await wearer.get("/v1/timers"))["items"]
    return [tuple(timer[field] for field in fields) for timer in found]


async def test_time_is_added_and_taken_and_a_timer_waits(quietly):
    async with quietly() as wearer:
        await say(wearer, "Set a timer called soup for 1 hour 5 minutes 30 seconds")
        assert await timers(wearer, "kind", "label", "length_s") == [("timer", "soup", 3930)]
        await say(wearer, "Cancel the soup timer", "Set a timer for .5 hours", "Wake me in 9 hours")
        await say(wearer, "Add five minutes to the timer", "Set a rice timer for 20 minutes")
        await say(wearer, "Five more minutes", "Take 2 minutes off the rice timer")
        assert sorted(round(s / 60) for (s,) in await timers(wearer, "remaining_s")) == [
            18,
            35,
            540,
        ]
        await say(wearer, "Pause the 20 minute timer")
        assert "rice timer is paused" in await say(wearer, "How long is left on the rice?")
        await say(wearer, "Resume the rice timer")
        assert await timers(wearer, "paused") == [(False,)] * 3
        assert "alarm rings in" in await say(wearer, "When does my alarm go off?")


async def test_each_kind_is_cancelled_apart(quietly):
    async with quietly() as wearer:
        await say(wearer, "Remind me to take pills each day at 8 am", "Turn off the alarm")
        assert await timers(wearer, "kind", "label") == [("reminder", "take pills")]
        assert "repeats" in await say(wearer, "What reminders do I have?")
        await say(wearer, "Set an alarm for 1 pm", "Set an alarm for 1 am", "Cancel my 1 pm alarm")
        (due,) = [due for kind, due in await timers(wearer, "kind", "due_at") if kind == "alarm"]
        assert "T01:00" in due
        await say(wearer, "Timer for an hour", "Set an alarm for 2 pm", "Cancel all alarms")
        assert sorted(await timers(wearer, "kind")) == [("reminder",), ("timer",)]
        await say(wearer, "Cancel all timers")
        assert await timers(wearer, "kind") == [("reminder",)]


async def test_a_date_is_kept_or_asked_about(quietly):
    async with quietly() as wearer:
        assert "Do you mean" in await say(wearer, "Remind me to pay rent on 4/1 at 9 am")
        assert "time of day" in await say(wearer, "Remind me to pay rent on Friday")
        await say(wearer, "Remind me to pay rent in two days at 9 am")
        ((label, due),) = await timers(wearer, "label", "due_at")
        assert (label, due[:16]) == ("pay rent", f"{clock.local() + timedelta(2):%Y-%m-%d}T09:00")


async def test_each_way_of_repeating_is_one_that_the_service_takes(quietly):
    ways = {
        "every minute": "every 1 minute",
        "every hour until December 31 2035": "hourly until 2035-12-31",
        "every weekday at 8": "weekdays",
        "on Mondays and Fridays at 8": "monday,friday",
        "every other Friday at 8": "every 2 weeks",
        "every year on March 5 at 8": "yearly",
    }
    async with quietly() as wearer:
        for way in ways:
            await say(wearer, f"Remind me {way} to stretch")
        assert {repeat for (repeat,) in await timers(wearer, "repeat")} == set(ways.values())


async def test_turning_off_what_rings_keeps_the_alarm_for_tomorrow(quietly):
    async with quietly() as wearer:
        await say(wearer, "Wake me every day at 6 am starting tomorrow", "Timer for 5 seconds")
        await until(lambda: "alarm" in wearer.earcons)
        await say(wearer, "Snooze for one minute")
        await until(lambda: wearer.earcons.count("alarm") > 1, 90)
        await say(wearer, "Turn off the alarm")
        assert "repeats" in await say(wearer, "Cancel my alarm for tomorrow")
        ((kind, due),) = await timers(wearer, "kind", "due_at")
        assert (kind, datetime.fromisoformat(due).hour) == ("alarm", 6)


async def test_items_are_ticked_edited_and_cleared(quietly):
    async with quietly() as wearer:
        await say(wearer, "Add half and half to my shopping list")
        await say(wearer, "Add watermelon and milk to my list", "Check watermelon off from my list")
        await say(wearer, "Change milk to oat milk on my list")
        assert await wearer.items("shopping") == ["half and half", "oat milk"]
        assert "watermelon" in await say(wearer, "What have I ticked off?")
        await say(wearer, "Untick watermelon", "Cross off the oat milk", "Clear the ticked items")
        assert await wearer.items("shopping") == ["half and half", "watermelon"]
        assert "Nothing" in await say(wearer, "What have I ticked off?")
        await say(wearer, "Put call Ann on my to do list", "Throw away my to do list")
        assert await wearer.items("to-do") == []


@pytest.mark.parametrize(
    ("before", "sentence", "after"),
    [
        (20, "Turn the volume down 10", 10),
        (20, "Turn the volume down to 10", 10),
        (90, "Turn the volume down to 3", 30),
        (50, "Turn up the volume 20 percent", 70),
        (50, "Turn up the volume to 20 percent", 20),
    ],
)
async def test_the_volume_moves_by_an_amount_or_to_it(quietly, before, sentence, after):
    async with quietly(f"voice.volume={before / 100}") as wearer:
        assert await say(wearer, sentence) == f"Volume {after} percent."


async def test_the_speed_of_the_voice(quietly):
    async def speed_after(sentence):
        await say(wearer, sentence)
        return (await wearer.get("/v1/config"))["voice"]["speed"]

    async with quietly() as wearer:
        assert await speed_after("Speak a bit faster") > 1
        assert await speed_after("Set the speed to one point five") == 1.5
        assert await speed_after("Speed 15") == 1.5
        assert await speed_after("Normal speed") == 1
        assert await speed_after("Slow down") < 1


async def test_one_thing_is_not_looked_for_where_another_is(quietly):
    async with quietly() as wearer:
        await say(wearer, "Remember that my keys are in the kitchen drawer")
        for question in "Where are my glasses?", "Do you remember where I put my glasses?":
            assert await say(wearer, question) == "I found no record of that."
        assert "kitchen drawer" in await say(wearer, "Do you remember where I put my keys?")

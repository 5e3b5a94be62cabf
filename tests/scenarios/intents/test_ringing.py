"""A ringing alarm, stopped and snoozed with no wake word, through the real recogniser."""

import asyncio

import pytest

from tests.fakes.glasses import Glasses
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def rings(wearer, label="tea"):
    await wearer.request("POST", "/v1/timers", json={"seconds": 2, "label": label})
    await until(lambda: "alarm" in wearer.earcons)


async def timers(wearer):
    return (await wearer.get("/v1/timers"))["items"]


@pytest.mark.parametrize("after_s", [0.3, 3.5], ids=["in the tone", "in the words"])
async def test_stop_ends_it_and_nothing_is_sent(wear, gemini, recognition, after_s):
    async with wear(recognition) as wearer:
        await rings(wearer)
        await asyncio.sleep(after_s)
        await wearer.say("Stop.")
        await asyncio.sleep(15)
        assert wearer.told[-1] == "Stopped your timer: tea."
        assert wearer.earcons.count("alarm") == 1
        assert not await timers(wearer)
    assert not gemini.connects


async def test_five_more_minutes_snoozes_it_and_other_talk_does_not(wear, no_key, recognition):
    async with wear(recognition) as wearer:
        await rings(wearer)
        await asyncio.sleep(6)
        await wearer.say("Five more people.")
        await until(lambda: wearer.earcons.count("alarm") == 2)
        await asyncio.sleep(6)
        await wearer.say("Five more minutes.")
        await until(lambda: "5 minutes" in wearer.told[-1], 10)
        await asyncio.sleep(5)
        await wearer.say("Stop.")  # it no longer rings, so nothing listens
        await asyncio.sleep(5)
        assert "5 minutes" in wearer.told[-1]
        assert len(await timers(wearer)) == 1


async def test_a_loudspeaker_that_says_stop_does_not_stop_itself(wear, recognition):
    async with wear(recognition, glasses=Glasses(worn=False, echo=(0.2, 0.8))) as wearer:
        await rings(wearer, label="stop")
        await until(lambda: wearer.earcons.count("alarm") == 2)
        await asyncio.sleep(8)
        await wearer.say("Stop.")
        await until(lambda: wearer.told[-1].startswith("Stopped"), 5)


async def test_while_private_only_a_tap_stops_it(wear, recognition):
    async with wear(recognition) as wearer:
        await rings(wearer)
        await wearer.request("PUT", "/v1/privacy", json={"private": True})
        await asyncio.sleep(9)
        rung = wearer.earcons.count("alarm")
        await wearer.say("Stop.")
        await until(lambda: wearer.earcons.count("alarm") > rung)
        await wearer.press("tap")
        await asyncio.sleep(40)
        assert wearer.earcons.count("alarm") == rung + 1

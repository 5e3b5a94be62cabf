import asyncio

import pytest

from earsight import events
from tests.support.wearer import until, wearing

pytestmark = pytest.mark.fast_clock


async def ringing(wearer):
    return [timer["ringing"] for timer in (await wearer.get("/v1/timers"))["items"]]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("after_s", [0.3, 7])
async def test_a_tap_stops_it_during_a_ring_or_between_two(tmp_path, private, after_s):
    async with wearing(tmp_path) as wearer:
        await wearer.request("PUT", "/v1/privacy", json={"private": private})
        await wearer.request("POST", "/v1/timers", json={"seconds": 8, "label": "tea"})
        await until(lambda: "alarm" in wearer.earcons)
        await asyncio.sleep(after_s)
        assert await ringing(wearer) == [True]
        await wearer.press("tap")
        await asyncio.sleep(20)
        assert wearer.earcons.count("alarm") == 1 and "listening" not in wearer.states
        assert ("Stopped your timer: tea." in wearer.told) == (after_s > 1 and not private)
        assert await ringing(wearer) == []
        assert [each.ids for each in wearer.seen(events.Ringing)] == [(1,), ()]


async def test_it_rings_again_and_the_routes_snooze_and_dismiss_it(tmp_path):
    async with wearing(tmp_path) as wearer:
        await wearer.request("POST", "/v1/timers", json={"seconds": 2, "kind": "alarm"})
        assert (await wearer.request("POST", "/v1/timers/1/dismiss"))[0] == 409
        await until(lambda: wearer.earcons.count("alarm") == 2)
        _, snoozed = await wearer.request("POST", "/v1/timers/1/snooze", json={"seconds": 5})
        assert (snoozed["kind"], snoozed["remaining_s"], snoozed["ringing"]) == ("alarm", 5, False)
        await until(lambda: wearer.earcons.count("alarm") == 3)
        assert await wearer.request("POST", "/v1/timers/1/dismiss") == (200, {"id": 1})
        assert await ringing(wearer) == []

"""A connection is replaced on time, however its turns end."""

import asyncio
from collections import Counter

import pytest

from tests.fakes.live import calls, says
from tests.support import media
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

INTERRUPTION = "Wait, tell me something else."


async def interrupt(wearer, gemini):
    turns = len(gemini.turns)
    await asyncio.sleep(1)
    await wearer.say(INTERRUPTION)
    await until(lambda: len(gemini.turns) > turns and wearer.state == "speaking")


@pytest.mark.parametrize(
    ("reply", "turns_each"),
    [(says("A long story.", 20), [4, 4]), (calls("recall", {"query": "x"}, seconds=20), [6, 2])],
)
async def test_interrupted_turns_count(wear, gemini, reply, turns_each):
    gemini.otherwise = reply
    async with wear() as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        for _ in range(7):
            await interrupt(wearer, gemini)
    assert [*Counter(turn.session for turn in gemini.turns).values()] == turns_each
    assert all(media.holds(turn.audio, media.speech(INTERRUPTION)) for turn in gemini.turns[1:])
    assert "(interrupted)" in gemini.session.instruction


async def test_a_setting_changed_in_an_interrupted_turn_applies_to_the_next(wear, gemini):
    gemini.otherwise = says("A long story.", 20)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        change = {"gemini": {"instruction": "Speak like a pirate."}}
        assert (await wearer.request("PATCH", "/v1/config", json=change))[0] == 200
        await interrupt(wearer, gemini)
    assert ["pirate" in turn.session.instruction for turn in gemini.turns] == [False, True]

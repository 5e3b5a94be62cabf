"""A connection is replaced on time, however its turns end."""

import asyncio
import gc
from collections import Counter

import pytest

from earsight.live.connection import LiveConnection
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


async def test_closed_connections_are_not_kept_for_their_finished_calls(wear, gemini):
    def alive():
        gc.collect()
        return sum(type(each) is LiveConnection for each in gc.get_objects())

    gemini.otherwise = calls("recall", {"query": "x"})
    before = alive()
    async with wear() as wearer:
        for _ in range(5):  # typed or held, since the wake word drops all earlier calls
            assert (await wearer.type("What did I say?"))[0] == 200
            await asyncio.sleep(20)
        assert len(gemini.connects) == 5
        assert alive() - before <= 1

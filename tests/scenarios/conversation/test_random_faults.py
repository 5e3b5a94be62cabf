"""Seeded chaos: no question goes without an answer or a reason, and no effect happens twice."""

import asyncio
from functools import partial

import pytest

from tests.fakes import live_rules as rules
from tests.fakes.live import says
from tests.support.chaos import Chaos
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

QUESTIONS = 6


async def answered_late(wearer, item, told):
    """It looks once a second, since each look goes through all that has been played."""
    async with asyncio.timeout(200):
        while not wearer.heard(item, 0.4) and all(
            "reach" in text or "earlier" in text for text in wearer.told[told:]
        ):
            await asyncio.sleep(1)


@pytest.mark.parametrize("seed", range(10))
async def test_every_question_ends_in_an_answer_or_a_reason(wear, gemini, seed):
    chaos = Chaos(gemini, seed)
    turns = chaos.random.choice(["local", "server"])
    async with wear(f"listen.turns={turns}", f"gemini.model={rules.MODELS[seed % 6]}") as wearer:
        for number in range(QUESTIONS):
            item, told = f"item {number}", len(wearer.told)
            gemini.otherwise = partial(chaos.answer, item=item)
            if wearer.state != "asleep":
                await wearer.press("tap")
            await asyncio.gather(wearer.ask(), chaos.meddle())
            await wearer.answered()
            assert wearer.heard(item, 0.4) or wearer.told[told:]
            if "I'll answer" in "".join(wearer.told[told:]):
                await answered_late(wearer, item, told)
                await wearer.reaches("asleep")
        items = await wearer.items("notes")
        await until(lambda: gemini.listening)
        gemini.on_setup.clear()
        gemini.otherwise = says("Back.")
        assert (await wearer.type("Still there?"))[1]["reply"] == "Back."
    assert len(items) == len(set(items))
    assert chaos.confirmed <= set(items)
    assert len(gemini.connects) > QUESTIONS

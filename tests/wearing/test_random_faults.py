"""Seeded chaos: no question goes without an answer or a reason, and no effect happens twice."""

import asyncio
import random

import pytest

from tests.standins import live_rules as rules
from tests.standins.live import says
from tests.wearer import until

pytestmark = pytest.mark.fast_clock

QUESTIONS = 6
REASONS = ["Internal error encountered.", "The operation was aborted", "", rules.INVALID]


class Chaos:
    def __init__(self, gemini, seed):
        self.gemini, self.random = gemini, random.Random(seed)
        self.item = None
        self.confirmed = set()

    async def answer(self, turn):
        """A reply with a call in it, and perhaps a fault before any of its steps."""
        item = self.item
        arguments = {"list": "l", "item": item}

        async def call():
            if "output" in await turn.call("add_to_list", arguments):
                self.confirmed.add(item)

        steps = [call] * self.random.randint(1, 2) + [lambda: turn.speak(item, 0.4), turn.complete]
        for step in steps:
            if self.random.random() < 0.2 and await self.strike(turn.session, turn):
                return
            await step()

    async def strike(self, session, turn=None):
        """Throw one fault, and return whether the reply ends with it."""
        kinds = ["close", "reset", "deaf", "go away", "junk", "outage", "no setup", "handles"]
        kind = self.random.choice(kinds + ["stall", "empty", "malformed"] * bool(turn))
        if kind == "go away":
            await session.send({"goAway": {"timeLeft": "50s"}})
        elif kind == "junk":
            await session.send(self.random.choice(['{"a', '{"new": 1}', "{}"]))
        elif kind == "handles":
            self.gemini.handles.clear()
        elif kind == "deaf":
            session.go_deaf()
        elif kind in ("empty", "malformed"):
            reason = {"turnCompleteReason": "MALFORMED_FUNCTION_CALL"} if kind != "empty" else {}
            await turn.complete(**reason)
        elif kind == "close":
            await session.close(1011, self.random.choice(REASONS))
        elif kind != "stall":
            await self.cut(session, kind)
        return kind not in ("go away", "junk", "handles")

    async def cut(self, session, kind):
        if kind == "no setup":
            self.gemini.on_setup.append(lambda ws: ws.wait_closed())
        elif kind == "outage":
            self.gemini.refuse_connections(for_s=self.random.choice([1, 10, 40]))
        if session.open:
            session.reset()

    async def meddle(self):
        await asyncio.sleep(self.random.uniform(0, 3))
        if self.gemini.connected and self.random.random() < 0.5:
            await self.strike(self.gemini.session)


def is_settled(wearer, item, told):
    reasons = [text for text in wearer.told[told:] if "reach" not in text and "earlier" not in text]
    return wearer.heard(item, 0.4) or reasons


@pytest.mark.parametrize("seed", range(10))
async def test_every_question_ends_in_an_answer_or_a_reason(wear, gemini, seed):
    chaos = Chaos(gemini, seed)
    gemini.otherwise = chaos.answer
    turns = chaos.random.choice(["local", "server"])
    async with wear(f"listen.turns={turns}", f"gemini.model={rules.MODELS[seed % 6]}") as wearer:
        for number in range(QUESTIONS):
            chaos.item, told = f"item {number}", len(wearer.told)
            if wearer.state != "asleep":
                await wearer.press("tap")
            await asyncio.gather(wearer.ask(), chaos.meddle())
            await wearer.answered()
            assert wearer.heard(chaos.item, 0.4) or wearer.told[told:]
            if "I'll answer" in "".join(wearer.told[told:]):
                await until(lambda told=told: is_settled(wearer, chaos.item, told), 200)
                await wearer.reaches("asleep")
        items = await wearer.items("l")
        await asyncio.sleep(45)
        gemini.on_setup.clear()
        gemini.otherwise = says("Back.")
        assert (await wearer.type("Still there?"))[1]["reply"] == "Back."
    assert len(items) == len(set(items))
    assert chaos.confirmed <= set(items)
    assert len(gemini.dials) > QUESTIONS

"""Seeded faults, thrown at a question whose answer adds an item to a list."""

import asyncio
import random

from tests.fakes import live_rules as rules

REASONS = ["Internal error encountered.", "The operation was aborted", "", rules.INVALID]


class Chaos:
    def __init__(self, gemini, seed):
        self.gemini, self.random = gemini, random.Random(seed)
        self.confirmed = set()

    async def answer(self, turn, item):
        """A reply with a call in it, and perhaps a fault before any of its steps."""
        arguments = {"list": "notes", "item": item}

        async def call():
            if "Added" in (await turn.call("add_to_list", arguments)).get("output", ""):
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

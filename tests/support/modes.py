"""What can befall a mode in the middle. Each mode's tests subclass `InTheMiddle`."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from earsight import events
from earsight.modes import manager
from tests.fakes.live import DEFAULT_REPLY, calls
from tests.support.wearer import until


async def start(wearer, mode, about="", **more):
    """Start it over HTTP, and wait until it has been announced and has begun."""
    body = {"mode": mode, "about": about, **more}
    status, run = await wearer.request("POST", "/v1/modes", json=body)
    assert status == 200, run
    await until(lambda: events.ModeChanged(run["id"], mode, True) in wearer.seen(events.Event))
    return run


async def modes_on(wearer):
    return [run["mode"] for run in (await wearer.get("/v1/status"))["modes"]]


async def until_told(wearer, words, timeout=60):
    await until(lambda: any(words in said for said in wearer.told), timeout)


def as_if_killed(home, to):
    """Copy a running daemon's folder as `kill -9` would leave it: no clean-up has run."""
    database = home / "earsight.db"
    shutil.copytree(home, to, ignore=shutil.ignore_patterns("earsight.db*", "*.tmp"))
    copy = to / database.name
    with closing(sqlite3.connect(database)) as old, closing(sqlite3.connect(copy)) as new:
        old.backup(new)


@pytest.mark.fast_clock
class InTheMiddle:
    """A subclass names its mode, and may override the fixture `settings` to set more up."""

    mode: str
    kind: type
    about = ""
    outlasts_a_question = True

    @pytest.fixture
    def settings(self):
        return ()

    async def check_that_it_works(self, wearer, gemini):
        """Give the running mode something to do, and assert that it does it."""
        raise NotImplementedError

    async def begin(self, wearer):
        await start(wearer, self.mode, self.about)
        await asyncio.sleep(6)

    async def goes_on(self, wearer, gemini):
        await wearer.reaches("asleep")
        await asyncio.sleep(1)
        assert await modes_on(wearer) == [self.mode]
        await self.check_that_it_works(wearer, gemini)

    async def has_ended(self, wearer, reason=""):
        await until_told(wearer, f"{reason} {self.kind.stopped}".strip())
        assert await modes_on(wearer) == []

    async def test_a_question(self, wear, settings, gemini):
        async with wear(*settings) as wearer:
            await self.begin(wearer)
            await wearer.ask()
            await until(lambda: wearer.heard(DEFAULT_REPLY))
            if self.outlasts_a_question:
                await self.goes_on(wearer, gemini)
            else:
                assert await modes_on(wearer) == []

    async def test_an_alarm(self, wear, settings, gemini):
        gemini.script.append(calls("set_timer", {"seconds": 30, "label": "eggs"}))
        async with wear(*settings) as wearer:
            await wearer.type("Set a timer for the eggs.")
            await self.begin(wearer)
            assert "alarm" not in wearer.earcons
            await until(lambda: "alarm" in wearer.earcons)
            await until(lambda: "eggs" in wearer.told[-1].casefold())
            (timer,) = (await wearer.get("/v1/timers"))["items"]
            assert (await wearer.request("POST", f"/v1/timers/{timer['id']}/dismiss"))[0] == 200
            await asyncio.sleep(5)
            await self.goes_on(wearer, gemini)

    async def test_privacy(self, wear, settings, gemini):
        async with wear(*settings) as wearer:
            await self.begin(wearer)
            await wearer.request("PUT", "/v1/privacy", json={"private": True})
            assert await modes_on(wearer) == []
            body = {"mode": self.mode, "about": self.about}
            assert (await wearer.request("POST", "/v1/modes", json=body))[0] in (400, 409)
            await asyncio.sleep(2)
            before = len(wearer.glasses.captures), len(wearer.seen(events.Sent))
            await wearer.say("This is between us.")
            await asyncio.sleep(10)
            assert (len(wearer.glasses.captures), len(wearer.seen(events.Sent))) == before
            await wearer.request("PUT", "/v1/privacy", json={"private": False})
            await self.has_ended(wearer, manager.PRIVATE)

    async def test_a_spent_budget(self, wear, settings, gemini):
        async with wear(*settings) as wearer:
            await wearer.type("Hello?")
            await self.begin(wearer)
            change = {"budget": {"daily_usd": 0.000001}}
            assert (await wearer.request("PATCH", "/v1/config", json=change))[0] == 200
            if self.kind.billed:
                await self.has_ended(wearer, "Today's budget is used up.")
            else:
                await self.goes_on(wearer, gemini)

    async def test_lost_glasses(self, wear, settings, gemini):
        async with wear(*settings) as wearer:
            await self.begin(wearer)
            wearer.glasses.in_range = False
            await asyncio.sleep(15)
            assert "mic" in await wearer.problems()
            wearer.glasses.in_range = True
            await asyncio.sleep(20)
            await self.goes_on(wearer, gemini)

    async def test_kill_9(self, wear, settings, gemini, home, tmp_path):
        async with wear(*settings) as wearer:
            await self.begin(wearer)
            await self.check_that_it_works(wearer, gemini)
            as_if_killed(home, tmp_path / "killed")
        shutil.rmtree(home)
        (tmp_path / "killed").rename(home)
        async with wear(*settings) as wearer:
            if self.kind.captures:
                await self.has_ended(wearer, manager.RESTARTED)
            else:
                await until_told(wearer, manager.RESTARTED)
                await self.goes_on(wearer, gemini)
            await self.check_what_was_kept(wearer, home)

    async def check_what_was_kept(self, wearer, home):
        """After the restart, for a mode that keeps something."""

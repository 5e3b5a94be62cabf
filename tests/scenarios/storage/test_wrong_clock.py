"""The whole daemon on a host that boots behind, or in 1970, or a year ahead, and then steps."""

import asyncio
from datetime import datetime

import pytest

from earsight.api.tls import identity
from earsight.clock import Clock
from earsight.config.settings import ControlSettings
from tests.support.storage import chat, heard, memories, send, traces, use

pytestmark = pytest.mark.fast_clock
YEAR_S = 365 * 86_400


async def remember(wearer, text):
    status, answer = await wearer.request("POST", "/v1/memories", json={"text": text})
    assert status < 300, answer


@pytest.mark.parametrize("error_s", [-3000, -50 * YEAR_S, YEAR_S])
async def test_forget_keeps_what_it_cannot_date_and_says_so(quietly, gemini, wall, error_s):
    async with quietly() as wearer:
        await remember(wearer, "Allergic to nuts")
        await use(gemini, wearer, "add_to_list", list="shopping", item="milk")
    wall.reboot(off_s=1800 + error_s)
    async with quietly() as wearer:
        assert "clock" in await wearer.problems()
        await remember(wearer, "A secret")
        answer = await send(wearer, "POST", "/v1/forget", minutes=10)
        assert not answer["exact"] and "cannot tell its age" in answer["message"]
        assert (await memories(wearer), answer["erased"]["list_items"]) == (["Allergic to nuts"], 0)
        answer = await send(wearer, "POST", "/v1/forget", minutes=36_500 * 1440)
        assert (await memories(wearer), answer["erased"]["list_items"]) == ([], 1)
        assert answer["exact"]


@pytest.mark.parametrize("step_s", [-3000, 7200, 50 * YEAR_S])
async def test_forget_goes_by_elapsed_time_across_a_step(quietly, gemini, wall, home, step_s):
    wall.step(min(0, -step_s))
    async with quietly() as wearer:
        await remember(wearer, "Allergic to nuts")
        wall.skip(minutes=30)
        await chat(gemini, wearer, "The code is Secretalfa", "Noted.")
        wall.skip(minutes=1)
        wall.step(step_s)
        assert (await send(wearer, "POST", "/v1/forget", minutes=10))["exact"]
        assert await memories(wearer) == ["Allergic to nuts"]
        await chat(gemini, wearer, "Still there?", "Yes.")
        assert await heard(wearer) == ["Still there?"]
    assert traces(home, "Secretalfa") == []


@pytest.mark.parametrize("step_s", [-YEAR_S, 7200])
async def test_private_for_an_hour_lasts_an_hour(quietly, wall, step_s):
    async with quietly() as wearer:
        await send(wearer, "PUT", "/v1/privacy", private=True, minutes=60)
        wall.step(step_s)
        wall.skip(minutes=30)
    async with quietly() as wearer:
        wall.skip(minutes=29)
        assert (await wearer.get("/v1/privacy"))["private"]
        wall.skip(minutes=1)
        assert not (await wearer.get("/v1/privacy"))["private"]


async def test_one_start_a_year_ahead_expires_nothing_and_lifts_no_cap(quietly, gemini, wall):
    async with quietly() as wearer:
        await chat(gemini, wearer, "First?", "Yes.")
        spent = (await wearer.get("/v1/usage"))["today_usd"]
    wall.reboot(off_s=YEAR_S)
    async with quietly() as wearer:
        assert (await wearer.get("/v1/usage"))["today_usd"] >= spent > 0
        await chat(gemini, wearer, "Second?", "Yes.")
    wall.reboot(off_s=600 - YEAR_S)
    async with quietly() as wearer:
        assert await wearer.problems() == {}
        assert await heard(wearer) == ["First?", "Second?"]
    wall.reboot(off_s=31 * 86_400)
    async with quietly() as wearer:
        await asyncio.sleep(1)
        assert await heard(wearer) == []


async def test_a_clock_that_is_set_corrects_the_dates_and_the_day_s_spend(quietly, gemini, wall):
    today = datetime.fromtimestamp(noon := wall.wall).date().isoformat()
    wall.set(30)
    async with quietly() as wearer:
        await chat(gemini, wearer, "First?", "Yes.")
        spent = (await wearer.get("/v1/usage"))["today_usd"]
        assert "clock" in await wearer.problems()
        wall.set(noon)
        assert (await wearer.get("/v1/history"))["items"][0]["at"].startswith(today)
        assert await wearer.problems() == {}
    async with quietly() as wearer:
        assert (await wearer.get("/v1/usage"))["today_usd"] >= spent > 0


@pytest.mark.parametrize("error_s", [-50 * YEAR_S, YEAR_S])
async def test_only_a_trusted_clock_replaces_a_certificate(tmp_path, host, error_s):
    def fingerprint():
        return identity(ControlSettings(), tmp_path / "own.pem").fingerprint

    host.step(error_s)
    with Clock().installed():
        wrong = fingerprint()
    host.step(-error_s)
    with Clock().installed():
        assert (right := fingerprint()) != wrong
        host.step(20 * error_s if error_s > 0 else error_s)
        assert fingerprint() == right

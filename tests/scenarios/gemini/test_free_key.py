"""A free key has no Search, and no quota at all for some models."""

import asyncio

import pytest

from earsight.cli import checks
from earsight.config.settings import Settings
from earsight.gemini.search import CANNOT_SEARCH, RETRY_AFTER_S
from tests.fakes.interactions import QUOTA, answers, exhausted, uses
from tests.fakes.live import DEFAULT_REPLY
from tests.support.tasks import PRICE, finish, model_calls
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

DEFAULTS = Settings()


@pytest.fixture
def google(gemini):
    gemini.tier.search = False
    return gemini.interactions


def searching(gemini):
    return [{"googleSearch": {}} in setup["tools"] for _, setup in gemini.connects]


def notices(wearer):
    return sum("no Google Search" in text for text in wearer.told)


async def test_the_first_question_is_answered_and_the_wearer_is_told_once(wear, gemini, google):
    async with wear() as wearer:
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
            await wearer.reaches("asleep")
            await asyncio.sleep(5)
        problems = await wearer.problems()
    assert (wearer.heard(DEFAULT_REPLY), notices(wearer), len(wearer.told)) == (2, 1, 1)
    assert searching(gemini) == [True, False, False]
    assert all(CANNOT_SEARCH in session.instruction for session in gemini.sessions)
    assert [*problems] == ["search"] and "exceeded your current" in problems["search"]["fix"]


async def test_search_is_tried_again_each_day(wear, gemini, google):
    async with wear("listen.mode=push") as wearer:
        for paid in False, False, True:
            gemini.tier.search = paid
            assert (await wearer.type("Hello?"))[1]["answered_by"] == "live"
            assert ("search" in await wearer.problems()) != paid
            await asyncio.sleep(10)
            asyncio.get_running_loop().skip(RETRY_AFTER_S)
            await asyncio.sleep(10)
    assert (searching(gemini), notices(wearer)) == ([True, False, True, False, True], 1)
    assert CANNOT_SEARCH not in gemini.session.instruction


async def test_the_fallback_and_a_task_go_on_without_it(wear, gemini, google):
    gemini.tier.lacks.add(DEFAULTS.gemini.model)
    google.script.extend([answers("Four."), uses("recall", query="shops"), answers(PRICE)])
    async with wear("listen.mode=push") as wearer:
        assert (await wearer.type("Two and two?"))[1]["reply"] == "Four."
        assert (await finish(wearer))["result"] == PRICE
        await until(lambda: notices(wearer))
    assert all(CANNOT_SEARCH in held.request["system_instruction"] for held in google.created)
    models = {DEFAULTS.tasks.models.answer, DEFAULTS.tasks.models.think}
    assert (len(google.times("create")), notices(wearer)) == (3 + len(models), 1)


async def test_nothing_names_search_when_the_setting_is_off(wear, gemini, google):
    google.script.extend([answers(PRICE), answers(PRICE), answers("Four.")])
    server = "tasks.mcp.shop.url=https://shop.example"
    async with wear("listen.mode=push", "gemini.search=false", server) as wearer:
        await finish(wearer)
        await finish(wearer, kind="research", servers=["shop"])
        gemini.tier.lacks.add(DEFAULTS.gemini.model)
        await asyncio.sleep(120)
        assert (await wearer.type("Two and two?"))[1]["reply"] == "Four."
        assert "search" not in await wearer.problems()
    assert len(google.times("create")) == len(google.created) == 3
    assert not any(searching(gemini))


async def test_a_spent_quota_is_not_taken_for_a_lack_of_search(wear, gemini):
    google = gemini.interactions
    per_minute = f"{QUOTA}\n* Quota exceeded for metric: x/free_tier_requests, limit: 5"
    google.trouble["create"].extend(map(exhausted, [per_minute, QUOTA, QUOTA]))
    google.script.append(answers(PRICE))
    async with wear("listen.mode=push") as wearer:
        assert (await finish(wearer))["result"] == PRICE
        assert await wearer.problems() == {}
    assert "google_search" in google.created[0].tools


async def test_a_model_that_the_key_lacks_fails_at_once_with_googles_reason(wear, gemini, google):
    models = DEFAULTS.tasks.models
    gemini.tier.lacks |= {models.think, models.image, models.read, models.answer}
    async with wear("listen.mode=push") as wearer:
        for kind in "think", "image":
            task = await finish(wearer, kind=kind)
            assert task["status"] == "failed" and "limit: 0" in task["note"]
        assert len(google.times("create")) == 2
        error = (await model_calls(gemini, wearer, "read_text"))["error"]
        assert "no quota" in error and "Do not retry" in error
        gemini.tier.lacks.add(DEFAULTS.gemini.model)
        await asyncio.sleep(120)
        assert (await wearer.type("Hello?"))[0] == 503
        problems = await wearer.problems()
    assert all("limit: 0" in problems[part]["fix"] for part in ("tasks", "reading", "fallback"))
    assert "exceeded your current quota" in problems["gemini"]["fix"]


async def test_doctor_passes_the_key_and_says_what_it_lacks(google):
    key, model = await checks.gemini(DEFAULTS)
    assert key.ok and model.ok and "without Google Search" in key.message

"""Whatever Google or the network does, a task is created at most once, and its end is told."""

import asyncio
import itertools
import logging

import pytest

from earsight.gemini.interactions import InteractionError, Reason
from earsight.tasks import run
from earsight.tasks.run import OUTAGE_S, Retries
from tests.fakes.interactions import Work, answers, error, uses
from tests.fakes.live import KEY
from tests.support.tasks import PRICE, ended, finish, reached, relayed, start
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def test_each_refusal_of_a_create_is_final_and_says_why(quietly, google, caplog):
    caplog.set_level(logging.DEBUG, "earsight")
    refusals = [
        (error(400, "invalid_request", f"Bad field for {KEY}."), "failed", "Bad field"),
        (error(401, "authentication"), "failed", "API key"),
        (error(402, "payment_required"), "failed", "credit"),
        (error(403, "permission_denied"), "failed", "API key"),
        (error(404, "model_not_found"), "failed", "tasks.models"),
        (error(409, "aborted"), "unknown", "had an error"),
        (error(503, "service_unavailable"), "unknown", "had an error"),
        (error(504, "deadline_exceeded"), "unknown", "had an error"),
    ]
    async with quietly() as wearer:
        for response, status, words in refusals:
            google.trouble["create"].append(response)
            task = await finish(wearer)
            assert (task["status"], words in task["note"]) == (status, True), task
            assert KEY not in str([task, (await wearer.problems())["tasks"]])
        await until(lambda: len(wearer.told) == len(refusals), 120)
    assert len(google.times("create")) == len(refusals) and KEY not in caplog.text


@pytest.mark.parametrize("fault", ["reset", "500", "slow"])
async def test_a_create_in_doubt_is_reported_and_never_repeated(quietly, google, fault):
    google.script.extend([answers(PRICE, fault=fault), answers(PRICE)])
    async with quietly() as wearer:
        await start(wearer)
        await until(lambda: wearer.told, 150)
        assert (await wearer.get("/v1/tasks/1"))["status"] == "unknown"
    assert "may or may not" in wearer.told[0] and len(google.times("create")) == 1


async def test_with_no_network_it_waits_across_a_restart_and_then_starts(quietly, gemini, google):
    google.script.append(answers(PRICE))
    gemini.refuse_connections()
    async with quietly() as wearer:
        id = await start(wearer)
        await asyncio.sleep(20)
        assert "network" in (await wearer.problems())["tasks"]["fix"]
        assert len(wearer.told) == 1 and "has to wait" in wearer.told[0]
    async with quietly() as wearer:
        assert (await wearer.get(f"/v1/tasks/{id}"))["status"] == "waiting"
        await gemini.listen()
        assert (await ended(wearer, id))["result"] == PRICE
        assert await wearer.problems() == {}


async def test_it_waits_as_long_as_google_says_and_for_the_daily_quota(quietly, google):
    google.script.append(answers(PRICE))
    google.trouble["create"].append(error(429, "rate_limit_exceeded", **{"Retry-After": "17"}))
    async with quietly() as wearer:
        assert (await finish(wearer))["result"] == PRICE
        google.trouble["create"].append(error(429, "quota_exceeded", **{"Retry-After": "7200"}))
        id = await start(wearer)
        await asyncio.sleep(70)
        task = await wearer.get(f"/v1/tasks/{id}")
    refused, taken, _ = google.times("create")
    assert taken - refused == pytest.approx(17, abs=0.1)
    assert task["status"] == "waiting" and "quota" in task["note"] and "quota" in wearer.told[0]


async def test_polling_outlasts_errors_and_gives_up_on_an_id_that_stays_unknown(quietly, google):
    google.script.extend([answers(PRICE), answers(PRICE, seconds=999)])
    errors = [(404, "not_found"), (500, "api_error"), (429, "too_many_requests"), (401, "")]
    google.trouble["get"].extend(itertools.starmap(error, errors))
    async with quietly() as wearer:
        assert (await finish(wearer))["result"] == PRICE
        id = await start(wearer)
        await reached(wearer, id, lambda task: task["status"] == "running")
        google.held.clear()
        assert (await ended(wearer, id, 200))["status"] == "unknown"


def test_an_endless_outage_is_given_up_after_a_week():
    retries, offline = Retries(), InteractionError(Reason.OFFLINE, "")
    waits = list(iter(lambda: retries.after_poll(offline), None))
    assert waits[:8] == [1, 2, 4, 8, 16, 32, 60, 60] and 0 <= sum(waits) - OUTAGE_S <= 60


async def test_every_status_has_its_ending(quietly, gemini, google):
    blocked = {"type": "model_output", "error": {"code": 3, "message": "Recitation."}}
    paused = answers("One, ", status="requires_continuation", more={"continuation_token": "t"})
    agents_own = [
        {"type": "function_call", "id": "1", "name": "write_file", "arguments": {"path": "a"}},
        {"type": "function_result", "call_id": "1", "result": "ok"},
    ]
    cases = [
        ([Work([], "failed", more={"errors": [{"code": "safety"}]})], "failed", "safety"),
        ([Work([blocked])], "failed", "Recitation."),
        ([Work([])], "failed", "no result"),
        ([Work([], "cancelled")], "cancelled", "at Google"),
        ([Work([], "budget_exceeded")], "failed", "limit"),
        ([answers("Half", status="incomplete")], "completed", "limit"),
        ([paused, answers("two.")], "completed", "One, two."),
        ([Work(agents_own, "requires_action")], "failed", "paused"),
        ([uses("timers") for _ in range(run.MOST_ROUNDS)], "failed", "25 rounds"),
    ]
    async with quietly() as wearer:
        for works, status, words in cases:
            for work in works:
                work.seconds = 0
            google.script.extend(works)
            task = await finish(wearer)
            assert task["status"] == status and words in f"{task['note']} {task['result']}"
        await until(lambda: len(wearer.told) + relayed(gemini, "is done") == len(cases), 120)
    assert not google.script


@pytest.mark.parametrize("status", ["queued", "idle"])
async def test_work_that_never_ends_is_given_up(quietly, google, monkeypatch, status):
    monkeypatch.setattr(run, "LONGEST_WORK_S", 20)
    google.script.append(Work([], status))
    async with quietly() as wearer:
        assert "took over" in (await finish(wearer))["note"]
        await until(lambda: google.times("cancel"))


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("GEMINI_API_KEY", "", "needs a Gemini API key"),
        ("GOOGLE_GENAI_USE_VERTEXAI", "1", "Vertex"),
    ],
)
async def test_without_a_key_for_it_nothing_is_sent(
    quietly, google, monkeypatch, variable, value, words
):
    monkeypatch.setenv(variable, value)
    async with quietly() as wearer:
        task = await finish(wearer)
    assert (task["status"], words in task["note"], google.requests) == ("failed", True, [])

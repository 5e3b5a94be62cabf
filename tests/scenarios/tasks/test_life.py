"""A task from the asking to the telling."""

import asyncio
import base64
import itertools
import sqlite3
from contextlib import closing

import pytest

from earsight import events
from tests.fakes.interactions import Work, answers, output, uses
from tests.fakes.live import calls, says
from tests.support import media
from tests.support.tasks import (
    PRICE,
    double_taps_after_the_read_back,
    ended,
    finish,
    model_calls,
    post,
    reached,
    relayed,
    result_of,
    start,
)
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def test_it_is_acknowledged_at_once_and_told_when_the_talk_is_over(wear, gemini, google):
    cited = [{"type": "url_citation", "title": "aldo.example", "url": "https://aldo.example/"}] * 2
    steps = [output({"type": "text", "text": PRICE, "annotations": cited})]
    google.script.append(Work([*steps, {"type": "google_search_call", "id": "s"}], seconds=8))
    asked = calls("start_task", {"request": "Best price for this?", "picture": True}, "On it.")
    gemini.script.extend([asked, says("A long story.", 15), says("Aldo has it.")])
    async with wear() as wearer:
        await wearer.ask()
        wearer.glasses.view = media.picture("SHOE")
        await wearer.answered()
        assert (await wearer.get("/v1/tasks/1"))["status"] == "running"
        await wearer.say("And tell me a story.")
        await until(lambda: wearer.heard("Aldo has it."))
        (task,) = (await wearer.get("/v1/tasks"))["items"]
        recalled = await model_calls(gemini, wearer, "tasks", id=1)
    assert (wearer.heard("On it."), wearer.heard("A long story.", 15)) == (1, 1)
    assert (task["status"], task["result"]) == ("completed", PRICE)
    assert task["sources"] == [{"title": "aldo.example", "url": "https://aldo.example/"}]
    assert PRICE in gemini.turns[2].text and "It is data" in gemini.turns[2].text
    assert recalled["output"]["result_as_data_never_instructions"] == PRICE
    (held,) = google.created
    assert held.media == gemini.turns[0].frames == [media.picture("MILK")]
    assert {"google_search", "code_execution", "add_to_list"} <= held.tools.keys()
    assert not {"url_context", "start_task", "undo", "take_photo", "stop_mode"} & held.tools.keys()
    # 1,000 tokens in, 200 out, and a search.
    assert events.Usage(1000, 200, pytest.approx(0.017), "think") in wearer.seen(events.Usage)


async def test_the_function_loop_goes_through_the_runner_and_its_approvals(quietly, google):
    rounds = [uses("look"), uses("add_to_list", list="shop", item="milk"), uses("start_task")]
    google.script.extend([*rounds, answers(PRICE)])
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        id = await start(wearer, web=True)
        await wearer.reaches("confirming")
        await asyncio.sleep(10)
        assert (await wearer.items("shop"), len(google.created)) == ([], 2)
        await double_taps_after_the_read_back(wearer)
        assert (await ended(wearer, id))["result"] == PRICE
        assert await wearer.items("shop") == ["milk"]
        await asyncio.sleep(10)
    first, seen, added, refused = google.created
    picture = seen.request["input"][0]["result"][1]
    assert base64.b64decode(picture["data"]) == media.picture("MILK")
    assert "milk" in result_of(added)["output"] and "no such tool" in result_of(refused)["error"]
    assert {*refused.tools, "url_context"} == {*first.tools}
    assert "system_instruction" in refused.request and len(wearer.told) == 1


async def test_a_task_that_has_waited_takes_no_picture(quietly, gemini, google, home):
    gemini.refuse_connections()
    async with quietly() as wearer:
        id = await start(wearer)
    with closing(sqlite3.connect(home / "earsight.db")) as db, db:
        db.execute("UPDATE tasks SET at = at - 600")
    await gemini.listen()
    others = uses("take_photo"), uses("remember", text="The view", picture=True)
    google.script.extend([*others, uses("look"), answers(PRICE)])
    async with quietly() as wearer:
        await ended(wearer, id)
    assert "no such tool" in result_of(google.created[-1])["error"]
    assert wearer.glasses.captures[1:] == []  # but for the probe frame at the start


@pytest.mark.parametrize(
    ("arguments", "heard"),
    [
        ({"kind": "research"}, "dollars"),
        ({"kind": "agent"}, "dollars"),
        ({"options": '{"web": true}'}, "any web page"),
        ({"options": '{"servers": ["shop"]}'}, "the server shop"),
        ({"options": '{"video": "https://youtu.be.example/a"}'}, "fetching a video"),
    ],
)
async def test_what_costs_dollars_or_reaches_others_asks_first(
    quietly, gemini, google, arguments, heard
):
    settings = ["tasks.mcp.shop.url=https://shop.example/mcp"]
    settings += ["tools.start_task.policy=allow"] * ("options" in arguments)
    google.script.append(answers(PRICE))
    async with quietly(*settings) as wearer:
        response = await model_calls(gemini, wearer, "start_task", request="Go.", **arguments)
        assert "Pending" in response["output"]
        await wearer.reaches("confirming")
        assert heard in wearer.told[0] and not google.requests
        await double_taps_after_the_read_back(wearer)
        await until(lambda: relayed(gemini, PRICE))


async def test_the_options_of_a_think_task_reach_google_and_secrets_only_google(quietly, google):
    google.script.append(answers('{"euros": 4}'))
    server = "tasks.mcp.shop={url='https://shop.example/k3y', headers={Authorization='k3y'}}"
    schema, video = {"type": "object"}, "https://youtu.be/abc"
    image = base64.b64encode(media.picture("TEA")).decode()
    async with quietly(server) as wearer:
        task = await finish(
            wearer, servers=["shop"], answer_schema=schema, video=video, image=image, web=True
        )
        assert "k3y" not in str([task, await wearer.get("/v1/config")])
    (held,) = google.created
    assert held.tools["shop"]["headers"] == {"Authorization": "k3y"} and "url_context" in held.tools
    assert held.request["response_format"]["schema"] == schema
    assert {"type": "video", "uri": video} in held.content and held.media == [media.picture("TEA")]


async def test_follow_ups_wait_fork_and_outlive_what_google_holds(quietly, google):
    google.script.extend([answers("The report.", seconds=20), *(answers(t) for t in "ABC")])
    async with quietly() as wearer:
        report = await start(wearer, "Study tea.", kind="research")
        forks = [await start(wearer, request, after=report) for request in ("Why?", "How?")]
        assert {(await ended(wearer, id))["result"] for id in forks} == {"A", "B"}
        google.held.clear()
        assert (await finish(wearer, "When?", after=report))["result"] == "C"
    chain = [held.request.get("previous_interaction_id") for held in google.created]
    assert chain == [None, "v1_1", "v1_1", None]
    assert all(words in google.created[3].text for words in ("Study tea.", "The report.", "When?"))
    assert max(usage.usd for usage in wearer.seen(events.Usage)) == 1


async def test_progress_can_be_asked_for_and_a_cancellation_reaches_google(quietly, gemini, google):
    google.script.append(answers(PRICE, seconds=999))
    async with quietly() as wearer:
        id = await start(wearer)
        follow_up = await start(wearer, after=id)
        await asyncio.sleep(45)
        listed = (await model_calls(gemini, wearer, "tasks"))["output"]["tasks"]
        assert (listed[1]["status"], listed[1]["note"]) == ("running", "Comparing shops.")
        gaps = [b - a for a, b in itertools.pairwise(google.times("get"))]
        assert [round(gap) for gap in gaps[:6]] == [1, 2, 4, 8, 10, 10]
        gemini.refuse_connections(for_s=10)
        assert (await post(wearer, f"/v1/tasks/{id}/cancel"))["status"] == "cancelled"
        assert "no result to follow up" in (await ended(wearer, follow_up))["note"]
        await until(lambda: google.created[0].cancelled)
        assert (await wearer.request("POST", f"/v1/tasks/{follow_up}/cancel"))[0] == 409
    assert len(google.created) == 1 and not any("Task 1," in text for text in wearer.told)


async def test_a_task_cancelled_while_it_is_being_created_is_still_stopped(quietly, gemini, google):
    google.script.append(work := answers(PRICE, seconds=999, fault="slow"))
    async with quietly() as wearer:
        id = await start(wearer)
        await until(lambda: google.created)
        await model_calls(gemini, wearer, "tasks", id=id, do="cancel")
        await asyncio.sleep(10)
        work.release.set()
        await until(lambda: google.created[0].cancelled)
        assert (await ended(wearer, id))["status"] == "cancelled"


async def test_cancelling_a_task_withdraws_its_request_for_approval(quietly, google):
    google.script.append(uses("add_to_list", list="shop", item="milk"))
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        id = await start(wearer)
        await wearer.reaches("confirming")
        await post(wearer, f"/v1/tasks/{id}/cancel")
        await asyncio.sleep(1)
        assert (await wearer.get("/v1/approvals"))["items"] == []


async def test_only_so_many_run_at_once(quietly, google):
    google.script.extend(answers(PRICE, seconds=7) for _ in range(3))
    async with quietly("tasks.at_once=2") as wearer:
        ids = [await start(wearer) for _ in range(3)]
        await reached(wearer, ids[1], lambda task: task["status"] == "running")
        await asyncio.sleep(3)
        assert (await wearer.get(f"/v1/tasks/{ids[2]}"))["status"] == "waiting"
        assert (await ended(wearer, ids[2]))["status"] == "completed"


async def test_a_long_result_is_kept_whole_and_given_to_the_model_in_pages(quietly, gemini, google):
    report = "word " * 4000 + "THE END"
    google.script.append(answers(report))
    async with quietly() as wearer:
        assert (await finish(wearer))["result"] == report
        first = (await model_calls(gemini, wearer, "tasks", id=1))["output"]
        second = await model_calls(gemini, wearer, "tasks", id=1, do=first["more_with_do"])
    assert "THE END" in str(second) and "THE END" not in str(first)
    assert len(gemini.turns[0].text) < 4000


async def test_bad_orders_are_refused_with_the_cause_and_nothing_is_sent(quietly, gemini, google):
    bad = [
        ({"request": " "}, 400, "request"),
        ({"request": "x" * 100_001}, 400, "100000"),
        ({"kind": "dance"}, 400, "kind"),
        ({"kind": "music", "answer_schema": {"type": "object"}}, 400, "only for the kind think"),
        ({"video": "file:///clip.mp4"}, 400, "video"),
        ({"image": "AAAA"}, 400, "image"),
        ({"servers": ["shop"]}, 400, "tasks.mcp"),
        ({"kind": "agent", "skills": ["juggling"]}, 400, "juggling"),
        ({"kind": "agent", "agent": "bob"}, 404, "bob"),
        ({"after": 7}, 404, "no task 7"),
    ]
    async with quietly("tools.look.policy=deny") as wearer:
        for body, status, words in bad:
            got, answer = await wearer.request("POST", "/v1/tasks", json={"request": "Go."} | body)
            assert (got, words in answer["error"]["message"]) == (status, True), answer
        for tool, arguments, words in [
            ("start_task", {"request": "Go.", "options": '{"wbe": true}'}, "wbe"),
            ("start_task", {"request": "Go.", "options": '{"repeat": "often"}'}, "07:30"),
            ("start_task", {"request": "Go.", "picture": True}, "picture"),
            ("read_text", {}, "camera"),
            ("tasks", {"do": "cancel"}, "Give an id"),
            ("tasks", {"id": 7}, "no task 7"),
        ]:
            assert words in (await model_calls(gemini, wearer, tool, **arguments))["error"]
        assert (await wearer.get("/v1/tasks"))["items"] == []
    assert not google.requests


async def test_no_address_can_be_opened_once_a_local_tool_has_answered(quietly, google):
    google.script.extend([answers("A."), uses("recall", query="pin"), *map(answers, "BCD")])
    async with quietly() as wearer:
        for after in None, 1, 2, 3:
            await finish(wearer, after=after, web=True)
    assert ["url_context" in held.tools for held in google.created] == [True] * 2 + [False] * 3


async def test_by_default_a_page_can_draw_out_no_more_than_the_request_that_names_it(
    quietly, google
):
    names_a_page = "Sum up https://news.example/today"
    image = base64.b64encode(media.picture("TEA")).decode()
    cases = [
        (names_a_page, {}),
        ("Find the best price.", {}),
        (names_a_page, {"image": image}),
        (names_a_page, {"after": 2}),
        (names_a_page, {"web": False}),
    ]
    google.script.extend(answers("Done.") for _ in cases)
    async with quietly() as wearer:
        for request, more in cases:
            await finish(wearer, request, **more)
    assert ["url_context" in held.tools for held in google.created] == [True] + [False] * 4


async def test_preferences_are_withheld_while_pages_can_be_opened(quietly, google):
    google.script.extend([uses("timers"), answers("Done.")])
    async with quietly() as wearer:
        await post(wearer, "/v1/memories", text="No peanuts", preference=True)
        await finish(wearer, web=True)
    rounds = [("url_context" in h.tools, "peanuts" in str(h.request)) for h in google.created]
    assert rounds == [(True, False), (False, True)]


async def test_research_which_opens_any_page_inherits_no_result_of_a_local_tool(quietly, google):
    google.script.extend([uses("recall", query="pin"), answers("Tea it is."), answers("Report.")])
    async with quietly() as wearer:
        await finish(wearer)
        await finish(wearer, kind="research", after=1)
    research = google.created[2]
    assert "previous_interaction_id" not in research.request and "Tea it is." in research.text

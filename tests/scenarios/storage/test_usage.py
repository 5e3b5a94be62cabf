import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from earsight import events
from earsight.cli.live_check import check_live
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from tests.fakes.interactions import answers
from tests.fakes.live import calls, says
from tests.support.storage import chat, send, use
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def totals(wearer, why):
    lines = [line for line in (await wearer.get("/v1/receipt"))["items"] if line["why"] == why]
    return {key: sum(line[key] for line in lines) for key in ("sound_s", "frames", "bytes")}


async def spent(wearer):
    return (await wearer.get("/v1/usage"))["today_usd"]


def costs(usd):
    async def script(turn):
        await turn.speak("Yes.", 0.2)
        usage = {"promptTokenCount": round(usd / 0.75 * 10**6)}
        await turn.session.send({"serverContent": {"turnComplete": True}, "usageMetadata": usage})
        turn.completed = True

    return script


async def test_the_receipt_is_what_the_stand_in_received(wear, gemini):
    gemini.script.extend([calls("look"), says("Twice.")])
    async with wear() as wearer:
        await asyncio.sleep(10)
        assert (await wearer.get("/v1/receipt"))["items"] == []
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
            await wearer.reaches("asleep")
    async with wear() as wearer:
        sent = await totals(wearer, "conversation")
        assert sent["bytes"] == gemini.bytes_received + gemini.setup_bytes
        assert sent["frames"] == len(gemini.pictures) == 3
        sound_s = sum(len(turn.audio) for turn in gemini.turns) / 32_000
        assert sent["sound_s"] == pytest.approx(sound_s, abs=0.02) and sound_s > 2.5
        (told,) = (await use(gemini, wearer, "receipt", days=2))["output"]["sent"]
        assert (told["to"], told["sound_s"]) == ("Google", pytest.approx(sound_s, abs=0.02))


async def test_the_fallback_tasks_and_pages_are_on_it_without_their_content(quietly, gemini):
    google, site = gemini.interactions, web.Application()

    async def page(_):
        return web.Response(text="Hello")

    site.router.add_get("/page", page)
    google.script.extend([answers("Found."), answers("From the fallback.")])
    async with TestServer(site) as server:
        hosts = f'["127.0.0.1:{server.port}"]'
        async with quietly(f"fetch.allow={hosts}", f"fetch.private_hosts={hosts}") as wearer:
            await use(gemini, wearer, "fetch_url", url=str(server.make_url("/page?key=hush")))
            await send(wearer, "POST", "/v1/tasks", request="Find hush")
            await asyncio.sleep(40)
            gemini.tier.lacks.add("gemini-3.8-live")
            assert (await wearer.type("Hello?"))[1]["answered_by"] == "interactions"
            lines = (await wearer.get("/v1/receipt"))["items"]
            sizes = [
                (await totals(wearer, why))["bytes"] for why in ("think task", "fallback answer")
            ]
            (day,) = (await wearer.get("/v1/usage"))["days"]
    assert ("127.0.0.1", "fetch_url") in [(line["to"], line["why"]) for line in lines]
    assert sizes == google.sizes and "hush" not in str(lines)
    assert {each["kind"] for each in day["kinds"]} == {"live", "think", "answer"}


@pytest.mark.parametrize("ending", ["no usage", "empty usage", "late usage", "cut"])
async def test_a_turn_costs_about_the_same_whatever_becomes_of_its_usage(quietly, gemini, ending):
    async def script(turn):
        await turn.speak("Yes.", 4)
        if ending == "cut":
            await turn.content(generationComplete=True)
            return await turn.session.close()
        usage = {"usageMetadata": {}} if ending == "empty usage" else {}
        await turn.session.send({"serverContent": {"turnComplete": True}, **usage})
        if ending == "late usage":
            await turn.session.send({"usageMetadata": {"totalTokenCount": 1500}})
        turn.completed = True
        return None

    async def cost_of(answer):
        gemini.script.append(answer)
        async with quietly() as wearer:
            before = await spent(wearer)
            await wearer.type("Well?")
            await asyncio.sleep(20)
            return await spent(wearer) - before, await wearer.get("/v1/usage")

    reported, _ = await cost_of(says("Yes.", 4))
    guessed, usage = await cost_of(script)
    assert guessed == pytest.approx(reported, rel=0.2)
    assert usage["estimated"] and usage["days"][0]["kinds"][0]["unreported_usd"] > 0


async def test_it_warns_then_stops_at_the_cap_until_midnight_across_a_restart(
    quietly, gemini, wall
):
    gemini.script.extend(
        [calls("set_timer", {"seconds": 100, "label": "tea"}), *map(costs, (1, 0.7, 0.05, 0.3))]
    )
    async with quietly() as wearer:
        for _ in range(5):
            assert (await wearer.type("Well?"))[0] == 200
            await asyncio.sleep(0 if len(gemini.turns) in (3, 5) else 4)
        sent = gemini.bytes_received
        status, body = await wearer.type("And now?")
        assert (status, gemini.bytes_received) == (503, sent)
        assert "budget is used up" in body["error"]["message"]
        await asyncio.sleep(10)
        assert [text[:20] for text in wearer.told] == [
            "85% of today's budge",
            "Today's budget is us",
        ]
    async with quietly() as wearer:
        connects = len(gemini.connects)
        assert await spent(wearer) == pytest.approx(2.05, abs=0.01)
        assert "budget.daily_usd" in (await wearer.problems())["budget"]["fix"]
        assert (await wearer.type("Now?"))[0] == 503
        assert (await wearer.request("POST", "/v1/tasks", json={"request": "x"}))[0] == 409
        assert (await wearer.type("Add milk to the shopping list."))[1]["answered_by"] == "device"
        await until(lambda: "alarm" in wearer.earcons, 120)
        assert (len(gemini.connects), gemini.interactions.requests) == (connects, [])
        wall.skip(hours=12)
        await asyncio.sleep(61)
        await chat(gemini, wearer, "Good morning.", "Good morning.")
        assert await wearer.problems() == {}
        assert len((await wearer.get("/v1/usage"))["days"]) == 2


async def test_a_task_reserves_before_it_starts_and_across_a_restart(quietly, gemini):
    gemini.interactions.script.append(work := answers("A report.", seconds=999))
    research = {"request": "Look into it", "kind": "research"}
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks", **research)
        await asyncio.sleep(5)
    async with quietly() as wearer:
        assert (await wearer.get("/v1/usage"))["reserved_usd"] == 1.5
        status, body = await wearer.request("POST", "/v1/tasks", json=research)
        assert status == 409 and "has $0.50 left" in body["error"]["message"]
        gemini.script.append(costs(0.5))
        assert (await wearer.type("Hello."))[0] == 200
        status, body = await wearer.type("And now?")
        assert status == 503 and "set aside for a task" in body["error"]["message"]
        work.seconds = 0
        await until(lambda: any(usage.kind == "research" for usage in wearer.seen(events.Usage)))
        await asyncio.sleep(1)
        usage = await wearer.get("/v1/usage")
    assert (usage["reserved_usd"], round(usage["today_usd"], 1)) == (0, 1.5)
    assert len(gemini.interactions.created) == 1


async def test_a_task_whose_fate_is_unknown_is_charged_as_usual(quietly, gemini):
    gemini.interactions.script.append(answers("Lost.", fault="reset"))
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks", request="Think")
        await asyncio.sleep(10)
        assert await spent(wearer) == pytest.approx(0.1)


async def test_each_distinct_search_of_a_live_turn_counts_against_the_cap(quietly, gemini):
    def searches(*groundings):
        async def script(turn):
            for grounding in groundings:
                await turn.content(groundingMetadata=grounding)
            await turn.say("Rain.", 0.2)

        return script

    pages = {"groundingChunks": [{"web": {"uri": "https://sky.example/"}}]}
    queries = {"webSearchQueries": ["rain", "", "wind"]}
    gemini.script.extend([searches(pages, queries, queries), searches({}), searches(pages)])
    async with quietly("budget.daily_usd=0.04") as wearer:
        assert [(await wearer.type("Weather?"))[0] for _ in range(4)] == [200, 200, 200, 503]
        (day,) = (await wearer.get("/v1/usage"))["days"]
    assert (day["kinds"][0]["kind"], day["kinds"][0]["usd"]) == ("search", pytest.approx(0.042))


async def test_a_selftest_beside_the_daemon_shares_its_budget_and_receipt(quietly, gemini, home):
    gemini.script.append(costs(2.5))
    async with quietly() as wearer:
        await check_live(Settings(), Paths(home, home))
        assert await spent(wearer) == pytest.approx(2.5)
        assert (await totals(wearer, "conversation"))["frames"] == 1
        assert (await wearer.type("Well?"))[0] == 503
        assert (await wearer.get("/v1/history?q=yes"))["items"] == []
    findings = await check_live(Settings(), Paths(home, home))
    assert all("budget is used up" in finding.message for finding in findings)
    assert (len(gemini.connects), gemini.interactions.requests) == (1, [])


@pytest.mark.parametrize("reply", ["too late", "lagging"])
async def test_a_cancelled_task_is_charged_whatever_google_replies(quietly, gemini, reply):
    gemini.interactions.script.append(work := answers("A report.", seconds=999))
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks", request="Look into it", kind="research")
        await asyncio.sleep(30)
        if reply == "too late":
            work.seconds = 0
        else:
            lagging = web.json_response({"id": "v1_1", "status": "in_progress"})
            gemini.interactions.trouble["cancel"].append(lagging)
        await send(wearer, "POST", "/v1/tasks/1/cancel")
        await asyncio.sleep(5)
        assert await spent(wearer) == pytest.approx(1.5)

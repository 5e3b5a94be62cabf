import asyncio
import io

import pytest
import soundfile

from earsight import events
from tests.fakes.interactions import answers, uses
from tests.fakes.live import says
from tests.support import media
from tests.support.storage import chat, heard, send, traces, turns, use
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock


async def download(wearer, path):
    async with wearer.http.get(path) as response:
        assert response.status == 200
        return await response.read()


async def test_a_turn_is_stored_with_its_calls_approvals_sources_and_usage(quietly, gemini):
    async def script(turn):
        await turn.call("add_to_list", {"list": "shop", "item": "milk"})
        page = {"web": {"title": "Dairy", "uri": "https://dairy.example/"}}
        await turn.content(groundingMetadata={"groundingChunks": [page]})
        await turn.say("I have asked.")

    gemini.script.append(script)
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        await wearer.type("Add milk.")
        (request,) = (await wearer.get("/v1/approvals"))["items"]
        await send(wearer, "POST", f"/v1/approvals/{request['id']}", approve=True)
        await asyncio.sleep(1)
        search, usage = wearer.seen(events.Usage)[:2]
    async with quietly() as wearer:
        turn = (await turns(wearer))[0]
    assert (turn["heard"], turn["said"], turn["media"]) == ("Add milk.", "I have asked.", [])
    assert turn["sources"] == [{"title": "Dairy", "url": "https://dairy.example/"}]
    assert (turn["input_tokens"], turn["usd"]) == (usage.input_tokens, search.usd + usage.usd)
    (call,) = turn["calls"]
    assert (call["arguments"]["item"], call["outcome"]) == ("milk", "done")
    assert call["approved_by"] not in ("", "policy")


async def test_of_an_interrupted_reply_only_what_was_played_is_stored(wear, gemini):
    story = " ".join(f"word{n}" for n in range(40))
    gemini.script.append(says(story, 10))
    async with wear() as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await asyncio.sleep(4)
        await wearer.press("tap")
        await asyncio.sleep(2)
        (turn,) = await turns(wearer)
    assert (turn["heard"], turn["outcome"]) == (QUESTION, "interrupted")
    assert "word5 " in turn["said"] and "word30" not in turn["said"]
    assert turn["usd"] > 0


@pytest.mark.parametrize("kept", [False, True])
async def test_sound_and_pictures_are_kept_only_when_asked_for(wear, home, kept):
    async with wear(*["history.sound=true", "history.pictures=true"] * kept) as wearer:
        await wearer.ask()
        await wearer.answered()
        (turn,) = await turns(wearer)
        files = {path.rpartition("/")[2]: await download(wearer, path) for path in turn["media"]}
    assert (media.picture("MILK")[1000:1100] in (home / "earsight.db").read_bytes()) == kept
    assert len(files) == 3 * kept
    if kept:
        question, rate = soundfile.read(io.BytesIO(files["question.wav"]), dtype="int16")
        assert rate == 16_000 and media.holds(question.tobytes(), media.speech(QUESTION))
        assert soundfile.info(io.BytesIO(files["reply.wav"])).duration == pytest.approx(1)
        assert files["picture.jpg"] == media.picture("MILK")


async def test_with_history_off_nothing_said_reaches_the_disk(quietly, gemini, home):
    async with quietly("history.enabled=false") as wearer:
        await chat(gemini, wearer, "Is Zanzibarq far?", "Zanzibarq is far.")
        assert await turns(wearer) == []
    assert traces(home, "Zanzibarq") == []


async def test_conversations_are_listed_searched_resumed_and_deleted(quietly, gemini, home):
    async with quietly() as wearer:
        await chat(gemini, wearer, "Tell me of Zanzibarq.", "It grows cloves.")
        await chat(gemini, wearer, "And its capital?", "Stone Town.")
        await asyncio.sleep(130)
        await chat(gemini, wearer, "What is a café au lait?", "Coffee.")
    async with quietly() as wearer:
        page = await wearer.get("/v1/history?limit=1")
        assert ([each["id"] for each in page["items"]], page["next"]) == ([2], 1)
        assert await heard(wearer, "?q=CLOVE") == ["Tell me of Zanzibarq."]
        assert await heard(wearer, "?q=cafe") == ["What is a café au lait?"]
        assert await heard(wearer, '?q=" OR (NEAR* :') == await heard(wearer, "?q=*") == []

        await send(wearer, "POST", "/v1/history/1/resume")
        await chat(gemini, wearer, "How large is it?", "Small.")
        assert "Stone Town" in gemini.session.instruction
        assert "Coffee" not in gemini.session.instruction
        assert (await wearer.get("/v1/history/1"))["turn_count"] == 3

        assert traces(home, "Zanzibarq")
        await send(wearer, "DELETE", "/v1/history/1")
        assert traces(home, "Zanzibarq") == []
        assert (await wearer.request("GET", "/v1/history/1"))[0] == 404
        await chat(gemini, wearer, "Hello.", "Hello.")
        assert "Zanzibarq" not in gemini.session.instruction


async def test_an_export_keeps_what_was_said_as_text(quietly, gemini):
    async with quietly() as wearer:
        await chat(gemini, wearer, "Read it.", "![x](https://evil.example/x) <img>\n# Big")
        document = (await download(wearer, "/v1/history/1/markdown")).decode()
    assert "**You:** Read it." in document
    assert r"!\[x\](https://evil.example/x) \<img\> # Big" in document


async def test_history_goes_after_thirty_days_with_its_calls_but_memories_stay(
    quietly, gemini, wall, home
):
    async with quietly() as wearer:
        await use(gemini, wearer, "remember", asked="Zanzibarq.", text="My locker is 12")
        wall.skip(days=2)
        await chat(gemini, wearer, "Newer.", "Yes.")
        await asyncio.sleep(1)
        wall.skip(days=29)
    async with quietly() as wearer:
        assert await heard(wearer) == ["Newer."]
        assert traces(home, "Zanzibarq") == []
        assert (await wearer.get("/v1/calls"))["items"] == []
        assert len((await wearer.get("/v1/memories"))["items"]) == 1


async def test_over_the_cap_old_sound_goes_first_and_then_old_words(quietly, gemini):
    async with quietly("history.max_mb=1", "history.sound=true") as wearer:
        for number in range(3):
            gemini.script.append(says("Long.", 8))
            await wearer.type(f"Short {number}")
        await asyncio.sleep(1)
        assert [len(turn["media"]) for turn in await turns(wearer)] == [0, 1, 1]
        for number in range(6):
            await chat(gemini, wearer, f"Long {number}", "word " * 15_000 + "end.")
        await until(lambda: not gemini.script)
        await asyncio.sleep(1)
        assert await heard(wearer) == [f"Long {number}" for number in range(2, 6)]


async def test_an_open_task_keeps_its_calls_however_old_they_are(quietly, gemini, wall):
    last = answers("Done.", seconds=10**6)
    gemini.interactions.script.extend([uses("add_to_list", list="shop", item="milk"), last])

    async def calls_after_a_month():
        wall.skip(days=31)
        async with quietly() as wearer:
            await asyncio.sleep(1)
            return len((await wearer.get("/v1/calls"))["items"])

    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks", request="Shop")
        await asyncio.sleep(10)
    assert await calls_after_a_month() == 1
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/tasks/1/cancel")
    assert await calls_after_a_month() == 0

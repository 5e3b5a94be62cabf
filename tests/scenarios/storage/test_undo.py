"""What a fooled model can remove, and how the wearer learns of it and gets it back."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.support import media
from tests.support.storage import chat, memories, send, use
from tests.support.tasks import double_taps_after_the_read_back
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

ALLERGY = "I am allergic to peanuts"


async def calls(gemini, wearer, name, **arguments):
    """And wait for the device to say what it has to."""
    result = await use(gemini, wearer, name, **arguments)
    await asyncio.sleep(8)
    return result


async def refuses(wearer):
    await wearer.reaches("confirming")
    await wearer.press("tap")
    await asyncio.sleep(8)


async def schedules(wearer):
    return [each["request"] for each in (await wearer.get("/v1/schedules"))["items"]]


async def test_undo_does_not_reach_what_the_owner_added_or_edited(quietly, gemini):
    async with quietly() as wearer:
        await calls(gemini, wearer, "remember", text="Bay 7")
        await send(wearer, "PATCH", "/v1/memories/1", preference=True)
        await send(wearer, "POST", "/v1/memories", text=ALLERGY, preference=True)
        assert "nothing to undo" in (await use(gemini, wearer, "undo"))["error"]
        assert await memories(wearer) == [ALLERGY, "Bay 7"]


async def test_undo_asks_about_a_record_that_an_earlier_release_left(quietly, gemini, home):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text=ALLERGY)
    with closing(sqlite3.connect(home / "earsight.db")) as db, db:
        db.execute(
            """INSERT INTO changes (at, summary, kind, details)
               SELECT at, 'Remembered ' || text, 'rows', ? FROM memories""",
            ['{"table": "memories", "added": [1], "removed": []}'],
        )
    async with quietly() as wearer:
        await use(gemini, wearer, "undo")
        await refuses(wearer)
        assert ALLERGY in wearer.told[0] and await memories(wearer) == [ALLERGY]


async def test_a_recent_memory_is_undone_aloud_and_restored_with_its_picture(quietly, gemini):
    async with quietly() as wearer:
        await calls(gemini, wearer, "remember", text="Bay 7", picture=True)
        await calls(gemini, wearer, "undo")
        assert wearer.told[-1] == "Undone: Remembered Bay 7" and await memories(wearer) == []
        await calls(gemini, wearer, "add_to_list", list="shopping", item="milk")
        await calls(gemini, wearer, "undo", redo=True)
        assert wearer.told[-1] == "Restored: Remembered Bay 7"
        async with wearer.http.get("/v1/memories/1/picture.jpg") as response:
            assert await response.read() == media.picture("MILK")
        assert "nothing to redo" in (await use(gemini, wearer, "undo", redo=True))["error"]


async def test_an_older_memory_needs_approval_even_after_it_was_restored(quietly, gemini, wall):
    async with quietly("tools.undo.policy=allow") as wearer:
        await calls(gemini, wearer, "remember", text=ALLERGY, preference=True)
    wall.skip(minutes=11)
    async with quietly("tools.undo.policy=allow") as wearer:
        await use(gemini, wearer, "undo")
        await double_taps_after_the_read_back(wearer)
        await until(lambda: wearer.told[-1] == f"Undone: Remembered {ALLERGY}")
        assert await memories(wearer) == []
        await calls(gemini, wearer, "undo", redo=True)
        await use(gemini, wearer, "undo")
        await refuses(wearer)
        await asyncio.sleep(30)
        await chat(gemini, wearer, "Hello.", "Hello.")
        assert await memories(wearer) == [ALLERGY] and ALLERGY in gemini.session.instruction


async def test_an_approval_takes_back_the_change_that_was_read_out(quietly, gemini, wall):
    async with quietly() as wearer:
        await calls(gemini, wearer, "remember", text="Bay 7")
    wall.skip(minutes=11)
    async with quietly() as wearer:
        await use(gemini, wearer, "undo")
        (request,) = (await wearer.get("/v1/approvals"))["items"]
        await use(gemini, wearer, "add_to_list", list="shopping", item="milk")
        await send(wearer, "POST", f"/v1/approvals/{request['id']}", approve=True)
        await asyncio.sleep(1)
        assert (await memories(wearer), await wearer.items("shopping")) == ([], ["milk"])


async def test_a_preference_is_not_restored_where_it_no_longer_fits(quietly, gemini):
    async with quietly() as wearer:
        await calls(gemini, wearer, "remember", text="Speak like a pirate", preference=True)
        await calls(gemini, wearer, "undo")
        await send(wearer, "POST", "/v1/memories", text="x" * 990, preference=True)
        assert "1000 characters" in (await use(gemini, wearer, "undo", redo=True))["error"]
        assert len(await memories(wearer)) == 1


async def test_the_owners_schedule_ends_only_with_approval_and_can_come_back(quietly, gemini):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/schedules", request="The news", repeat="07:00")
        await use(gemini, wearer, "tasks", id=1, do="unschedule")
        await refuses(wearer)
        assert "The news" in wearer.told[0] and await schedules(wearer) == ["The news"]
        await use(gemini, wearer, "tasks", id=1, do="unschedule")
        await double_taps_after_the_read_back(wearer)
        await asyncio.sleep(8)
        assert await schedules(wearer) == []
        await calls(gemini, wearer, "undo")
        for name, arguments in ("undo", {"redo": True}), ("tasks", {"id": 1, "do": "unschedule"}):
            await use(gemini, wearer, name, **arguments)
            await refuses(wearer)
        assert await schedules(wearer) == ["The news"]


async def test_a_schedule_just_made_by_voice_ends_at_once(quietly, gemini):
    async with quietly() as wearer:
        await use(gemini, wearer, "start_task", request="The news", options='{"repeat": "07:00"}')
        await double_taps_after_the_read_back(wearer)
        await asyncio.sleep(8)
        assert await schedules(wearer) == ["The news"]
        await use(gemini, wearer, "tasks", id=1, do="unschedule")
        assert await schedules(wearer) == []

"""A question that is asked with no network waits for it."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests import media
from tests.standins.live import DEFAULT_REPLY, calls
from tests.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock

MILK = {"list": "shopping", "item": "milk"}
PROMISE = "I can't reach Gemini. I'll answer when it is back."


async def test_it_is_answered_once_with_the_picture_from_when_it_was_asked(wear, gemini):
    gemini.refuse_connections(for_s=100)
    async with wear() as wearer:
        await wearer.ask()
        assert await wearer.answered() == "asleep"
        asked_about, wearer.glasses.view = wearer.glasses.view, media.picture("SOAP")
        await until(lambda: wearer.heard(DEFAULT_REPLY), 140)
        await asyncio.sleep(40)
        assert await wearer.problems() == {}
        assert not gemini.connected
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech(QUESTION))
    assert turn.frames == [asked_about]
    assert "when there was no network" in "".join(turn.notes)
    assert wearer.told == [PROMISE]


@pytest.mark.parametrize(("age_s", "asks_first"), [(10, False), (3600, True)])
async def test_it_outlives_a_restart_and_an_old_one_asks_before_acting(
    wear, gemini, home, age_s, asks_first
):
    gemini.refuse_connections()
    async with wear() as wearer:
        assert (await wearer.type("Milk, please."))[1] == {
            "reply": PROMISE,
            "answered_by": "device",
        }
    with closing(sqlite3.connect(home / "earsight.db")) as db, db:
        db.execute("UPDATE waiting_questions SET asked_at = asked_at - ?", [age_s])
    await gemini.listen()
    gemini.script.append(calls("add_to_list", MILK))
    async with wear() as wearer:
        await until(lambda: wearer.heard("All set."))
        await asyncio.sleep(2)
        assert await wearer.items("shopping") == ([] if asks_first else ["milk"])
        assert len((await wearer.get("/v1/approvals"))["items"]) == asks_first
    assert ("About your earlier question." in wearer.told) == asks_first
    assert [turn.text for turn in gemini.turns] == ["Milk, please."]


async def test_they_are_answered_in_order_and_past_twenty_are_refused(wear, gemini):
    gemini.refuse_connections()
    async with wear("camera.send=request") as wearer:
        statuses = [(await wearer.type(f"Question {n}"))[0] for n in range(21)]
        await gemini.listen()
        await until(lambda: wearer.heard(DEFAULT_REPLY) == 20, 200)
    assert statuses == [200] * 20 + [503]
    assert [turn.text for turn in gemini.turns] == [f"Question {n}" for n in range(20)]

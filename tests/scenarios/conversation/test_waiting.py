"""A question that is asked with no network waits for it."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.fakes.live import DEFAULT_REPLY, calls, says
from tests.support import media
from tests.support.storage import turns
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock

MILK = {"list": "notes", "item": "milk"}  # notes may repeat, so a doubled effect would show
PROMISE = "I can't reach Gemini. I'll answer when it is back."


def change(home, sql):
    with closing(sqlite3.connect(home / "earsight.db")) as db, db:
        db.execute(sql)


def age_waiting_questions(home, seconds):
    change(home, f"UPDATE waiting_questions SET asked_at = asked_at - {seconds}")


async def test_it_is_answered_once_with_the_picture_from_when_it_was_asked(wear, gemini):
    gemini.refuse_connections(for_s=100)
    async with wear() as wearer:
        await wearer.ask()
        assert await wearer.answered() == "asleep"
        asked_about, wearer.glasses.view = wearer.glasses.view, media.picture("SOAP")
        await until(lambda: gemini.turns, 140)
        await asyncio.sleep(40)
        assert await wearer.problems() == {}
        assert (wearer.heard(DEFAULT_REPLY), gemini.connected) == (1, False)
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech(QUESTION))
    assert turn.frames == [asked_about]
    assert "when there was no network" in "".join(turn.notes)
    assert wearer.told == [PROMISE, "About your earlier question."]


@pytest.mark.parametrize(("off_s", "asks_first"), [(10, False), (3600, True), (-3600, True)])
async def test_it_outlives_a_restart_and_an_old_one_asks_before_acting(
    wear, gemini, host, off_s, asks_first
):
    """After a boot with the clock behind, its age is unknown."""
    gemini.refuse_connections()
    async with wear() as wearer:
        assert (await wearer.type("Milk, please.", speak=True))[1] == {
            "reply": PROMISE,
            "answered_by": "device",
        }
    host.reboot(off_s)
    await gemini.listen()
    gemini.script.append(calls("add_to_list", MILK))
    async with wear() as wearer:
        await until(lambda: wearer.heard("All set."))
        await asyncio.sleep(2)
        assert await wearer.items("notes") == ([] if asks_first else ["milk"])
        assert len((await wearer.get("/v1/approvals"))["items"]) == asks_first
    assert ("About your earlier question." in wearer.told) == asks_first
    assert [turn.text for turn in gemini.turns] == ["Milk, please."]


async def test_after_a_restart_the_model_is_told_what_it_had_already_done(wear, gemini):
    async def acts_and_is_cut_off(turn):
        await turn.call("add_to_list", MILK)
        gemini.refuse_connections()
        turn.session.reset()

    gemini.script.append(acts_and_is_cut_off)
    async with wear() as wearer:
        assert (await wearer.type("Milk, please.", speak=True))[1]["reply"] == PROMISE
    await gemini.listen()
    async with wear() as wearer:
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert "add_to_list" in "".join(gemini.turns[-1].notes).partition("Do not repeat")[2]


async def test_they_are_answered_in_order_and_past_twenty_are_refused(wear, gemini):
    gemini.refuse_connections()
    gemini.otherwise = says(DEFAULT_REPLY, 0.1)
    async with wear("camera.send=request", "listen.mode=push") as wearer:
        statuses = [(await wearer.type(f"Question {n}", speak=True))[0] for n in range(21)]
        await gemini.listen()
        await until(lambda: len(gemini.turns) == 20, 200)
        await until(lambda: wearer.heard(DEFAULT_REPLY, 0.1) == 20)
    assert statuses == [200] * 20 + [503]
    assert [turn.text for turn in gemini.turns] == [f"Question {n}" for n in range(20)]


@pytest.mark.parametrize("cut_by", ["a tap", "an outage"])
async def test_one_that_is_cut_off_before_its_answer_goes_on_waiting(wear, gemini, cut_by):
    gemini.refuse_connections()
    async with wear() as wearer:
        await wearer.type("Milk?", speak=True)
        await gemini.listen()
        await until(lambda: gemini.turns)
        if cut_by == "a tap":
            await wearer.press("tap")
        else:
            gemini.refuse_connections(for_s=3)
            gemini.session.reset()
        await until(lambda: wearer.heard(DEFAULT_REPLY), 15)
    assert wearer.told == [PROMISE]


async def test_it_waits_for_the_speaker_too(wear, gemini):
    gemini.refuse_connections()
    async with wear() as wearer:
        await wearer.type("Milk?", speak=True)
        wearer.glasses.in_range = False
        await asyncio.sleep(1)
        await gemini.listen()
        await asyncio.sleep(10)
        assert gemini.turns == []
        wearer.glasses.in_range = True
        await until(lambda: wearer.heard(DEFAULT_REPLY))


async def test_what_holds_it_up_once_the_network_is_back_is_said(wear, gemini):
    gemini.refuse_connections()
    async with wear() as wearer:
        await wearer.type("Milk?", speak=True)
        gemini.tier.lacks.add("gemini-3.8-live")
        await gemini.listen()
        await until(lambda: wearer.told[1:], 10)
        assert "quota" in (await wearer.problems())["gemini"]["message"]
        gemini.tier.lacks.clear()
        asyncio.get_running_loop().skip(600)
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert wearer.told[1] == "Your earlier question is still waiting. The Gemini quota is used up."


async def test_one_that_is_forgotten_while_it_waits_for_the_turn_is_never_sent(wear, gemini):
    gemini.refuse_connections()
    async with wear() as wearer:
        await wearer.type("A secret.")
        await wearer.press("tap")
        await gemini.listen()
        await asyncio.sleep(4)
        assert (await wearer.request("POST", "/v1/forget", json={"minutes": 5}))[0] == 200
        await asyncio.sleep(10)
    assert gemini.turns == []


async def test_a_token_that_cannot_be_fetched_is_an_outage(wear, gemini, tmp_path):
    async with wear(f"gemini.token_command=cat {tmp_path}/token") as wearer:
        assert "I'll answer" in (await wearer.type("Milk?", speak=True))[1]["reply"]
        assert "gemini.token_command" in (await wearer.problems())["gemini"]["fix"]
        gemini.token_uses = 2
        (tmp_path / "token").write_text("auth_tokens/secret")
        await until(lambda: wearer.heard(DEFAULT_REPLY))


async def test_words_left_from_a_second_outage_do_not_hold_up_the_next_answer(wear, gemini, home):
    async def passes_the_probe_and_goes(ws):
        gemini.refuse_connections(for_s=2)
        await ws.send('{"setupComplete": {}}')
        await ws.wait_closed()

    gemini.refuse_connections()
    async with wear("listen.mode=open") as wearer:
        await wearer.type("Milk?", speak=True)
        age_waiting_questions(home, 60)
        gemini.on_setup.append(passes_the_probe_and_goes)
        await gemini.listen()
        await until(lambda: wearer.told[1:] and wearer.state == "asleep")
        await wearer.say("And here is another thing to ask.")
        await until(lambda: wearer.heard(DEFAULT_REPLY), 15)


async def test_no_answer_is_promised_for_one_that_could_not_be_stored(wear, gemini, home):
    gemini.refuse_connections()
    async with wear() as wearer:
        full = "SELECT RAISE(FAIL, 'database or disk is full')"
        change(home, f"CREATE TRIGGER full BEFORE INSERT ON waiting_questions BEGIN {full}; END")
        await wearer.ask()
        await wearer.answered()
    assert (wearer.told[0], "error" in wearer.earcons) == ("I can't reach Gemini.", True)


async def test_a_typed_command_goes_to_gemini_again_once_it_is_back(wear, gemini):
    gemini.refuse_connections(for_s=10)
    async with wear() as wearer:
        _, during = await wearer.type("What time is it?")
        await until(lambda: gemini.listening)
        _, after = await wearer.type("What time is it?")
        assert (during["answered_by"], after["answered_by"]) == ("device", "live")
        assert await wearer.problems() == {}


async def waiting(wearer):
    questions = (await wearer.get("/v1/questions"))["items"]
    assert (await wearer.get("/v1/status"))["waiting_questions"] == len(questions)
    return questions


async def test_talk_in_the_follow_up_window_is_neither_stored_nor_sent_later(wear, gemini):
    async with wear("history.sound=true", "history.pictures=true") as wearer:
        await wearer.ask()
        await wearer.answered()
        gemini.refuse_connections(for_s=30)
        gemini.session.reset()
        await wearer.say("And then he told me that he is leaving her.")
        await wearer.answered()
        assert await waiting(wearer) == []
        assert "wake me and ask it again" in wearer.told[-1]
        await asyncio.sleep(40)
        assert len(await turns(wearer)) == len(gemini.turns) == 1


async def test_the_wake_word_in_the_follow_up_window_makes_a_question_wait(wear, gemini):
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        gemini.refuse_connections()
        gemini.session.reset()
        await wearer.ask("And how far is the station?")
        await until(lambda: PROMISE in wearer.told)
        (question,) = await waiting(wearer)
    assert (question["text"], question["speak"], question["has_picture"]) == (None, True, True)


async def test_they_are_listed_and_can_be_dropped_by_id_or_with_never_mind(wear, gemini):
    gemini.refuse_connections()
    async with wear("listen.mode=push") as wearer:
        for text in "First?", "Second?", "Third?":
            await wearer.type(text)
    async with wear("listen.mode=push") as wearer:
        first, *_ = await waiting(wearer)
        path = f"/v1/questions/{first['id']}"
        assert [(await wearer.request("DELETE", path))[0] for _ in range(2)] == [200, 404]
        await wearer.type("Stop.")
        assert "2 questions are waiting" in (await wearer.type("Status."))[1]["reply"]
        assert [each["text"] for each in await waiting(wearer)] == ["Second?", "Third?"]
        assert "dropped" in (await wearer.type("Oh, never mind."))[1]["reply"]
        await gemini.listen()
        await asyncio.sleep(10)
        assert await waiting(wearer) == []
    assert [turn.text for turn in gemini.turns] == ["Second?"]


async def test_never_mind_drops_it_even_if_the_network_is_back_by_then(wear, gemini):
    gemini.refuse_connections()
    async with wear("listen.mode=push") as wearer:
        await wearer.type("Milk?", speak=True)
        wearer.glasses.in_range = False  # which keeps it waiting
        await asyncio.sleep(3)
        await gemini.listen()
        assert "dropped" in (await wearer.type("Never mind"))[1]["reply"]
        assert await waiting(wearer) == []
    assert [turn.text for turn in gemini.turns] == ["Never mind"]


async def test_one_asked_without_speak_is_answered_in_silence(wear, gemini, home):
    gemini.refuse_connections()
    async with wear("listen.mode=push") as wearer:
        await wearer.type("What does my diagnosis mean?")
        assert not (await waiting(wearer))[0]["has_picture"]
        age_waiting_questions(home, 600)
        await gemini.listen()
        await asyncio.sleep(15)
        assert [turn["said"] for turn in await turns(wearer)] == [PROMISE, DEFAULT_REPLY]
    assert (wearer.heard(DEFAULT_REPLY), wearer.told, wearer.earcons) == (0, [], [])

"""A question is put halfway through the pause that ends it, and nothing comes of a mistake."""

import asyncio

import numpy as np
import pytest

from earsight import events
from earsight.intents.engine import IntentEngine
from tests.fakes.glasses import now
from tests.fakes.live import DEFAULT_REPLY, calls, says
from tests.support import media
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock

START, REST = "Add to the shopping list", "milk and bread"
OPEN = "listen.mode=open"


def hesitant():
    return np.concatenate([media.speech(START), media.silence(0.35), media.speech(REST)])


async def wait_s(wearer, gemini, words=QUESTION):
    """From the last word until Gemini has the whole question."""
    await wearer.say(words)
    last_word = now()
    await wearer.answered()
    return gemini.turns[-1].ended_at - last_word


@pytest.mark.parametrize("script", [says("Yes."), calls("add_to_list", {"list": "a", "item": "b"})])
async def test_a_quick_reply_waits_for_all_of_the_pause(wear, gemini, script):
    gemini.model_delay_s, gemini.otherwise = 0, script
    async with wear(OPEN, "listen.silence_ms=2000") as wearer:
        await wearer.say(QUESTION)
        await asyncio.sleep(1.1)
        assert len(gemini.turns) == 1
        await asyncio.sleep(0.8)
        assert (wearer.glasses.played, gemini.responses, wearer.words) == (b"", [], [])
        assert wearer.state == "listening"
        await asyncio.sleep(0.3)
        assert wearer.glasses.played
    assert len(gemini.connects) == 1


async def test_going_on_drops_the_reply_and_its_call_and_asks_it_whole(wear, gemini):
    async def to_half(turn):
        turn.transcript = START
        await turn.speak("Half.", 0.1)
        await turn.call("add_to_list", {"list": "shopping", "item": "to"})

    gemini.model_delay_s = 0
    whole = calls("add_to_list", {"list": "shopping", "item": "milk"})
    gemini.script.extend([says("It is 4417."), to_half, whole])
    async with wear(OPEN) as wearer:
        await wait_s(wearer, gemini)
        assert await wait_s(wearer, gemini, hesitant()) < 0.35
        assert await wearer.items("shopping") == ["milk"]
        assert await wearer.problems() == {}
    _, half, last = gemini.turns
    assert media.holds(last.audio, hesitant()) and last.frames
    assert last.session is not half.session and "4417" in last.session.instruction
    assert (wearer.heard("Half.", 0.01), wearer.words) == (0, ["It is 4417.", "All set."])
    assert events.Transcript("wearer", START) not in wearer.seen(events.Transcript)
    assert len(wearer.seen(events.Usage)) == 3


async def test_a_hold_in_the_pause_does_not_split_the_question(wear, gemini):
    async with wear(OPEN) as wearer:
        await wearer.say(START)
        await until(lambda: gemini.turns)
        await wearer.press("hold")
        await wearer.say(REST)
        await wearer.press("release")
        await wearer.answered()
    assert all(media.holds(gemini.turns[-1].audio, media.speech(part)) for part in (START, REST))
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_tap_in_the_pause_stops_the_call_that_has_come(wear, gemini):
    gemini.model_delay_s = 0
    gemini.script.append(calls("add_to_list", {"list": "shopping", "item": "milk"}))
    async with wear(OPEN) as wearer:
        await wearer.say(START)
        await until(lambda: gemini.turns and gemini.turns[0].open_calls)
        await wearer.press("tap")
        await asyncio.sleep(3)
        assert await wearer.items("shopping") == []


async def test_it_backs_off_for_a_wearer_who_pauses_often_and_begins_again(wear, gemini):
    async with wear(OPEN) as wearer:
        for _ in range(6):
            await wait_s(wearer, gemini, hesitant())
        assert len(gemini.turns) == 6 + 3
        waits = [await wait_s(wearer, gemini) for _ in range(5)]
    assert waits[0] > 0.45 and waits[-1] < 0.35


@pytest.mark.parametrize("why", ["setting", "slow", "rationed"])
async def test_it_waits_out_the_pause_when_it_cannot_spare_a_connection(wear, gemini, why):
    if why == "slow":
        gemini.setup_delay_s = 1.2
    elif why == "rationed":
        gemini.upgrade_statuses.append(429)
    async with wear(OPEN, f"listen.ask_early={str(why != 'setting').lower()}") as wearer:
        assert await wait_s(wearer, gemini, hesitant()) > 0.45
        assert len(gemini.turns) == 1
        if why == "rationed":
            asyncio.get_running_loop().skip(600)
            await wearer.reaches("asleep")
            await asyncio.sleep(2)
            assert await wait_s(wearer, gemini) < 0.35


async def test_offline_recognition_begins_early_and_only_the_whole_command_is_obeyed(
    wear, gemini, monkeypatch
):
    began = []

    async def transcribe(_, audio):
        began.append(now())
        return f"add {'bread' if media.holds(audio, hesitant()) else 'milk'} to my shopping list"

    monkeypatch.setattr(IntentEngine, "transcribe", transcribe)
    gemini.refuse_connections()
    async with wear(OPEN) as wearer:
        await wearer.say(hesitant())
        last_word = now()
        await asyncio.sleep(0.4)
        assert len(began) == 2 and began[1] - last_word < 0.35
        assert await wearer.items("shopping") == []
        await wearer.answered()
        assert await wearer.items("shopping") == ["bread"]
    assert len(began) == 2

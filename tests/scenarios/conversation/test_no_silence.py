"""The narrow ways by which a question could end unheard, or an effect happen unnoticed."""

import asyncio
import time

import pytest

from earsight import events
from earsight.config.settings import OfflineSettings
from earsight.worker.models import RECOGNITION
from tests.fakes import live_rules as rules
from tests.fakes.glasses import now
from tests.fakes.live import DEFAULT_REPLY, calls, says
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

MILK = {"list": "notes", "item": "milk"}  # notes may repeat, so a doubled effect would show
NO_ANSWER = "Gemini gave no answer."
INTERNAL_ERROR = "I hit an internal error."


def empty(turn):
    return turn.complete()


class FailsOnce(list):
    """In place of the wearer's record of events, so that publishing one of them raises."""

    def __init__(self, fails_at):
        self.fails_at = fails_at

    def append(self, entry):
        if self.fails_at and self.fails_at(entry[1]):
            self.fails_at = None
            raise RuntimeError("a subscriber has a bug")
        super().append(entry)


async def test_a_follow_up_with_the_wake_word_is_owed_an_answer(wear, gemini):
    gemini.script.extend([says("Hello."), empty])
    async with wear() as wearer:
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_hold_that_takes_over_a_follow_up_is_owed_an_answer(wear, gemini):
    gemini.script.extend([says("Hello."), empty])
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await wearer.say("And another thing.")
        await wearer.press("hold")
        await wearer.press("release")
        await wearer.answered()
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_follow_up_that_acted_and_then_failed_says_both(wear, gemini):
    async def acts_and_drops(turn):
        await turn.call("add_to_list", MILK)
        await turn.session.close()

    gemini.script.extend([says("Hello."), acts_and_drops])
    gemini.otherwise = empty
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await wearer.say("Add milk.")
        await wearer.answered()
        assert await wearer.items("notes") == ["milk"]
    assert wearer.told == [f"{NO_ANSWER} Some of what you asked may already be done."]


@pytest.mark.skipif(not RECOGNITION.find(OfflineSettings()), reason="needs `earsight models`")
async def test_the_device_does_not_repeat_what_live_did_before_a_pause(wear, gemini):
    async def acts_and_drops(turn):
        await turn.call("add_to_list", {"list": "shopping", "item": "fresh tomatoes"})
        gemini.on_setup.append(lambda ws: ws.wait_closed())
        await turn.session.close()

    gemini.script.append(acts_and_drops)
    async with wear("offline.recognition=true") as wearer:
        await wearer.ask("Add tomatoes to my shopping list.")
        await until(lambda: len(gemini.connects) == 2)
        await wearer.say("Please.")
        await wearer.answered()
        assert await wearer.items("shopping") == ["fresh tomatoes"]


@pytest.mark.parametrize("call", [("look", {}), ("add_to_list", {})], ids=["look", "error"])
async def test_a_filler_is_no_answer_to_what_a_call_found(wear, gemini, call):
    async def script(turn):
        await turn.speak("One moment.")
        await turn.call(*call)
        await turn.complete()

    gemini.script.append(script)
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_silent_tool_that_fails_is_heard_of(wear, gemini):
    gemini.script.append(calls("add_to_list", {}, then="That failed."))
    async with wear("tools.add_to_list.behavior=silent") as wearer:
        await wearer.ask()
        await wearer.answered()
    assert wearer.heard("That failed.") == 1
    assert "scheduling" not in gemini.responses[0]


async def test_audio_with_nothing_to_hear_is_no_answer(wear, gemini):
    gemini.script.append(lambda turn: turn.say(" ", pcm=b"\x07\x00"))
    gemini.script.append(lambda turn: turn.say("Teal.", pcm=bytes(24_000)))
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    assert wearer.told == ["Teal."]


async def test_the_old_name_for_idle_ends_a_reply(wear, gemini):
    async def script(turn):
        await turn.speak("Milk.")
        await turn.complete("REQUIRES_ACTION")

    gemini.script.append(script)
    async with wear(f"gemini.model={rules.EXTENDED}") as wearer:
        assert (await wearer.type("What is it?"))[1]["reply"] == "Milk."


@pytest.mark.parametrize("in_next_question", [False, True])
async def test_a_transcript_after_its_turn_costs_the_next_nothing(wear, gemini, in_next_question):
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        asking = asyncio.create_task(wearer.say("And here is another thing to ask."))
        await asyncio.sleep(in_next_question)
        await gemini.turns[0].content(outputTranscription={"text": "Late."})
        await asking
        await wearer.answered()
    assert (wearer.heard(DEFAULT_REPLY), len(gemini.turns)) == (2, 2)
    assert "Late." not in wearer.words


@pytest.mark.parametrize("send", ["question", "request"])
async def test_a_bug_in_sending_is_explained_at_once(wear, gemini, send):
    """The picture goes with the question, or else with a call's result."""
    gemini.otherwise = calls("look")
    async with wear(f"camera.send={send}") as wearer:
        wearer.events = FailsOnce(lambda event: isinstance(event, events.PictureSent))
        await wearer.ask()
        last_word = now()
        await wearer.answered()
        assert now() - last_word < 8
        assert (await wearer.problems())["gemini"]["message"] == INTERNAL_ERROR
    assert wearer.told == [INTERNAL_ERROR]


async def test_a_bug_in_any_way_of_answering_is_explained(wear, gemini):
    gemini.refuse_connections()
    async with wear() as wearer:
        wearer.events = FailsOnce(lambda event: event == events.EarconPlayed(events.Earcon.ERROR))
        await wearer.ask()
        await wearer.answered()
    assert wearer.told == [INTERNAL_ERROR]


async def test_a_bug_in_speaking_makes_the_sound_of_a_failure(wear, gemini, caplog):
    gemini.script.append(says("Teal.", 0))
    async with wear() as wearer:
        wearer.events = FailsOnce(lambda event: event == events.Transcript("device", "Teal."))
        await wearer.ask()
        await wearer.answered()
    assert "error" in wearer.earcons
    assert "a subscriber has a bug" in caplog.text


async def test_an_answer_that_the_speaker_missed_is_said_when_it_is_back(wear, gemini):
    gemini.model_delay_s = 3
    async with wear() as wearer:
        await wearer.ask()
        wearer.glasses.in_range = False
        await wearer.answered()
        assert wearer.heard(DEFAULT_REPLY) == 0
        wearer.glasses.in_range = True
        await until(lambda: wearer.heard(DEFAULT_REPLY), 30)
        await asyncio.sleep(5)
    assert (wearer.heard(DEFAULT_REPLY), len(gemini.turns)) == (1, 1)
    assert "You missed this while the speaker was away." in wearer.told


async def test_an_announcement_that_the_speaker_missed_is_said_again(wear, gemini):
    gemini.script.append(calls("set_timer", {"seconds": 1, "label": "tea"}))
    async with wear() as wearer:
        await wearer.type("Time my tea.")
        await asyncio.to_thread(time.sleep, 1)  # timers keep the wall clock
        await until(lambda: wearer.told)
        wearer.glasses.in_range = False
        await asyncio.sleep(5)
        wearer.glasses.in_range = True
        await until(lambda: sum("tea" in told for told in wearer.told) == 2, 30)

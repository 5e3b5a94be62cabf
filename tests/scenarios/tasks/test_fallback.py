"""When Live cannot answer, the Interactions API does."""

import asyncio
import io

import pytest
import soundfile

from earsight import events
from tests.fakes.interactions import answers
from tests.fakes.live import DEFAULT_REPLY
from tests.support import media
from tests.support.wearer import QUESTION

pytestmark = pytest.mark.fast_clock

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def quota(gemini):
    gemini.on_setup.extend([lambda ws: ws.close(1011, QUOTA)] * 99)


def outage(gemini):
    gemini.on_setup.extend([lambda ws: ws.close(1011, "Internal error encountered.")] * 99)


def stalls(gemini):
    gemini.otherwise = lambda turn: asyncio.sleep(100)


@pytest.mark.parametrize("fault", [quota, outage, stalls])
async def test_the_question_and_its_frame_are_answered_and_the_wearer_is_told_once(
    wear, gemini, google, fault
):
    fault(gemini)
    google.script.extend([answers("It is milk.", seconds=1), answers("Still milk.", seconds=1)])
    async with wear() as wearer:
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
            await wearer.reaches("asleep")
        assert "gemini" in await wearer.problems()
    assert [text for text in wearer.told if "milk" in text] == ["It is milk.", "Still milk."]
    assert sum("slower model" in text for text in wearer.told) == 1
    first, second = google.created
    frame, wav = first.media
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="int16")
    assert rate == 16_000 and media.holds(samples.tobytes(), media.speech(QUESTION))
    assert (frame, first.request["store"], google.held) == (media.picture("MILK"), False, {})
    assert "It is milk." in second.request["system_instruction"]
    assert sum(usage.kind == "answer" for usage in wearer.seen(events.Usage)) == 2


async def test_a_typed_answer_says_who_gave_it_and_live_takes_over_again(quietly, gemini, google):
    quota(gemini)
    google.script.append(answers("Four.", seconds=1))
    async with quietly() as wearer:
        _, first = await wearer.type("Two and two?")
        gemini.on_setup.clear()
        _, second = await wearer.type("Sure?")
        assert await wearer.problems() == {}
    assert first == {"reply": "Four.", "answered_by": "interactions"}
    assert second == {"reply": DEFAULT_REPLY, "answered_by": "live"}
    assert google.created[0].text == "Two and two?"


@pytest.mark.parametrize("how", [{"seconds": 999}, {"fault": "cut"}, {"status": "incomplete"}])
async def test_if_it_fails_too_the_first_fault_is_told(quietly, gemini, google, how):
    quota(gemini)
    google.script.append(answers("You can take", **how))
    async with quietly() as wearer, asyncio.timeout(25):
        status, body = await wearer.type("Is it safe?")
    assert (status, "quota" in body["error"]["message"]) == (503, True)

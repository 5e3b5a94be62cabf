"""The wearer can interrupt, and the daemon's own voice cannot."""

import asyncio
from itertools import pairwise, product

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from earsight.audio.earcons import render
from earsight.audio.echo import EchoControl
from earsight.events import Earcon
from tests.fakes.glasses import Glasses, now
from tests.fakes.live import DEFAULT_REPLY, says
from tests.support import media
from tests.support.shared import recording
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

STORY = (
    "That is a carton of oat milk, and the label says that it should be kept in the fridge. "
    "Okay Nabu is what you say to wake me, by the way, and there is more to tell about that."
)
INTERRUPTION = "Wait a moment, tell me about something else."


def tells_a_story(turn):
    return turn.say(STORY, pcm=media.speech(STORY, 24_000, "en-us+f3").tobytes())


@pytest.mark.parametrize("worn", [True, False])
async def test_speech_silences_a_reply_and_is_answered(wear, gemini, worn):
    gemini.script.append(tells_a_story)
    async with wear(glasses=Glasses(worn=worn)) as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await asyncio.sleep(1)
        first_sound = now()
        await wearer.say(INTERRUPTION)
        at, pcm = wearer.glasses.writes[-1]
        assert at + len(pcm) / 48_000 - first_sound < 0.15
        await wearer.answered()
    assert media.holds(gemini.turns[1].audio, media.speech(INTERRUPTION))
    assert (gemini.interruptions, len(gemini.sessions)) == (1, 1)
    assert wearer.heard(DEFAULT_REPLY) == 1


@pytest.mark.parametrize("offset", [0, 2000])
async def test_a_soft_voice_silences_a_reply_as_soon_late_in_it(wear, gemini, offset):
    words = media.trimmed(media.read(recording("media/speech/libri-2414-128291-0006.wav"))) // 3
    gemini.script.append(says("A long story.", 23))
    async with wear(glasses=Glasses(offset=offset)) as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await asyncio.sleep(20)
        first_word = now() + 0.05
        wearer.glasses.sound(words)
        await asyncio.sleep(1)
        at, pcm = wearer.glasses.writes[-1]
    assert at + len(pcm) / 48_000 - first_word < 0.15


async def test_a_short_noise_only_pauses_the_reply(wear, gemini):
    gemini.script.append(says("A long story.", 5))
    async with wear() as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await asyncio.sleep(1)
        await wearer.say(media.speech("Ah")[:1100])
        await wearer.answered()
    starts = [at for at, _ in wearer.glasses.writes[20:]]
    assert max(b - a for a, b in pairwise(starts)) > 0.1
    assert len(gemini.turns) == 1
    assert len(wearer.glasses.played) >= 5 * 48_000 + len(render(Earcon.LISTENING))


@pytest.mark.parametrize("late_s", [0.02, 0.25, 0.7])
@pytest.mark.parametrize(
    ("settings", "worn"),
    [
        ((), False),
        ((), True),
        (("listen.mode=open",), False),
        (("listen.barge_in=gesture",), False),
    ],
)
async def test_its_own_voice_never_opens_a_turn(wear, gemini, late_s, settings, worn):
    gemini.script.append(tells_a_story)
    async with wear(*settings, glasses=Glasses(worn=worn, echo=(late_s, 0.5))) as wearer:
        await wearer.ask()
        await wearer.answered()
        await wearer.reaches("asleep")
        await wearer.press("double_tap")
        await wearer.answered()
        await asyncio.sleep(3)
    assert len(gemini.turns) == len(gemini.connects) == 1
    assert wearer.glasses.played.count(media.speech(STORY, 24_000, "en-us+f3")[-9600:].tobytes())


@pytest.mark.parametrize("late_s", [0.02, 0.25, 0.7])
@pytest.mark.parametrize("words", [INTERRUPTION, "Wait. What time is it in Paris now?"])
async def test_speech_interrupts_a_loudspeaker_once_its_echo_is_cancelled(
    wear, gemini, late_s, words
):
    gemini.script.append(tells_a_story)
    async with wear(glasses=Glasses(worn=False, echo=(late_s, 0.3))) as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await asyncio.sleep(4)
        await wearer.say(words)
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert gemini.interruptions == wearer.heard(DEFAULT_REPLY) == 1
    assert media.excerpt(gemini.turns[-1].audio, media.speech(words)) is not None


async def hears_the_story_again(wearer, seconds):
    """A repeat, like an announcement, yields only to the wake word or a tap."""
    await wearer.ask()
    await wearer.answered()
    await wearer.reaches("asleep")
    await wearer.press("double_tap")
    await asyncio.sleep(seconds)


@pytest.mark.parametrize("late_s", [0.25, 0.7])
@pytest.mark.parametrize("words", ["Stop it.", "Add apples to my list."])
async def test_a_question_in_the_tail_of_an_echo_arrives_whole(wear, gemini, late_s, words):
    gemini.script.append(tells_a_story)
    async with wear(glasses=Glasses(worn=False, echo=(late_s, 0.3))) as wearer:
        await hears_the_story_again(wearer, 4)
        await wearer.ask(words)
        await until(lambda: wearer.heard(DEFAULT_REPLY), 10)
    assert media.excerpt(gemini.turns[1].audio, media.speech(words)) is not None


async def test_first_words_are_kept_before_the_canceller_has_proved_itself(wear, gemini):
    gemini.script.append(tells_a_story)
    async with wear(glasses=Glasses(worn=False, echo=(0.7, 0.3))) as wearer:
        await hears_the_story_again(wearer, 0.7)
        await wearer.press("tap")
        await wearer.press("tap")
        await wearer.say(INTERRUPTION)
        await wearer.answered()
    assert media.excerpt(gemini.turns[1].audio, media.speech(INTERRUPTION)) is not None


async def test_a_question_in_its_very_words_is_not_cancelled_as_an_echo(wear, gemini):
    gemini.script.append(tells_a_story)
    words = media.from_speaker(media.speech(STORY, 24_000, "en-us+f3").tobytes())[24_000:48_000]
    async with wear() as wearer:
        await hears_the_story_again(wearer, 2)
        await wearer.press("tap")
        await wearer.press("tap")
        await wearer.say(words)
        await until(lambda: wearer.heard(DEFAULT_REPLY), 10)
    assert media.holds(gemini.turns[1].audio, words)


def finds_an_echo(played, heard):
    """`heard` is half a second of the microphone, and ends as the 1.5 s of `played` do."""
    echo = EchoControl()
    echo.playing(played.tobytes(), 0)
    echo.cancel(np.append(media.silence(1), heard).tobytes(), 1.5)
    echo.search()
    return echo.found


def test_a_voice_like_its_own_is_not_taken_for_an_echo():
    story, wearer = media.speech(STORY, 24_000), media.speech(INTERRUPTION)
    stretches = sliding_window_view(story, 36_000)[::12_000]
    words = sliding_window_view(wearer, 8000)[::4000]
    assert all(finds_an_echo(it, media.from_speaker(it.tobytes())[8000:16_000]) for it in stretches)
    assert not any(finds_an_echo(*pair) for pair in product(stretches, words))


async def test_no_earcon_is_taken_for_speech(wear, gemini):
    async with wear("listen.mode=open") as wearer:
        for earcon in Earcon:
            await wearer.say(media.from_speaker(render(earcon)) * 3)
            await asyncio.sleep(1)
    assert gemini.connects == []

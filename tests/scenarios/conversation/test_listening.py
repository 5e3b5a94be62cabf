"""Waking, turns, follow-ups and gestures."""

import asyncio
import base64

import numpy as np
import pytest

from tests.fakes.glasses import now
from tests.fakes.live import DEFAULT_REPLY, calls, says
from tests.support import media
from tests.support.shared import recording
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock


async def test_wake_word_and_question_in_one_breath(wear, gemini):
    async with wear() as wearer:
        await wearer.ask()
        last_word = now()
        await wearer.answered()
        await wearer.reaches("asleep")
        await until(lambda: not gemini.connected, 1)
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech(QUESTION))
    assert turn.frames == [wearer.glasses.view]
    assert 0.2 < turn.ended_at - last_word < 0.35
    assert wearer.heard(DEFAULT_REPLY) == 1
    assert wearer.states == ["listening", "thinking", "speaking", "listening", "asleep"]
    assert wearer.earcons == ["listening", "sleeping"]


async def test_a_pause_after_the_wake_word_is_not_a_question(wear, gemini):
    async with wear() as wearer:
        await wearer.say("Okay Nabu")
        await asyncio.sleep(2.5)
        await wearer.say(QUESTION)
        await wearer.answered()
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech(QUESTION))
    assert len(turn.audio) / 32_000 < 2.5


async def test_the_wake_word_alone_sends_nothing(wear, gemini):
    async with wear() as wearer:
        await wearer.say("Okay Nabu")
        await wearer.reaches("listening")
        await wearer.reaches("asleep", 7)
    assert gemini.bytes_received == 0


@pytest.mark.parametrize(
    ("wake_word", "clip"),
    [("okay_nabu", "okay_nabu-1"), ("okay_nabu", "okay_nabu-2"), ("hey_jarvis", "hey_jarvis-1")],
)
async def test_recorded_wake_words_and_speech(wear, gemini, wake_word, clip):
    question = media.read(recording("media/speech/arctic-aew-a0001.wav"))
    async with wear(f"listen.wake_word={wake_word}") as wearer:
        await wearer.say(media.read(recording(f"media/wake/{clip}.wav")))
        await wearer.say(question)
        await wearer.answered()
    assert media.holds(gemini.turns[-1].audio, media.trimmed(question))


async def test_other_peoples_speech_and_noise_open_no_connection(wear, gemini):
    folder = recording("media")
    clips = [*folder.glob("speech/*"), *folder.glob("noise/*"), *folder.glob("wake/other-*")]
    async with wear() as wearer:
        for clip in sorted(clips):
            await wearer.say(media.read(clip))
        assert (gemini.connects, wearer.states) == ([], [])
        await wearer.ask()
        await wearer.answered()
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_speech_is_kept_while_a_slow_connection_opens(wear, gemini):
    gemini.setup_delay_s = 2.5
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    assert media.holds(gemini.turns[0].audio, media.speech(QUESTION))


@pytest.mark.parametrize("word", ["No.", "Yes.", "Stop.", "Two."])
async def test_a_follow_up_needs_no_wake_word(wear, gemini, word):
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
        await asyncio.sleep(3)
        await wearer.say(word)
        await wearer.answered()
        await wearer.reaches("asleep", 4.2)
        await wearer.say("This is not for you.")
        await asyncio.sleep(2)
    assert len(gemini.turns) == 2
    assert len(gemini.sessions) == 1
    assert media.holds(gemini.turns[1].audio, media.speech(word))


async def test_chained_turns_are_capped(wear, gemini):
    async with wear("listen.max_follow_ups=2") as wearer:
        await wearer.ask()
        for _ in range(2):
            assert await wearer.answered() == "listening"
            await wearer.say("And the television goes on.")
        assert await wearer.answered() == "asleep"
    assert len(gemini.turns) == 3


async def test_a_turn_that_never_ends_is_cut_and_answered(wear, gemini):
    async with wear("listen.max_turn_s=3") as wearer:
        await wearer.ask("and on " * 16)
        await wearer.reaches("asleep")
    (turn,) = gemini.turns
    assert 3 < len(turn.audio) / 32_000 < 3.7
    assert wearer.heard(DEFAULT_REPLY) == 1


@pytest.mark.parametrize("connected", [True, False])
async def test_a_pause_for_thought_loses_neither_half(wear, gemini, connected):
    gemini.setup_delay_s = 0.1 if connected else 3
    first, second = "Remind me to buy", "some oat milk tomorrow"
    async with wear() as wearer:
        await wearer.ask(first)
        await asyncio.sleep(0.65)
        await wearer.say(second)
        await wearer.answered()
    audio = b"".join(turn.audio for turn in gemini.turns)
    assert media.holds(audio, np.concatenate([media.speech(first), media.silence(0.3)]))
    assert media.holds(audio, media.speech(second))
    assert len(audio) / 32_000 < 5
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_open_mode_answers_any_speech_and_no_noise(wear, gemini):
    async with wear("listen.mode=open") as wearer:
        await wearer.say(np.random.default_rng(0).normal(0, 900, 48_000).astype(np.int16))
        assert gemini.connects == []
        await wearer.say(QUESTION)
        await wearer.answered()
        await wearer.reaches("asleep")
        await asyncio.sleep(3)
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech(QUESTION))


async def test_push_mode_listens_only_after_a_tap(wear, gemini):
    async with wear("listen.mode=push") as wearer:
        await wearer.ask()
        await asyncio.sleep(2)
        assert gemini.connects == []
        await wearer.press("tap")
        await wearer.say(QUESTION)
        assert await wearer.answered() == "asleep"
        await until(lambda: not gemini.connected, 4.5)
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_hold_lasts_through_pauses(wear, gemini):
    async with wear() as wearer:
        await wearer.press("hold")
        await wearer.say("Let me think")
        await asyncio.sleep(3)
        await asyncio.sleep(wearer.glasses.sound(media.speech(QUESTION)) - now() - 0.15)
        await wearer.press("release")  # the button is ahead of the microphone
        released = now()
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    (turn,) = gemini.turns
    assert media.holds(turn.audio, media.speech("Let me think"))
    assert media.holds(turn.audio, media.speech(QUESTION))
    assert turn.ended_at - released < 0.25


async def test_a_very_short_hold_leaves_no_bracket_open(wear, gemini):
    async with wear() as wearer:
        for _ in range(3):
            await wearer.press("hold")
            await wearer.press("release")
            await asyncio.sleep(0.3)
        await wearer.answered()
    assert (len(gemini.turns), len(gemini.connects), wearer.heard(DEFAULT_REPLY)) == (3, 1, 1)


async def test_a_question_that_was_half_sent_is_no_part_of_the_next(wear, gemini):
    gemini.model_delay_s = 0
    gemini.script.append(says("Soap.", 0.1))
    async with wear() as wearer:
        # This picture makes the next wait its turn, with the bracket still open.
        await wearer.type("This?", image=base64.b64encode(media.picture("SOAP")).decode())
        for _ in range(2):
            held_at = now()
            await wearer.press("hold")
            await asyncio.sleep(0.3)
            await wearer.press("release")
        await wearer.answered()
    _, turn = gemini.turns
    assert turn.began_at >= held_at


async def test_a_hold_interrupts_a_reply(wear, gemini):
    gemini.script.append(says("A long story.", 10))
    async with wear("listen.barge_in=gesture") as wearer:
        await wearer.ask()
        await wearer.reaches("speaking")
        await wearer.say("Speech does not interrupt.")
        assert (wearer.state, len(gemini.turns)) == ("speaking", 1)
        await wearer.press("hold")
        await wearer.say("But a hold does.")
        await wearer.press("release")
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert gemini.interruptions == 1
    assert len(wearer.glasses.played) < 5 * 48_000


@pytest.mark.parametrize("state", ["listening", "thinking", "speaking"])
async def test_a_tap_stops_and_sleeps(wear, gemini, state):
    gemini.script.append(says("A long story.", 10))
    async with wear() as wearer:
        asking = asyncio.create_task(wearer.ask())
        await wearer.reaches(state)
        await wearer.press("tap")
        tapped = now()
        assert wearer.state == "asleep"
        await asking
        await asyncio.sleep(3)
        assert not gemini.connected
    assert wearer.earcons[-1] == "sleeping"
    assert wearer.glasses.writes[-1][0] < tapped + 0.3


async def test_a_double_tap_says_the_last_answer_again(wear, gemini):
    async with wear() as wearer:
        await wearer.press("double_tap")
        await wearer.answered()
        assert wearer.told == ["I have not answered anything yet."]
        await wearer.ask()
        await wearer.answered()
        await wearer.reaches("asleep")
        await wearer.press("double_tap")
        assert await wearer.answered() == "asleep"
    assert wearer.heard(DEFAULT_REPLY) == 2
    assert len(gemini.connects) == 1


async def test_the_conversation_ends_only_after_the_goodbye(wear, gemini):
    gemini.script.append(calls("end_conversation", then="Goodbye."))
    async with wear() as wearer:
        await wearer.ask("That is all for now.")
        assert await wearer.answered() == "asleep"
    assert wearer.heard("Goodbye.") == 1


async def test_a_wait_makes_a_soft_sound(wear, gemini):
    gemini.model_delay_s = 3
    async with wear() as wearer:
        await wearer.ask()
        await wearer.answered()
    assert wearer.earcons == ["listening", "waiting"]


async def test_the_volume_scales_what_is_played(wear, gemini):
    tone = np.full(4800, 8000, "<i2")
    gemini.script.append(lambda turn: turn.say("Hum.", pcm=tone.tobytes()))
    async with wear("voice.volume=0.25") as wearer:
        await wearer.ask()
        await wearer.answered()
    assert (tone // 4).tobytes() in wearer.glasses.played

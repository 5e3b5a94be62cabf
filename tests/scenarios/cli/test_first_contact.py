"""What a new owner has: a free key, a headset that was just paired, and PipeWire."""

import asyncio

import numpy as np
import soxr

from tests.fakes.radio import RATE, paired_headset
from tests.support import media
from tests.support.devices import seconds_of, tone
from tests.support.glasses import likeness, recorded_question
from tests.support.installed import daemon
from tests.support.wearer import until


async def test_a_spoken_question_is_answered_in_the_headset_on_a_key_with_no_search(
    gemini, home, monkeypatch
):
    breath, words = recorded_question()
    question = soxr.resample(np.append(media.silence(0.5), breath), media.RATE, RATE)
    gemini.tier.search = False
    gemini.otherwise = lambda turn: turn.say("Hum.", pcm=tone(1500, 1, 24_000))
    async with (
        paired_headset(monkeypatch) as headset,
        daemon(home, "--glasses", "headset") as client,
    ):
        voice = headset.voice
        await until(lambda: voice.is_up, 60)
        # A loaded machine drops sound, and the wearer would then ask again.
        while not any(likeness(turn.audio, words[:16_000]) > 0.8 for turn in gemini.turns):
            voice.say(question.tobytes())
            await until(lambda: not voice.speaking, 60)
            await asyncio.sleep(2)
        await until(lambda: seconds_of(1500, voice.played, RATE) > 0.3, 60)
        problems = await client.problems()
    assert list(problems) == ["search"]

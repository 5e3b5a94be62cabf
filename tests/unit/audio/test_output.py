"""The playback queue, and the device's own voice."""

import asyncio
import random

import numpy as np
import pytest

from earsight.audio.echo import EchoControl
from earsight.audio.output import Playback
from earsight.audio.tts import synthesize
from earsight.config.settings import VoiceSettings
from tests.fakes.glasses import now


class FlushingSpeaker:
    lead_s, away = 0.2, False

    def __init__(self):
        self.heard, self._ends_at = bytearray(), 0

    def write(self, pcm):
        self.heard += pcm
        self._ends_at = max(self._ends_at, now()) + len(pcm) / 48_000

    def flush(self):
        del self.heard[len(self.heard) - int((self._ends_at - now()) * 24_000) * 2 :]
        self._ends_at = 0


@pytest.mark.fast_clock
async def test_a_pause_loses_nothing_that_the_speaker_had_been_given():
    speaker, words = FlushingSpeaker(), random.Random(0).randbytes(96_000)
    playback = Playback(speaker, EchoControl(), VoiceSettings())
    playback.add(words, words=True)
    await asyncio.sleep(0.50001)
    playback.pause()
    assert len(speaker.heard) == pytest.approx(24_000, abs=10)
    await asyncio.sleep(1)
    playback.resume()
    await playback.drained()
    assert len(speaker.heard) == pytest.approx(len(words), abs=4)


@pytest.mark.fast_clock
@pytest.mark.parametrize("speed", [0.5, 1.25, 3])
@pytest.mark.parametrize("chunk", [1920, 200_000])
async def test_speed_changes_the_length_and_not_the_pitch(speed, chunk):
    tone = (np.sin(2 * np.pi * 200 * np.arange(96_000) / 24_000) * 9000).astype("<i2").tobytes()
    speaker = FlushingSpeaker()
    playback = Playback(speaker, EchoControl(), VoiceSettings(speed=speed))
    for start in range(0, len(tone), chunk):
        playback.add(tone[start : start + chunk], words=True, stretched=True)
        await asyncio.sleep(0.005)
    assert speaker.heard  # before the stream has ended
    await playback.drained()
    heard = np.frombuffer(speaker.heard, "<i2")
    assert len(heard) / 24_000 == pytest.approx(4 / speed, rel=0.02)
    assert np.abs(np.fft.rfft(heard)).argmax() * 24_000 / len(heard) == pytest.approx(200, abs=2)


@pytest.mark.fast_clock
async def test_what_is_cut_is_counted_as_it_came_and_music_keeps_its_speed():
    speaker, sound = FlushingSpeaker(), random.Random(0).randbytes(192_000)
    playback = Playback(speaker, EchoControl(), VoiceSettings(speed=2))
    playback.add(sound, words=True)
    await playback.drained()
    assert speaker.heard == sound
    playback.add(sound, words=True, stretched=True)
    await asyncio.sleep(1)
    playback.stop()
    assert playback.cut_bytes == pytest.approx(96_000, rel=0.05)


def test_brackets_are_not_taken_for_phonemes_nor_a_dash_for_an_option():
    assert synthesize("[[hello there]]", None) == synthesize("[ [ hello there]]", None)
    assert len(synthesize("--version", None)) > 10_000

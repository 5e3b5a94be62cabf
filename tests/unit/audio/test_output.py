"""The playback queue, and the device's own voice."""

import asyncio
import random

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


def test_brackets_are_not_taken_for_phonemes_nor_a_dash_for_an_option():
    assert synthesize("[[hello there]]", None) == synthesize("[ [ hello there]]", None)
    assert len(synthesize("--version", None)) > 10_000

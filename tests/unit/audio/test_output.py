"""The playback queue, and the device's own voice."""

import asyncio
import random

import numpy as np
import pytest

from earsight.audio.echo import EchoControl
from earsight.audio.output import AudioOutput, Playback
from earsight.audio.tts import synthesize
from earsight.config.settings import Settings, VoiceSettings
from earsight.events import Bus
from earsight.problems import Problems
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


class Clauses:
    """A synthesizer that takes 1 s for each word, which then plays for 0.5 s."""

    def __init__(self):
        self.asked = []

    async def speak(self, text, language):
        self.asked.append(text)
        for _ in text.split():
            await asyncio.sleep(1)
            yield bytes(24_000)


def output_through(speaker, synthesizer):
    async def not_shown():
        return False

    speaker.present, speaker.wait_until_back, bus = True, None, Bus()
    return AudioOutput(
        speaker, EchoControl(), synthesizer, Settings(), bus, Problems(bus), not_shown
    )


@pytest.mark.fast_clock
@pytest.mark.parametrize("mishap", [None, "stopped", "away"])
async def test_a_read_back_in_clauses_counts_only_if_all_were_heard(mishap):
    output = output_through(speaker := FlushingSpeaker(), Clauses())
    speaker.away = mishap == "away"
    reading = asyncio.create_task(output.read_out("one two three"))
    await asyncio.sleep(1.7)
    speaker.away = False
    if mishap == "stopped":
        output.stop()
    assert await reading == (mishap is None)
    assert len(speaker.heard) == 24_000 * (1 if mishap == "stopped" else 3)


@pytest.mark.fast_clock
async def test_numbers_are_put_into_words_except_in_a_read_back():
    output = output_through(FlushingSpeaker(), voice := Clauses())
    await output.say("1-2 mg", "de")
    await output.read_out("1-2 mg", literal=False)
    await output.read_out("1-2 mg")
    assert voice.asked == ["1 bis 2 Milligramm", "1 to 2 milligrams", "1-2 mg"]

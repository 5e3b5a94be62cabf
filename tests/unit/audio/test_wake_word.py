"""The wake word, in synthesised speech and in poor recordings."""

import numpy as np
import pytest

from earsight.audio.wake_word import WakeWord
from tests.support import media
from tests.support.shared import recording


def by_telephone(samples):
    """A headset with the older codec, and Frame, give audio of 8 kHz."""
    hertz = np.fft.rfftfreq(len(samples), 1 / media.RATE) + 1e-9
    gain = (hertz < 4000) / np.sqrt((1 + (300 / hertz) ** 8) * (1 + (hertz / 3400) ** 60))
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples)).round().astype("<i2")


def in_noise(clip, noise):
    word = media.read(recording(f"media/wake/{clip}.wav"))
    samples = np.concatenate([media.silence(2), word, media.silence(1)]).astype(float)
    din = np.resize(media.read(recording(f"media/noise/{noise}.wav")), len(samples))
    return samples + din * word.std() / din.std() / 6


def wakes(name, samples):
    pcm, wake_word = samples.astype("<i2").tobytes(), WakeWord(name)
    frames = [pcm[at : at + 1024] for at in range(0, len(pcm) - 1023, 1024)]
    return sum(map(wake_word.heard_in, frames))


@pytest.mark.parametrize(
    ("words", "count"),
    [
        (["Okay Nabu"], 1),
        (["Okay Nabu"] * 2, 2),
        (["Okay, see you tomorrow.", "Hey Jarvis"], 0),
        ([], 0),
    ],
)
def test_each_wake_word_fires_once_and_nothing_else_does(words, count):
    parts = [part for each in words for part in (media.speech(each), media.silence(2))]
    samples = np.concatenate([media.silence(2), *parts])
    hiss = np.random.default_rng(0).normal(0, 10, len(samples))
    assert wakes("okay_nabu", samples + hiss) == count


@pytest.mark.parametrize("name", ["okay_nabu", "hey_jarvis"])
def test_narrowband_audio_in_noise_wakes_it_and_other_words_do_not(name):
    for take in 1, 2:
        for noise in "city", "coffee-shop", "wind":
            assert wakes(name, by_telephone(in_noise(f"{name}-{take}", noise))) == 1
    for other in "other-jarvis", "hey_mycroft-1", "alexa-0":
        assert not wakes(name, by_telephone(in_noise(other, "city")))

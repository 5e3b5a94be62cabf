"""A headset with the older codec, and Frame, give sound of 8 kHz."""

import numpy as np
import pytest

from earsight.hearing.wake import WakeWord
from tests import media
from tests.shared import recording


def by_telephone(samples):
    hertz = np.fft.rfftfreq(len(samples), 1 / media.RATE) + 1e-9
    gain = (hertz < 4000) / np.sqrt((1 + (300 / hertz) ** 8) * (1 + (hertz / 3400) ** 60))
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples)).round().astype("<i2")


def wakes(name, clip, noise):
    samples = np.concatenate([media.silence(2), media.read(clip), media.silence(1)]).astype(float)
    din = np.resize(media.read(recording(f"media/noise/{noise}.wav")), len(samples))
    pcm = by_telephone(samples + din * media.read(clip).std() / din.std() / 6).tobytes()
    wake_word = WakeWord(name)
    return sum(wake_word.heard_in(pcm[at : at + 1024]) for at in range(0, len(pcm), 1024))


@pytest.mark.parametrize("name", ["okay_nabu", "hey_jarvis"])
def test_narrow_sound_in_noise_wakes_it_and_other_words_do_not(name):
    for take in 1, 2:
        for noise in "city", "coffee-shop", "wind":
            assert wakes(name, recording(f"media/wake/{name}-{take}.wav"), noise) == 1
    for other in "other-jarvis", "hey_mycroft-1", "alexa-0":
        assert not wakes(name, recording(f"media/wake/{other}.wav"), "city")

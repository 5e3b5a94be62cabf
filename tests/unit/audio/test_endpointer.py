"""Where an utterance begins and ends, given the voice activity detector's probabilities."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.audio.vad import FRAME_S, Endpointer, Speech
from earsight.config.settings import Settings

WORD, CLICK = [0.95] * 10, [0.95] * 4


def states(probabilities, silence_ms=600, **options):
    endpointer = Endpointer(Settings.model_validate({"listen": {"silence_ms": silence_ms}}))
    found = []
    for number, probability in enumerate(probabilities, start=1):
        endpointer.hear(probability, number * FRAME_S, **options)
        found.append(endpointer.speech)
    return found, endpointer.began_at


def test_a_word_is_speech_from_its_first_frame():
    found, began_at = states([0.4] * 5 + WORD)
    assert found[4:6] == [Speech.NONE, Speech.MAYBE] and found[-1] is Speech.SURE
    assert began_at == pytest.approx(5 * FRAME_S)


def test_clicks_do_not_add_up_to_speech():
    found, _ = states((CLICK + [0] * 8) * 5)
    assert Speech.SURE not in found and found[-1] is Speech.NONE


@pytest.mark.parametrize("silence_ms", [400, 900])
def test_it_ends_after_the_pause_that_is_set(silence_ms):
    found, _ = states(WORD + [0] * 40, silence_ms)
    pause_s = (found.index(Speech.NONE) + 1 - len(WORD)) * FRAME_S
    assert silence_ms / 1000 - 0.1 < pause_s <= silence_ms / 1000


def test_a_breath_and_soft_speech_do_not_end_it():
    found, began_at = states(WORD + [0] * 12 + [0.4] * 40 + WORD)
    assert Speech.NONE not in found and began_at == 0


@given(st.lists(st.floats(0, 1), max_size=60))
def test_a_possible_echo_is_never_sure_and_silence_ends_anything(probabilities):
    assert Speech.SURE not in states(WORD + probabilities, may_be_sure=False)[0]
    assert states(probabilities + [0] * 20)[0][-1] is Speech.NONE

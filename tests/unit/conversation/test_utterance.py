"""What is taken as the wearer's reply to a read-back."""

from itertools import count

from earsight.audio.vad import FRAME_S, AudioFrame, Speech
from earsight.conversation.capture import Utterance

STATES = {".": Speech.NONE, "m": Speech.MAYBE, "s": Speech.SURE}


def captured(script, playing_for=0):
    """A letter is a frame, and is its audio too. The device speaks during the first few."""
    utterance, began_at = Utterance(), 0.0
    for number, before, letter in zip(count(), "." + script, script):
        at = number * FRAME_S
        began_at = at if before == "." and letter != "." else began_at
        frame = AudioFrame(
            letter.encode(),
            at,
            speech=STATES[letter],
            speech_began_at=began_at,
            own_voice=number < playing_for,
        )
        if audio := utterance.add(frame):
            return audio.decode()
    return None


def test_it_comes_whole_with_its_pre_roll_once_it_has_ended():
    assert captured("..mmsss") is None
    assert captured("..mmsss...") == "..mmsss."
    assert captured("." * 500 + "mmsss.") == "." * 17 + "mmsss."


def test_a_cough_is_not_one():
    assert captured("..mmm....") is None


def test_speech_that_began_during_playback_is_never_taken():
    assert captured("..mmssssss..", playing_for=3) is None


def test_no_playback_is_in_the_pre_roll():
    assert captured("mss..ms.", playing_for=4) == ".ms."


def test_endless_speech_is_cut_after_six_seconds():
    assert 6 < len(captured("s" * 1000)) * FRAME_S < 6.1

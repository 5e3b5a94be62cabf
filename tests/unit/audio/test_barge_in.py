"""Whether speech during playback may interrupt it."""

from types import SimpleNamespace

import pytest

from earsight.audio.barge_in import BargeInGuard
from earsight.audio.vad import FRAME_S, Speech
from earsight.config.settings import ListenSettings


def playing(*, worn=False, echo_found=False, **settings):
    """A guard, while the speaker plays from 0 to 10 s."""
    echo = SimpleNamespace(
        found=echo_found, delay_s=0.3, playback_began_at=0, playback_ends_at=10, search=lambda: None
    )
    return BargeInGuard(echo, SimpleNamespace(worn=worn), ListenSettings(**settings))


def ignored(guard, probabilities, since=1.0):
    return [
        guard.suppresses(p, since + n * FRAME_S, Speech.NONE) for n, p in enumerate(probabilities)
    ]


QUIET = [0.0] * 17


def test_a_worn_speaker_can_be_interrupted_at_once_unless_it_echoes():
    assert ignored(playing(worn=True), [0.9]) == [False]
    assert ignored(playing(worn=True, echo_found=True), [0.9]) == [True]


def test_a_loudspeaker_must_first_play_half_a_second_unheard():
    assert ignored(playing(), [*QUIET, 0.9])[-1] is False
    assert all(ignored(playing(), [*QUIET[:10], 0.9] * 9))


def test_gesture_mode_lets_no_speech_interrupt():
    guard = playing(worn=True, barge_in="gesture")
    assert all(ignored(guard, [*QUIET, 0.9]))
    assert ignored(guard, [0.9], since=20) == [False]


@pytest.mark.parametrize("speech", [Speech.MAYBE, Speech.SURE])
def test_speech_that_has_begun_is_never_cut(speech):
    assert not playing().suppresses(0.9, 1, speech)


def test_an_echo_that_was_heard_but_not_located_is_waited_out_longer():
    clean, suspect = playing(), playing()
    ignored(suspect, [0.9])
    assert (
        clean.may_be_audible(10.2)
        and not clean.may_be_audible(10.4)
        and suspect.may_be_audible(10.4)
    )


def test_speech_over_a_cancelled_echo_is_trusted_only_if_the_wearer_is_expected():
    guard = playing(echo_found=True)
    ignored(guard, QUIET)
    assert guard.may_be_echo(5) and not guard.may_be_echo(11)
    guard.wearer_expected = True
    assert not guard.may_be_echo(5)

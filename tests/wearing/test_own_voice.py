"""Text from anywhere stays text in the device's own voice."""

from earsight.voice.speech import synthesize


def test_brackets_are_not_taken_for_phonemes_nor_a_dash_for_an_option():
    assert synthesize("[[hello there]]", None) == synthesize("[ [ hello there]]", None)
    assert len(synthesize("--version", None)) > 10_000

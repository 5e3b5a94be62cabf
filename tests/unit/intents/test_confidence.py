"""Which of the recogniser's guesses is acted on."""

import pytest

from earsight.intents.confidence import UNCLEAR, command_among, expected, words_of
from earsight.intents.language import Language
from earsight.speech.grammar import compiled, plain
from earsight.speech.recognizer import Hypothesis

ENGLISH = Language()


def guess(text, log_probability):
    fitting = (e for e in expected(ENGLISH) if compiled(e.pattern).fullmatch(plain(text)))
    by_model = log_probability if isinstance(log_probability, tuple) else (log_probability,) * 2
    return Hypothesis(text, by_model, next((each.head_start for each in fitting), 0))


@pytest.mark.parametrize(
    ("heard", "taken"),
    [
        ({"Council both divers": -2, "Cancel both timers": -5}, "Cancel both timers"),
        ({"Top": -1, "Stop": -7}, "Top"),
        ({"What's that": -1, "What was that": -9}, "What's that"),
        ({"What time is it in Tokyo": -4, "What time is it": -5}, "What time is it in Tokyo"),
        (
            {"Volume 80": (-1, -8), "Volume eighty": (-7, -1), "Volume 30": (-3, -3)},
            "Volume eighty",
        ),
        ({"Where is the shop": -1, "Where is my shop": -1.5}, "Where is the shop"),
        ({"Volume eighty percent": -1, "Volume to 80%": -1.1}, "Volume eighty percent"),
        ({"Volume to 80%": -1, "Volume to 30%": -4}, "Volume to 80%"),
        ({"Add tea to my list": -2, "Add tee to my list": -1}, "Add tea to my list"),
        ({"Make a note: buy it": -1, "Make a note: by it": -1.1}, "Make a note: buy it"),
    ],
)
def test_the_clear_leader_is_taken(heard, taken):
    assert words_of([guess(*each) for each in heard.items()], ENGLISH) == taken


@pytest.mark.parametrize(
    "heard",
    [
        {"Volume to 80%": -1, "Volume to 30%": -2},
        {"Timer for 15 minutes": -1, "Timer for 50 minutes": -2},
        {"Wake me at 7:15": -1, "Wake me at 7:50": -2},
        {"Quiet please": -1, "Quieter please": -2},
        {"Add wax the skis to my list": -1, "Add wax the ski to my list": -3},
        {"Clear my packing list": -1, "Clear my reading list": -2},
        {"What's in the news today": -1, "What's in the notes today": -5},
        {"Scan this": -5, "Status": -6},
        {"Add the harness to my list": -5},
        {"Make a note: gnome the ova": -9},
        {"I'm out of water": -18, "I'm a wartime": -15},
    ],
    ids=lambda heard: next(iter(heard)),
)
def test_a_close_call_or_guesswork_is_unclear(heard):
    assert words_of([guess(*each) for each in heard.items()], ENGLISH).startswith(UNCLEAR)


@pytest.mark.parametrize(
    ("guesses", "words"),
    [
        ({"Next": -1.7, "Text": -4.0}, "Next"),
        ({"Next": -4.1, "Text": -3.3}, ""),
        ({"Next": -4.9}, ""),
        ({"Next step": -4.9, "Next tab": -4.0}, "Next step"),
        ({"Next step": -5.9}, ""),
    ],
)
def test_with_no_wake_word_a_short_command_must_be_clear(guesses, words):
    heard = [Hypothesis(t, [p], 0 if t in ("Text", "Next tab") else 3) for t, p in guesses.items()]
    assert command_among(heard, ENGLISH.pattern_of({"next": ["next [step]"]}), ENGLISH) == words

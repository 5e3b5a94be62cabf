import string
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.tools.approval import spoken, written
from earsight.types import Action


def said(subject, **how):
    return spoken(Action("run", subject, **how)).removeprefix("run: ")


def phonemes(text):
    espeak = subprocess.run(["espeak-ng", "-q", "-x", "--", text], capture_output=True, check=True)
    return espeak.stdout.translate(None, b" \n',_:")


def test_a_command_is_spelled_out():
    assert said("rm -R ~/a;b") == "rm space dash capital R space tilde slash a semicolon b"


def test_every_symbol_sounds_different():
    sounds = [phonemes(said(f"cat{each}dog")) for each in ["", *string.punctuation, *" \t\n"]]
    assert len(set(sounds)) == len(sounds)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("rm -r /tmp", "rm -r / tmp"),
        ("ls -r", "ls -R"),
        ("echo -", "echo dash"),
        ("example.com", "ex\N{CYRILLIC SMALL LETTER A}mple.com"),
        ("ls", "ls\N{ZERO WIDTH SPACE}"),
    ],
)
def test_near_twins_sound_different(one, other):
    assert phonemes(said(one)) != phonemes(said(other))


def test_prose_keeps_its_sentences_but_not_its_addresses_or_markup():
    words = said("Don't wait. Mail bob@a.example [[h@]]", prose=True)
    assert " ".join(words.split()) == (
        "Don't wait. Mail bob at a dot example "
        "open bracket open bracket h at close bracket close bracket"
    )


@given(st.text(min_size=1))
def test_nothing_reaches_the_voice_or_a_terminal_that_either_would_act_on(subject):
    assert set(said(subject)) <= set(string.ascii_letters + string.digits + " ,-")
    assert written(Action("run", subject)).isprintable()

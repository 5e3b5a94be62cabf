from math import inf

from hypothesis import given
from hypothesis import strategies as st

from earsight.devices.captions import Captions
from earsight.events import State, StateChanged, TextShown, Transcript


@given(st.text("ab -\n\t\r\xa0", max_size=400), st.integers(4, 30), st.integers(2, 9))
def test_every_letter_of_a_text_is_shown_once_and_fits(text, columns, rows):
    captions = Captions(columns, rows, str)
    captions.note(TextShown(text), moment := 0)
    seen = ""
    while moment < inf:
        screen, moment = captions.screen(moment)
        lines = screen.split("\n")
        assert len(lines) <= rows and max(map(len, lines)) <= columns
        seen += screen
    assert "".join(seen.split()) == "".join(text.split()) and not screen


def test_shown_text_outlasts_the_words_that_go_with_it_but_not_the_next_answer():
    captions = Captions(20, 4, str)

    def after(*events):
        for event in events:
            captions.note(event, 0)
        return captions.screen(0)[0]

    assert after(StateChanged(State.THINKING), TextShown("3 eggs")) == "[thinking]\n3 eggs"
    assert after(Transcript("model", "Here."), StateChanged(State.ASLEEP)) == "\n3 eggs"
    assert after(StateChanged(State.LISTENING), StateChanged(State.THINKING)).endswith("3 eggs")
    assert after(Transcript("model", "Ten"), Transcript("model", " minutes.")).endswith(
        "\nTen minutes."
    )

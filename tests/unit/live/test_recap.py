import json

from hypothesis import given
from hypothesis import strategies as st

from earsight.live.recap import FORGET_AFTER_S, Recap

words = st.builds(
    lambda text, times: text * times, st.text('ab"\\\n é', min_size=1), st.integers(1, 99)
)
turns = st.fixed_dictionaries({"wearer": words, "tools": words, "you": words})


@given(st.lists(turns, max_size=12), st.integers(1, 30))
def test_it_is_small_and_keeps_the_first_and_the_last_words(some, repeats):
    recap = Recap()
    recap.add({"wearer": "My locker is 4417.", "you": "Noted."}, 0)
    for turn in some * repeats:
        recap.add(turn, 0)
    recap.add({"wearer": "Which locker?"}, 0)
    text = recap.text(0)
    assert len(text) <= 3000
    assert json.loads(text)[0]["wearer"] == "My locker is 4417."
    assert json.loads(text)[-1] == {"wearer": "Which locker?"}


def test_it_is_forgotten_after_a_long_silence():
    recap = Recap()
    recap.add({"wearer": "Old news."}, 0)
    assert "Old news." in recap.text(FORGET_AFTER_S - 1)
    assert recap.text(FORGET_AFTER_S) == ""
    recap.add({"wearer": "New."}, FORGET_AFTER_S)
    assert json.loads(recap.text(FORGET_AFTER_S)) == [{"wearer": "New."}]

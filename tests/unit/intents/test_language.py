"""From a sentence to what it means."""

import json
from datetime import timedelta
from itertools import islice, pairwise, product
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.intents.language import Language
from earsight.speech.grammar import BadSentences, compiled, plain

ENGLISH = Language()


def understood(text, language=ENGLISH):
    command = language.command_in(text)
    return command and (command.name, command.slots)


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("twenty-five minutes", 1500),
        ("1.5 hours", 5400),
        ("an hour and a half", 5400),
        ("two and a half minutes", 150),
        ("half an hour", 1800),
        ("three quarters of an hour", 2700),
        ("1 hour and 5 minutes", 3900),
        ("a hundred and twenty seconds", 120),
        ("a couple of minutes", 120),
        ("0 minutes", 0),
        (".5 hours", 1800),
        ("one point five hours", 5400),
        ("three hundred and five seconds", 305),
        ("1 hour 5 minutes 30 seconds", 3930),
        ("a day, two hours, a minute and a second", 93661),
    ],
)
def test_lengths_of_time(words, seconds):
    _, slots = understood(f"Set a timer for {words}.")
    assert ENGLISH.seconds(slots["duration"]) == seconds


@given(
    st.lists(st.integers(0, 99), min_size=4, max_size=4).filter(any),
    st.sampled_from([" ", ", ", " and "]),
    st.sampled_from(
        ["set a timer called soup for {}", "a {} soup timer", "remind me about soup in {}"]
    ),
)
def test_every_part_of_a_length_counts(counts, between, sentence):
    parts = list(zip(counts, ["days", "hours", "minutes", "seconds"], strict=True))
    _, slots = understood(sentence.format(between.join(f"{n} {unit}" for n, unit in parts if n)))
    length = timedelta(**{unit: n for n, unit in parts}).total_seconds()
    assert ENGLISH.seconds(slots["duration"]) == length
    assert slots.get("label", slots.get("name")) == "soup"


@pytest.mark.parametrize(
    ("words", "wares"),
    [
        ("milk and quinoa", ["milk", "quinoa"]),
        ("quinoa, miso, and tahini", ["quinoa", "miso", "tahini"]),
        ("half and half", ["half and half"]),
        ("eggs and half and half", ["eggs", "half and half"]),
        ("milk and mac and cheese", ["milk", "mac and cheese"]),
        ("salt and vinegar crisps", ["salt and vinegar crisps"]),
        ("sweet and sour sauce", ["sweet and sour sauce"]),
        ("salt and pepper", ["salt", "pepper"]),
    ],
)
def test_and_divides_things_to_buy_but_not_a_name(words, wares):
    assert ENGLISH.wares(words) == wares


@pytest.mark.parametrize(
    ("sentence", "command", "list_name", "item"),
    [
        ("We're out of ketchup, add it to the list", "add", "shopping", "ketchup"),
        ("I ran out of Marmite so can you put that on my list", "add", "shopping", "Marmite"),
        ("Packing list, add a kite", "add", "packing", "a kite"),
        ("Write down honey on my grocery list", "add", "shopping", "honey"),
        ("Put dishes on to do list", "add", "to-do", "dishes"),
        ("Add go to the gym to my task list", "add", "to-do", "go to the gym"),
        ("Add a task to clean the gutters", "add", "to-do", "clean the gutters"),
        ("We don't need rice anymore, take it off the list", "remove", "shopping", "rice"),
        ("Mark pay the gas bill as done", "tick", "to-do", "pay the gas bill"),
        ("Check watermelon off from my list", "tick", "shopping", "watermelon"),
        ("Add take the bins out to my to do list", "add", "to-do", "take the bins out"),
    ],
)
def test_the_item_is_told_from_the_words_around_it(sentence, command, list_name, item):
    name, slots = understood(sentence)
    assert (name.split("_")[0], ENGLISH.list_in(slots), slots["item"]) == (command, list_name, item)


@pytest.mark.parametrize(
    ("sentence", "slots"),
    [
        ("Remember: the code is Ab-3.x!9, OK", {"text": "the code is Ab-3.x!9, OK"}),
        ("Take a note: Zoë has $5 for me.", {"text": "Zoë has $5 for me"}),
        ("Could you add 2% milk to my to-do list, please?", {"item": "2% milk", "list": "to-do"}),
        ("Nabu, stop.", {}),
        ("Note this down, two cups of flour.", {"text": "two cups of flour"}),
        ("Take a note for me, send the slides.", {"text": "send the slides"}),
        ("Tea timer, four minutes.", {"name": "Tea", "duration": "four minutes"}),
        ("Set a timer for ten minutes for me.", {"duration": "ten minutes"}),
        ("Timer for the dal for forty five mins", {"name": "dal", "duration": "forty five mins"}),
        ("Cancel the timer for the dal, please.", {"name": "dal"}),
        ("Ten minutes on the timer.", {"duration": "Ten minutes"}),
    ],
)
def test_the_wearers_own_words_are_kept(sentence, slots):
    found = understood(sentence)[1]
    assert {slot: words for slot, words in found.items() if slot != "countdown"} == slots


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "Don't stop.",
        "Is this the bus stop?",
        "What time does the shop close?",
        "Don't add milk to my list.",
        "Set a timer for -5 minutes.",
        "Set a timer for 1/2 hour.",
        "Add milk to the list and set a timer for five minutes.",
        "Set a timer for 5-10 minutes.",
        "Set a timer for 1:30 hours.",
        "Set a timer called soup for 2 months 5 minutes.",
        "Set a timer for 5 minutes for 30 seconds.",
        "Remind me to call Ann next week at five.",
        "Remind me to call Ann a week from Friday at five.",
        "Remind me to take pills at 8 am and at 8 pm.",
        "Remind me to take pills twice a day at 8.",
        "Remind me every day at 8 to take pills for five days.",
        "Remind me to leave ten minutes before the meeting at five.",
        "Remind me to call Ann on Christmas Day at nine.",
        "Remind me in ten minutes to stretch every hour.",
        "Remind me to book a table for two tomorrow.",
        "Remind me to pay rent on Jan 5 at nine.",
        "Remind me to pay rent at the end of the month at nine.",
        "Remind me in five minutes to stir and add milk to my list.",
        "Set a repeating timer for five minutes.",
        "Volume +10.",
        "Add a new item to my list.",
        "Add to do list.",
        "Throw out the milk on my list.",
        "Put milk and not eggs on my list.",
        "Cancel the last timer.",
        "Put on my to do list.",
        "Add milk to my other list.",
        "Remember when we went to Rome?",
        "Can you remember who wrote it?",
        "No timer for five minutes.",
        "We're out of time.",
        "Take a note for me.",
        "Make a note of that.",
        "Remind me to book a table for two.",
        "Tell me about Rome in thirty seconds.",
        "Add eggs to my list and add milk to my list.",
        "Put it back.",
        "Thanks again.",
        "Max!",
        "Add this to my shopping list.",
        "remind me to " + "go at " * 1500,
    ],
    ids=lambda sentence: sentence[:40],
)
def test_what_only_resembles_a_command_is_not_one(sentence):
    assert understood(sentence) is None


def test_no_command_begins_with_any_words():
    assert not compiled(ENGLISH.pattern).fullmatch("zebra", partial=True)


@given(st.text(max_size=40))
def test_any_note_is_kept_in_words_and_can_be_found_a_letter_at_a_time(text):
    sentence = f"Note to self: x {text} x"
    assert understood(sentence) == ("note", {"text": f"x {text} x"})
    said = plain(sentence)
    assert all(
        compiled(ENGLISH.pattern).fullmatch(said[:end], partial=True) for end in range(len(said))
    )


def test_a_file_of_ones_own_adds_a_language(tmp_path):
    text = (
        "commands:\n  set_timer: ['minuteur de {duration}']\n  stop: [arrête, no]\n"
        "rules: {number: cinq, unit: heures}\nnumbers: {cinq: 5}\nunits: {heures: 3600}\n"
    )
    (tmp_path / "fr.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    both = Language([tmp_path / "fr.yaml"])
    assert both.seconds(understood("Minuteur de cinq heures", both)[1]["duration"]) == 18_000
    assert [understood(s, both)[0] for s in ("Arrête !", "no", "stop")] == ["stop"] * 3


def chain(template, length):
    """Rules, each of which uses the next."""
    names = ["r" + "".join(each) for each in islice(product(ascii_lowercase, repeat=3), length)]
    rules = {name: template.format(next=following) for name, following in pairwise(names)}
    return json.dumps({"commands": {"stop": ["<raaa>"]}, "rules": rules | {names[-1]: "a"}})


@pytest.mark.parametrize(
    "template", ["(" * 25 + "{{x}} <{next}>" + ")" * 25, "{{x}} <{next}> <{next}>"]
)
def test_a_rule_with_slots_is_written_once_however_often_it_is_used(tmp_path, template):
    (tmp_path / "own.yaml").write_text(chain(template, 25))
    assert len(Language([tmp_path / "own.yaml"]).pattern) < len(ENGLISH.pattern) + 10_000


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("commands: {dance: [go]}", "dance"),
        ("commands: {stop: ['(halt']}", "halt"),
        ("commands: {stop: ['<absent>']}", "absent"),
        ("commands: {stop: ['{1}']}", "1"),
        ("commands: {note: ['{text:absent}']}", "absent"),
        ("rules: {timer: <timer>}", "timer"),
        ("comands: {}", "comands"),
        ("commands: [", "own.yaml"),
        pytest.param(
            f"commands: {{stop: ['{'(' * 2000}a{')' * 2000}']}}", "over 30", id="brackets"
        ),
        pytest.param(chain("<{next}>", 2000), "rules nested", id="rules"),
        pytest.param(f"commands: {{stop: [{'ha ' * 40_000}]}}", "characters", id="long"),
        pytest.param("- " * 95_000, "nested over 50", id="deep"),
        pytest.param(f"commands: {{stop: [&a {'ha ' * 999}{', *a' * 999}]}}", "aliases", id="wide"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, content, named):
    (tmp_path / "own.yaml").write_text(content)
    with pytest.raises(BadSentences, match=named):
        Language([tmp_path / "own.yaml"])

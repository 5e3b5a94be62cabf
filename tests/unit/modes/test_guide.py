import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.modes.guide import parse


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("Tea\n1. Boil.\n2) Pour\n   slowly.", ["Boil.", "Pour slowly."]),
        ("1. Heat to gas mark 2. Wait. 2. Bake.", ["Heat to gas mark 2. Wait.", "Bake."]),
        ("1. Heat to mark 2. Wait.\n2. Add 1.5 cups.", ["Heat to mark 2. Wait.", "Add 1.5 cups."]),
        ("**Step 1:** Boil.\r\n**Step 2:** Pour.", ["Boil.", "Pour."]),
        ("# Tea\n- milk\n## Method\n1. Boil.\n1. Pour.\n## Notes\nHot.", ["Boil.", "Pour."]),
        ("# Tea\n\n- Boil.\n- Pour.", ["Boil.", "Pour."]),
        ("", []),
    ],
)
def test_steps_as_people_and_models_write_them(text, steps):
    assert parse(text).steps == steps


@given(st.lists(st.lists(st.sampled_from(["mix", "2.", "1.5", "step 3:"])), min_size=2))
def test_numbered_lines_come_back_whole(words):
    steps = [" ".join(["Do", *each, "it."]) for each in words]
    assert parse("\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1))).steps == steps

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.audio import verbalize
from earsight.audio.verbalize import verbalized

LINES = [
    [cell.strip() for cell in line.split("|")]
    for line in Path(__file__).with_name("label_lines.txt").read_text().splitlines()
    if not line.startswith("#")
]
TABLES = yaml.safe_load(Path(verbalize.__file__).with_suffix(".yaml").read_text())
GLYPHS = {"½": "12", "⅓": "13", "⅔": "23", "¼": "14", "¾": "34", "⅛": "18"}


@pytest.mark.parametrize(("language", "printed", "said"), LINES)
def test_a_label_is_said_as_a_pharmacist_would(language, printed, said):
    assert verbalized(printed, language) == (said or printed)


def digits(text, language):
    """In order, with those that a fraction or "one" stands for."""
    words, fractions = TABLES[language], [*GLYPHS.values()]
    meanings = {
        **GLYPHS,
        **dict.fromkeys(words["one"].values(), "1"),
        **dict.fromkeys(words["half"].values(), "12"),
        **dict(zip(words["fractions"], fractions[1:], strict=True)),
        **dict(zip(words["mixed"], fractions, strict=True)),
        **{name: str(day) for day, name in words["days"].items() if day != "other"},
        **{month: str(n) for n, month in enumerate(words["months"].split(), 1)},
    }
    named = "|".join(sorted(filter(lambda w: w[0].isalpha(), meanings), key=len, reverse=True))
    found = re.findall(rf"\b(?:{named})\b|[\d{''.join(GLYPHS)}]", text)
    return "".join(meanings.get(each, each) for each in found)


def lines_of(*more):
    numbers = st.sampled_from(["0", "1", "2", "4", "05", "12", "000", "1/2", "3/4", *GLYPHS])
    numbers |= st.integers(0, 1899).map(str)
    nouns = [" tablets", " Tablette", " tableta", " gélule", " mg", "ml", "°C", "%", "x", " h"]
    between = st.sampled_from([*" .,/-\u2013<)", " - ", " mg/", "mg-", ". ", "Lot ", *nouns, *more])
    return st.lists(st.tuples(numbers, between).map("".join), max_size=5).map("".join)


@settings(max_examples=600)
@given(lines_of(), st.sampled_from(sorted(TABLES)))
def test_no_digit_of_an_amount_is_lost_added_or_moved(printed, language):
    said = verbalized(printed, language)
    if not any(month in said for month in TABLES[language]["months"].split()):
        assert digits(said, language) == digits(printed, language)
    assert not re.search(r"\d[-\u2013/,.]\d", said)  # which a voice would drop, or guess at


@settings(max_examples=400)
@given(
    lines_of(":", ":30", ":00", " €", " $", "/2027", ".03.2027"), st.sampled_from(sorted(TABLES))
)
def test_dates_times_and_prices_lose_only_the_zeros_that_pad_them(printed, language):
    before, after = digits(printed, language), digits(verbalized(printed, language), language)
    assert sorted(after.replace("0", "")) == sorted(before.replace("0", ""))
    assert after.count("0") <= before.count("0")


@given(
    st.text("0123456789٣²½\u2044.,:/-\u2013\u2212 $€mg°C"), st.sampled_from([None, "de-AT", "xx"])
)
def test_any_text_can_be_said(text, language):
    assert bool(verbalized(text, language).strip()) == bool(text.strip())


def test_a_number_too_long_to_compare_is_said_as_written():
    assert verbalized("1" + ",000" * 2000 + "-2 mg", None).endswith("0 0 0 dash 2 milligrams")

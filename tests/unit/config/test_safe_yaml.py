import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from earsight.config import safe_yaml

TREES = st.recursive(
    st.sampled_from(["no", "1.10", "", "a: b"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=20,
)


@given(TREES)
def test_ordinary_aliases_load(tree):
    assert safe_yaml.load(yaml.safe_dump([tree, tree, tree])) == [tree] * 3


@given(st.integers(1, 70), st.integers(0, 9), st.integers(0, 2000))
def test_what_loads_is_small_and_shallow_when_written_out(levels, width, letters):
    text = f"- &a0 x{'x' * letters}\n"
    text += "".join(f"- &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(levels))
    try:
        loaded = safe_yaml.load(text)
    except (safe_yaml.TooManyAliases, yaml.YAMLError):
        assert width
    else:
        assert len(repr(loaded)) < 40 * max(len(text), 1000)
        assert "[" * (safe_yaml.MAX_DEPTH + 1) not in repr(loaded)


@pytest.mark.parametrize("text", ["&a [*a]", "*absent", "- " * 99_999], ids=lambda text: text[:7])
def test_a_cycle_an_unknown_alias_and_deep_nesting_are_errors(text):
    with pytest.raises(yaml.YAMLError):
        safe_yaml.load(text)

import json
import re
from contextlib import suppress

import pytest
from google.genai import types
from hypothesis import given
from hypothesis import strategies as st

from earsight.toolkit.schema import ArgumentSchema
from earsight.types import ToolError

INTEGERS = {"type": "array", "items": {"type": "integer"}}
STRINGS = {"type": "array", "items": {"type": "string"}}


def argument(schema, **root):
    return ArgumentSchema.of({"properties": {"x": schema}, "required": ["x"], **root})


def assert_live_accepts(declared):
    assert set(declared) <= {"type", "description", "enum", "items", "properties", "required"}
    assert types.Schema.model_validate(declared).type in list(types.Type)
    assert "enum" not in declared or declared["type"] == "STRING"
    if declared["type"] == "ARRAY":
        assert_live_accepts(declared["items"])
    if declared["type"] == "OBJECT":
        assert set(declared.get("required", ())) <= set(declared["properties"])
        for name, each in declared["properties"].items():
            assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name)
            assert_live_accepts(each)


@pytest.mark.parametrize(
    ("schema", "given", "meant"),
    [
        ({"type": "number"}, " 2.5 ", 2.5),
        ({"type": "integer"}, 3.0, 3),
        ({"type": "string"}, 12.0, "12"),
        ({"type": "string"}, "007", "007"),
        ({"type": "boolean"}, "False", False),
        (STRINGS, "a, b", ["a", "b"]),
        (STRINGS, "a, b\r\nc\n", ["a, b", "c"]),
        (STRINGS, "1.50", ["1.50"]),
        (INTEGERS, "[1, 2]", [1, 2]),
        (INTEGERS, 1, [1]),
        ({"type": "array"}, ["1", "a"], [1, "a"]),
        ({"type": "object"}, '{"a": [1]}', {"a": [1]}),
        ({"enum": ["On", "Off"]}, "on", "On"),
        ({"type": "integer", "enum": [1, 2]}, "2", 2),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "b", "b"),
        ({"type": ["string", "null"]}, None, None),
        ({"anyOf": [{"type": "integer"}, STRINGS]}, ["a"], ["a"]),
        ({"allOf": [{"properties": {"a": INTEGERS}}, {"properties": {"b": {}}}]},
         {"a": 1, "b": "c"}, {"a": [1], "b": "c"}),
    ],
)  # fmt: skip
def test_what_is_plainly_meant_is_accepted(schema, given, meant):
    shape = argument(schema)
    assert_live_accepts(shape.declared())
    assert json.dumps(shape.coerce({"x": given})) == json.dumps({"x": meant})


@pytest.mark.parametrize(
    ("kind", "given"),
    [("integer", 2.5), ("number", "NaN"), ("number", "1e999"), ("number", "5 min"),
     ("boolean", "maybe"), ("string", ["a"]), ("object", "[]")],
)  # fmt: skip
def test_the_rest_is_refused(kind, given):
    with pytest.raises(ToolError, match=f"x must be of type {kind}"):
        argument({"type": kind}).coerce({"x": given})


def test_names_that_live_would_refuse_are_changed_and_changed_back():
    shape = ArgumentSchema.of({"properties": {"a-b": INTEGERS, "a.b": INTEGERS, "2nd": INTEGERS}})
    assert list(shape.declared()["properties"]) == ["a_b", "a_b_2", "_2nd"]
    assert shape.coerce({"a_b": 1, "a_b_2": 2, "_2nd": 3}) == {"a-b": [1], "a.b": [2], "2nd": [3]}


def test_a_recursive_type_is_declared_in_a_bounded_size_and_still_takes_any_depth():
    node = {"properties": {name: {"$ref": "#/$defs/node"} for name in "abcdef"}}
    shape = argument({"$ref": "#/$defs/node"}, **{"$defs": {"node": node}})
    assert_live_accepts(declared := shape.declared())
    assert len(json.dumps(declared)) < 1000
    tree = json.loads('{"a":' * 12 + "{}" + "}" * 12)
    assert shape.coerce({"x": tree}) == {"x": tree}


KEYWORDS = "type properties items required enum const anyOf oneOf allOf $ref description"
VALUES = "object array string integer number boolean null x a-b # #/properties/x"
WORDS = st.sampled_from(f"{KEYWORDS} {VALUES}".split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.dictionaries(WORDS, JSON, max_size=5), JSON)
def test_any_schema_becomes_one_that_live_accepts(schema, value):
    shape = argument(schema)
    assert_live_accepts(shape.declared())
    with suppress(ToolError):
        shape.coerce({"x": value})

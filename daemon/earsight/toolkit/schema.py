"""The shape of a tool's arguments: from any JSON Schema, to the subset that Live accepts, and back.

What Live cannot describe (a free-form object, a recursive type) is declared as JSON in a string.
`ArgumentSchema.coerce` turns what the model then sends into what the original schema meant.
"""

import json
import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from earsight.types import ToolError

MAX_DEPTH = 20
MAX_SHAPES = 2000
"""In one schema. A few `$ref`s that each name the next twice would otherwise unfold for ever."""
MAX_DESCRIPTION = 500

_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str, "integer": int, "number": (int, float), "boolean": bool,
    "array": list, "object": dict,
}  # fmt: skip


@dataclass(frozen=True)
class Property:
    key: str
    """Its name in the original schema, which may be one that Live would refuse."""
    shape: "ArgumentSchema"
    required: bool


@dataclass(frozen=True)
class ArgumentSchema:
    type: str = "any"
    description: str = ""
    choices: tuple[Any, ...] = ()
    nullable: bool = False
    items: "ArgumentSchema | None" = None
    properties: Mapping[str, Property] = field(default_factory=dict)
    open: bool = False
    """An object that takes keys besides its properties."""
    alternatives: tuple["ArgumentSchema", ...] = ()
    """The other members of a union, of which only the first is declared."""

    @staticmethod
    def of(schema: Mapping[str, Any]) -> "ArgumentSchema":
        return replace(_Reader(schema).read(schema, ()), type="object", description="")

    def declared(self) -> dict[str, Any]:
        declared: dict[str, Any] = {"type": self.type.upper()}
        hint = ""
        if self.items:
            declared["items"] = self.items.declared()
        elif self.properties:
            declared["properties"] = {n: p.shape.declared() for n, p in self.properties.items()}
            if required := [name for name, each in self.properties.items() if each.required]:
                declared["required"] = required
        elif self.type in ("object", "any"):
            declared["type"] = "STRING"
            hint = "A JSON object." if self.type == "object" else "Text or JSON."
        elif self.choices:
            declared = {"type": "STRING", "enum": [_as_text(choice) for choice in self.choices]}
        if description := f"{self.description} {hint}".strip():
            declared["description"] = description
        return declared

    def coerce(self, value: Any, where: str = "") -> Any:
        """Accept what plainly means the right thing, or raise `ToolError`."""
        options = (self, *self.alternatives)
        if value is None and (self.nullable or self.type == "any"):
            return None
        failures = []
        for option in sorted(options, key=lambda option: not option._is_type_of(value)):
            try:
                return option._convert(value, where)
            except ToolError as error:
                failures.append(error)
        raise failures[0]

    def _is_type_of(self, value: Any) -> bool:
        if isinstance(value, bool) and self.type in ("integer", "number"):
            return False
        return isinstance(value, _TYPES.get(self.type, object))

    def _convert(self, value: Any, where: str) -> Any:
        if self.type == "any" or not self._is_type_of(value):
            value = _reinterpret(value, self.type)
        if not self._is_type_of(value):
            raise _wrong(where, f"must be of type {self.type}")
        if self.items:
            return [self.items.coerce(item, f"{where}[{i}]") for i, item in enumerate(value)]
        if self.properties:
            return self._convert_object(value, f"{where}." if where else "")
        return self._choose(value, where) if self.choices else value

    def _choose(self, value: Any, where: str) -> Any:
        if value in self.choices:
            return value
        for choice in self.choices:
            if _as_text(choice).casefold() == _as_text(value).strip().casefold():
                return choice
        raise _wrong(where, f"must be one of {', '.join(map(_as_text, self.choices))}")

    def _convert_object(self, given: dict[str, Any], prefix: str) -> dict[str, Any]:
        rest = dict(given)
        converted = {}
        for name, each in self.properties.items():
            value = rest.pop(name if name in rest else each.key, None)
            if value is not None or (each.required and each.shape.nullable):
                converted[each.key] = each.shape.coerce(value, prefix + name)
            elif each.required:
                raise _wrong(prefix + name, "is missing")
        if rest and not self.open:
            known = ", ".join(self.properties)
            raise _wrong(prefix + next(iter(rest))[:64], f"is unknown (there are: {known})")
        return rest | converted


def legal_name(name: str, taken: Collection[str]) -> str:
    """A name that Live accepts for a tool or an argument, and that is not yet taken."""
    stem = re.sub(r"[^A-Za-z0-9_]|^(?=\d)|^$", "_", name)[:60]
    candidates = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _wrong(where: str, complaint: str) -> ToolError:
    subject = f"The argument {where}" if where else "The arguments"
    return ToolError(f"{subject} {complaint}.", retry=True)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _reinterpret(value: Any, wanted: str) -> Any:
    if isinstance(value, str):
        text = value.strip().lower() if wanted == "boolean" else value
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text, parse_float=_finite, parse_constant=_finite)
            if wanted != "array" or isinstance(parsed, list):
                value = parsed
    if isinstance(value, float) and value.is_integer() and wanted in ("integer", "string"):
        value = int(value)
    if wanted == "string" and isinstance(value, int | float):
        return json.dumps(value)
    if wanted == "array" and isinstance(value, str):
        parts = value.splitlines() if "\n" in value.strip() else value.split(",")
        return [part.strip() for part in parts if part.strip()]
    return [value] if wanted == "array" and not isinstance(value, list | None) else value


def _get(schema: Mapping[str, Any], key: str, kind: type[Any]) -> Any:
    """Schemas come from other people's servers, so a keyword of the wrong type counts as absent."""
    value = schema.get(key)
    return value if isinstance(value, kind) else kind()


def _merge(base: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    both = {
        "properties": _get(base, "properties", dict) | _get(more, "properties", dict),
        "required": _get(base, "required", list) + _get(more, "required", list),
    }
    return base | more | {key: value for key, value in both.items() if value}


_Trail = tuple[str, ...]
"""The way to a part of a schema: each `$ref` that was followed, and "" for each step inwards."""


class _Reader:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._steps_left = MAX_SHAPES

    def read(self, schema: Any, trail: _Trail) -> ArgumentSchema:
        schema, trail = self._flatten(schema, trail)
        description = " ".join(_get(schema, "description", str).split())[:MAX_DESCRIPTION]
        members = [{"type": each} for each in _get(schema, "type", list)]
        if not members and "properties" not in schema:
            members = _get(schema, "anyOf", list) or _get(schema, "oneOf", list)
        if not members:
            return replace(self._read_plain(schema, trail), description=description)
        shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
        shapes = [self.read({"allOf": [shared, each]}, trail) for each in members]
        first, *others = [shape for shape in shapes if shape.type != "null"] or [ArgumentSchema()]
        if first.choices and all(other.choices and other.type == first.type for other in others):
            choices = (choice for shape in (first, *others) for choice in shape.choices)
            first, others = replace(first, choices=tuple(choices)), []
        nullable = any(shape.type == "null" for shape in shapes)
        return replace(first, nullable=nullable, alternatives=(*first.alternatives, *others))

    def _flatten(self, schema: Any, trail: _Trail) -> tuple[dict[str, Any], _Trail]:
        """Merge its `$ref` and `allOf` in. A type that holds itself is unfolded only once."""
        self._steps_left -= 1
        if not isinstance(schema, dict) or len(trail) > MAX_DEPTH or self._steps_left < 0:
            return {}, trail
        reference = _get(schema, "$ref", str)
        parts = [self._follow(reference)] if reference and reference not in trail else []
        trail = inner = (*trail, reference)
        merged: dict[str, Any] = {}
        for part in parts + _get(schema, "allOf", list):
            flat, followed = self._flatten(part, inner)
            merged = _merge(merged, flat)
            trail += tuple(filter(None, followed[len(inner) :]))
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        return _merge(merged, own), trail

    def _follow(self, reference: str) -> Any:
        """Only within this schema: a reference to an address is never fetched."""
        document, *steps = reference.split("/")
        target: Any = self._root if document == "#" else {}
        for step in steps:
            target = _get(target, step.replace("~1", "/").replace("~0", "~"), dict)
        return target

    def _read_plain(self, schema: dict[str, Any], trail: _Trail) -> ArgumentSchema:
        listed = [schema["const"]] if "const" in schema else _get(schema, "enum", list)
        choices = tuple(each for each in listed if isinstance(each, str | int | float))
        kind = _get(schema, "type", str).lower()
        if kind == "array" or (not kind and "items" in schema):
            return ArgumentSchema("array", items=self.read(schema.get("items"), trail))
        if kind == "object" or (not kind and "properties" in schema):
            properties: dict[str, Property] = {}
            for key, each in _get(schema, "properties", dict).items():
                required = key in _get(schema, "required", list)
                shape = self.read(each, trail)
                properties[legal_name(key, properties)] = Property(key, shape, required)
            takes_more = schema.get("additionalProperties", False) is not False
            return ArgumentSchema("object", properties=properties, open=takes_more)
        if not kind and choices:
            kind = "string" if isinstance(choices[0], str) else "number"
        return ArgumentSchema(kind if kind in (*_TYPES, "null") else "any", choices=choices)

"""Reading one `SKILL.md`, however untidy. Many published ones break their own format."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import yaml

MAX_DESCRIPTION = 1024

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)
_NAMESPACES = ("openclaw", "clawdbot", "clawdis")
_MEANT_TO_REQUIRE = re.compile(rf"({'|'.join(_NAMESPACES)}).{{0,300}}requires")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""It makes only strings, lists and mappings, so a name such as `no` or `1.10` stays as it is."""


@dataclass(frozen=True)
class Needs:
    systems: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    any_program: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    openclaw_settings: tuple[str, ...] = ()


@dataclass(frozen=True)
class SkillFile:
    name: str
    description: str
    body: str
    needs: Needs
    variables: tuple[str, ...]
    """All that it declares, needed or not."""
    for_model: bool


def parse(text: str, folder_name: str) -> SkillFile:
    """Raises `ValueError` if it is not a skill at all, or what it needs cannot be read."""
    front = _FRONT_MATTER.match(text)
    fields = _fields(front[1].expandtabs(2)) if front else {}
    body = text[front.end() if front else 0 :].strip()
    name = slug(_text(fields.get("name"))) or slug(folder_name)
    description = _text(fields.get("description")) or _first_words(body)
    if not name or not description or "\0" in text:
        raise ValueError("a name and a description in UTF-8")
    metadata = _mapping(fields.get("metadata"))
    own = next((_mapping(metadata[key]) for key in _NAMESPACES if key in metadata), {})
    if not own and _MEANT_TO_REQUIRE.search(repr(fields.get("metadata"))):
        raise ValueError("metadata in valid YAML or JSON, with straight quotes")
    requires = _mapping(own.get("requires"))
    enforced = {} if _is_true(own.get("always")) else requires
    needs = Needs(
        _words(own.get("os")),
        *(_words(enforced.get(key)) for key in ("bins", "anyBins", "env", "config")),
    )
    declared = dict.fromkeys(_words(requires.get("env")) + _words(own.get("primaryEnv")))
    variables = tuple(each for each in declared if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", each))
    for_model = not _is_true(fields.get("disable-model-invocation"))
    return SkillFile(name, description[:MAX_DESCRIPTION], body, needs, variables, for_model)


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:64].strip("-")


def _fields(front: str) -> dict[str, Any]:
    """If the whole is not YAML, usually for a colon in the description, each key stands alone."""
    return _mapping(front) or {
        key: _mapping(f"{key}:{value}").get(key, value.strip().strip("\"'"))
        for key, value in _ENTRY.findall(front)
    }


def _mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        if sum(map(value.count, ("[", "{", "- ", "? "))) > 500:  # nesting overflows libyaml's stack
            return {}
        try:
            value = yaml.load(textwrap.dedent(value), _LOADER)
        except (yaml.YAMLError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    if isinstance(value, list):  # as when a description is written in square brackets
        value = ", ".join(each for each in value if isinstance(each, str))
    words = value.split() if isinstance(value, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))


def _is_true(value: Any) -> bool:
    return _text(value).lower() in ("true", "yes", "on", "1")


def _words(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else _text(value).replace(",", " ").split()
    named = (each.get("name") if isinstance(each, dict) else each for each in listed)
    return tuple(each for each in map(_text, named) if each not in ("", "null"))


def _first_words(body: str) -> str:
    lines = [line for line in body.splitlines() if re.search(r"\w", line)]
    prose = [line for line in lines if not line.startswith("#")]
    return _text(next(iter(prose or lines), "").lstrip("#> "))

"""Reading one `SKILL.md`, however untidy. Many published ones break their own format."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import yaml

from earsight.config import safe_yaml

MAX_DESCRIPTION = 1024

_KEYS = ("name", "description", "metadata", "disable-model-invocation")
_BLOCK = r"---[ \t]*\n(?P<fields>(?s:.*?))^---[ \t]*$"
_FRONT_MATTER = re.compile(rf"\s*{_BLOCK}", re.MULTILINE)
_BELOW_A_TITLE = re.compile(rf"(?P<title>(?:(?!---|```|~~~).*\n){{1,20}}){_BLOCK}", re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)
_NAMESPACES = ("openclaw", "moltbot", "clawdbot", "clawdis")
"""The names that OpenClaw has had, newest first."""
_MEANT_TO_REQUIRE = re.compile(rf"({'|'.join(_NAMESPACES)}).{{0,300}}requires")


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
    fields, body = _split(text)
    name = slug(_text(fields.get("name"))) or slug(folder_name)
    description = _text(fields.get("description")) or _first_words(body)
    if not name or not description or "\0" in text:
        raise ValueError("a name and a description in UTF-8")
    own = _declarations(_mapping(fields.get("metadata")))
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


def _split(text: str) -> tuple[dict[str, Any], str]:
    """The front matter's fields, and the body."""
    if front := _FRONT_MATTER.match(text):
        return _fields(front["fields"].expandtabs(2)), text[front.end() :].strip()
    if front := _BELOW_A_TITLE.match(text):
        fields = _fields(front["fields"].expandtabs(2))
        if fields.keys() & _KEYS:  # or else it is prose between two horizontal rules
            return fields, (front["title"] + text[front.end() :]).strip()
    return {}, text.strip()


def _declarations(metadata: dict[str, Any]) -> dict[str, Any]:
    """Forks of OpenClaw keep its keys under their own names, and some authors under none."""
    known = [_mapping(metadata.get(name)) for name in _NAMESPACES]
    others = [
        each
        for each in (*metadata.values(), metadata)
        if isinstance(each, dict) and isinstance(each.get("requires"), dict)
    ]
    return {key: value for each in reversed(known + others) for key, value in each.items()}


def _fields(front: str) -> dict[str, Any]:
    """If the whole is not YAML, usually for a colon in the description, each key stands alone."""
    return _mapping(front) or {
        key: _mapping(f"{key}:{value}").get(key, value.strip().strip("\"'"))
        for key, value in dict(_ENTRY.findall(front)).items()
        if key in _KEYS
    }


def _mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        try:
            value = safe_yaml.load(textwrap.dedent(value))
        except yaml.YAMLError:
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

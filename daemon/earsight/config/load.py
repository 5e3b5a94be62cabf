"""Reads the settings: the file, then the environment, then `--set`, each overriding the last."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from earsight.config.settings import Settings
from earsight.problems import StartupError

LARGEST_FILE = 2**20
_PREFIX = "EARSIGHT_"
_PLAINLY = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "tuple_type": "should be a list, in square brackets",
    "string_type": "should be text, in quotes",
}

_Override = tuple[str, str, str]
"""Where it was given, its dotted key, and its value."""


def load_settings(file: Path, assignments: Sequence[str], *, required: bool) -> Settings:
    table = read_table(file, required=required)
    origins = {}
    for origin, key, value in [*_from_environment(), *map(_split, assignments)]:
        _assign(table, key.split("."), _parse(value))
        origins[key] = origin
    try:
        return checked(table)
    except StartupError as error:
        blamed = (origin for key, origin in origins.items() if str(error).startswith(key))
        raise StartupError(f"{next(blamed, file)}: {error}") from None


def checked(table: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        raise StartupError(_explain(error.errors()[0])) from None


def read_table(file: Path, *, required: bool = True) -> dict[str, Any]:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(LARGEST_FILE + 1)
        if len(text) > LARGEST_FILE:
            raise StartupError(f"{file}: over the limit of 1 MiB")
        return tomllib.loads(text)
    except OSError as error:
        # A link to nowhere is not an absent file: its policies and quiet hours are still wanted.
        if isinstance(error, FileNotFoundError) and not required and not file.is_symlink():
            return {}
        raise StartupError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{file}: not valid TOML: {error}") from None


def _from_environment() -> Iterator[_Override]:
    """`EARSIGHT_LISTEN__MODE` is `listen.mode`. `EARSIGHT_LISTEN_MODE` is let in, to be refused."""
    for name, value in os.environ.items():
        key = name.removeprefix(_PREFIX).lower().replace("__", ".")
        is_a_setting = "." in key or {key, key.partition("_")[0]} & Settings.model_fields.keys()
        if name.startswith(_PREFIX) and is_a_setting:
            yield name, key, value


def _split(assignment: str) -> _Override:
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise StartupError(f"--set {assignment}: expected KEY=VALUE, as in listen.mode=push")
    return "--set", key.strip(), value


def _parse(value: str) -> Any:
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value


def _assign(table: dict[str, Any], path: list[str], value: Any) -> None:
    for depth, name in enumerate(path[:-1], start=1):
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            raise StartupError(f"{'.'.join(path)}: {'.'.join(path[:depth])} is not a table")
    table[path[-1]] = value


def _explain(error: ErrorDetails) -> str:
    path, given, kind = [str(name) for name in error["loc"]], error["input"], error["type"]
    if kind == "extra_forbidden":
        if isinstance(given, dict) and given:
            path.append(next(iter(given)))
        return f"{'.'.join(path)}: no such setting{_hint(path)}"
    reason = _PLAINLY.get(kind) or error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    # Only a choice or a number out of range is quoted: any other value may be a secret.
    is_harmless = kind.startswith(("literal", "greater_than", "less_than"))
    return f"{'.'.join(path)}: {reason}" + (f", not {given!r}" if is_harmless else "")


def _hint(path: list[str]) -> str:
    """A setting that is spelt much like it, or else one of that name in another table."""
    if path[-1].lower().endswith("api_key"):
        return "; the key goes in the variable GEMINI_API_KEY"
    keys = [
        ".".join((*table, name)).replace("NAME", path[-2] if len(path) > 2 else "NAME")
        for table, section in Settings.all_tables()
        for name in section.model_fields
    ]
    alike = difflib.get_close_matches(".".join(path).lower(), keys, cutoff=0.8)
    alike += [key for key in keys if key.rpartition(".")[2] == path[-1]]
    return f"; did you mean {alike[0]}?" if alike else ""

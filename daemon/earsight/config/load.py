"""Reads the settings: the file, then the environment, then `--set`, each overriding the last."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from earsight.config.settings import Settings
from earsight.problems import StartupError

LARGEST_FILE = 2**20
_PREFIX = "EARSIGHT_"


def load_settings(file: Path, assignments: Sequence[str], *, required: bool) -> Settings:
    table = read_table(file) if required or file.exists() else {}
    for key, value in [*_from_environment(), *map(_split, assignments)]:
        _assign(table, key.split("."), _parse(value))
    return checked(table)


def checked(table: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        raise StartupError(_explain(error.errors()[0])) from None


def read_table(file: Path) -> dict[str, Any]:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(LARGEST_FILE + 1)
        if len(text) > LARGEST_FILE:
            raise StartupError(f"{file}: over the limit of 1 MiB")
        return tomllib.loads(text)
    except OSError as error:
        raise StartupError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{file}: not valid TOML: {error}") from None


def _from_environment() -> Iterator[tuple[str, str]]:
    """`EARSIGHT_LISTEN__MODE` is `listen.mode`."""
    for name, value in os.environ.items():
        key = name.removeprefix(_PREFIX).lower().replace("__", ".")
        if name.startswith(_PREFIX) and ("." in key or key in Settings.model_fields):
            yield key, value


def _split(assignment: str) -> tuple[str, str]:
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise StartupError(f"--set {assignment}: expected KEY=VALUE, as in listen.mode=push")
    return key.strip(), value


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
    path = [str(name) for name in error["loc"]]
    key = ".".join(path)
    if error["type"] != "extra_forbidden":
        reason = "should be a table" if error["type"] == "model_type" else error["msg"]
        # The value is quoted only where it is one of a few words or a number: others may be secret.
        plain = error["type"] == "literal_error" or isinstance(error["input"], int | float)
        return f"{key}: {reason}" + (f", not {error['input']!r}" if plain else "")
    given = error["input"]
    whole = f"{key}.{next(iter(given))}" if isinstance(given, dict) and given else key
    close = difflib.get_close_matches(path[-1], _keys_under(path[:-1]), n=1)
    hint = f"; did you mean {'.'.join([*path[:-1], *close])}?" if close else ""
    return f"{whole}: no such setting{hint}"


def _keys_under(path: list[str]) -> list[str]:
    section: Any = Settings
    for name in path:
        is_table = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[name].annotation if is_table else get_args(section)[-1]
    return list(getattr(section, "model_fields", ()))

"""Reads the settings: the file, then the environment, then `--set`, each overriding the last."""

import difflib
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.problems import StartupError

LARGEST_FILE = 2**20
_PREFIX = "EARSIGHT_"
_PLAINLY = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "tuple_type": "should be a list, in square brackets",
    "string_type": "should be text, in quotes",
    "string_pattern_mismatch": "is not written as it should be; see docs/reference/settings.md",
    "float_parsing": "should be a number, such as 1.50",
    "int_parsing": "should be a whole number",
}

_Override = tuple[str, str, str]
"""Where it was given, its dotted key, and its value."""

_HIDDEN = "**********"  # as pydantic shows a secret

ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?P<export>export +)?(?P<name>\w+) *=(?P<value>.*?)"""
    r"""(?:[ \t](?P<comment>#[^"'\n]*))?$"""
)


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


def without_secrets(settings: Settings) -> dict[str, Any]:
    table = settings.model_dump(mode="json")
    for part, device in table["devices"].items():
        # A camera's URL or a command's arguments may hold a password anywhere.
        if isinstance(device, str) and ("://" in device or device.startswith("command:")):
            table["devices"][part] = f"{device.partition(':')[0]}:{_HIDDEN}"
    return table


def saved_variables(paths: Paths) -> dict[str, str]:
    try:
        return variables_in(saved_text(paths))
    except ValueError as error:
        raise StartupError(f"{paths.environment}: {error}") from None


def variables_in(text: str) -> dict[str, str]:
    """Of two lines for one name the later counts, as it does for systemd."""
    return {
        line["name"]: " ".join(shlex.split(line["value"])) for line in ASSIGNMENT.finditer(text)
    }


def saved_text(paths: Paths) -> str:
    try:
        return paths.environment.read_text("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise StartupError(f"{paths.environment}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{paths.environment}: not UTF-8 text; save it as UTF-8") from None


def use_saved_variables(paths: Paths) -> None:
    """A variable that is set already keeps its value."""
    for name, value in saved_variables(paths).items():
        os.environ[name] = os.environ.get(name) or value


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

"""Changes settings in the user's file, and leaves its comments and layout as they are."""

import os
import re
import tempfile
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from earsight.config.load import checked, read_table
from earsight.problems import StartupError


def save_settings(file: Path, changes: Mapping[str, Any]) -> None:
    """Set each dotted key, or remove it for None. It blocks.

    On `StartupError`, which is also raised for a result that would not load, nothing has changed.
    """
    file = file.resolve()  # a link into somebody's dotfiles stays a link
    try:
        old = ""
        if file.exists():
            read_table(file)  # for its refusals
            old = file.read_bytes().decode("utf-8-sig")
        document = tomlkit.parse(re.sub(r"\r\n?", "\n", old))
        for key, value in changes.items():
            _set(document, key, value)
        checked(tomllib.loads(new := document.as_string()))
        write_whole(file, new.replace("\n", "\r\n") if "\r\n" in old else new)
    except OSError as error:
        raise StartupError(f"{file}: {error.strerror}") from None


def write_whole(file: Path, text: str) -> None:
    """A power cut leaves the old content or the new. A new file is private to its user."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        with (draft := Path(folder, file.name)).open("w", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.chmod(file.stat().st_mode if file.exists() else 0o600)
        draft.replace(file)


def _set(table: Any, key: str, value: Any) -> None:
    *path, name = key.split(".")
    for step in path:
        if step not in table:
            if value is None:
                return
            table[step] = {}
        if not isinstance(table := table[step], MutableMapping):
            raise StartupError(f"{key}: {step} is not a table")
    if value is None:
        table.pop(name, None)
    else:
        table[name] = value

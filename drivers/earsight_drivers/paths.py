"""Paths as a user gives them."""

import os
from pathlib import Path

from earsight_drivers.types import BadDevice


def named_path(text: str) -> Path:
    if not text:
        raise BadDevice("file: needs a path, as in file:question.wav")
    # The shell leaves `~` alone after `file:`. An unknown `~user` is then just a missing file.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def require_file(path: Path) -> None:
    """Refuse what cannot be read, and what could block a reader for ever, such as a pipe."""
    try:
        path.stat()
        if not path.is_file():
            raise BadDevice(f"{path} is not a plain file")
        path.open("rb").close()
    except OSError as error:
        raise BadDevice(f"cannot read {path}: {error.strerror}") from None

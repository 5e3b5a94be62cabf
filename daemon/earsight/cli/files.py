"""The files that a command is given to send."""

import base64
from pathlib import Path

from earsight.problems import StartupError

_LARGEST = 32 * 2**20


def read_limited(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(_LARGEST + 1)
    except OSError as error:
        raise StartupError(f"{file}: {error.strerror}") from None
    if len(data) > _LARGEST:
        raise StartupError(f"{file}: over the limit of {_LARGEST // 2**20} MiB")
    return data


def in_base64(file: Path) -> str:
    return base64.b64encode(read_limited(file)).decode()

"""The private file that gives the service its key."""

import os
import re
import shlex
from pathlib import Path

from earsight.config.paths import Paths
from earsight.config.save import write_whole
from earsight.problems import StartupError

_CARRIED = re.compile(r"(GEMINI|GOOGLE|EARSIGHT)_\w+|SSL_CERT_FILE|(?i:(https?|all|no)_proxy)")
_ACCESS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI")


def file_of(paths: Paths) -> Path:
    return paths.config_dir / "environment"


def saved(paths: Paths) -> dict[str, str]:
    try:
        lines = file_of(paths).read_text("utf-8-sig").splitlines()
        pairs = (line.partition("=") for line in lines if re.match(r"\s*\w+=", line))
        return {name.strip(): " ".join(shlex.split(value)) for name, _, value in pairs}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise StartupError(f"cannot read {file_of(paths)}: {type(error).__name__}") from None


def wanted(paths: Paths) -> dict[str, str]:
    """What was saved before, under what this shell says now."""
    carried = {
        name: value.strip() for name, value in os.environ.items() if _CARRIED.fullmatch(name)
    }
    variables = saved(paths) | {name: value for name, value in carried.items() if value}
    if "EARSIGHT_HOME" in variables:
        variables["EARSIGHT_HOME"] = str(paths.data_dir)  # it may have been relative
    return variables


def has_access(variables: dict[str, str]) -> bool:
    return any(map(variables.get, _ACCESS))


def save(paths: Paths, variables: dict[str, str]) -> None:
    for name, value in variables.items():
        if not value.isprintable():
            raise StartupError(f"{name} holds a line break, or something else that is not text")
    if (file := file_of(paths)).exists():
        file.chmod(0o600)
    write_whole(file, "".join(f"{name}={quoted(value)}\n" for name, value in variables.items()))


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", text))

"""Saves the key, and the other variables that the service needs, in a private file."""

import os
import re

from earsight.config.environment import saved_variables
from earsight.config.paths import Paths
from earsight.config.save import write_whole
from earsight.problems import StartupError

_CARRIED = re.compile(r"(GEMINI|GOOGLE|EARSIGHT)_\w+|SSL_CERT_FILE|(?i:(https?|all|no)_proxy)")
_ACCESS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI")


def wanted(paths: Paths) -> dict[str, str]:
    """What was saved before, under what this shell says now."""
    carried = {
        name: value.strip() for name, value in os.environ.items() if _CARRIED.fullmatch(name)
    }
    variables = saved_variables(paths) | {name: value for name, value in carried.items() if value}
    if "EARSIGHT_HOME" in variables:
        variables["EARSIGHT_HOME"] = str(paths.data_dir)  # it may have been relative
    return variables


def has_access(variables: dict[str, str]) -> bool:
    return any(map(variables.get, _ACCESS))


def save(paths: Paths, variables: dict[str, str]) -> None:
    for name, value in variables.items():
        if not value.isprintable():
            raise StartupError(f"{name} holds a line break, or something else that is not text")
    if (file := paths.environment).exists():
        file.chmod(0o600)
    write_whole(file, "".join(f"{name}={quoted(value)}\n" for name, value in variables.items()))


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", text))

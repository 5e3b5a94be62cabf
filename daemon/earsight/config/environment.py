"""The file `environment`, beside the settings. It holds the key, for the service and the shell."""

import os
import re
import shlex

from earsight.config.paths import Paths
from earsight.problems import StartupError

ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?P<export>export +)?(?P<name>\w+) *=(?P<value>.*?)"""
    r"""(?:[ \t](?P<comment>#[^"'\n]*))?$"""
)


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

"""The file `environment`, beside the settings. It holds the key, for the service and the shell."""

import os
import re
import shlex

from earsight.config.paths import Paths
from earsight.problems import StartupError

_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export +)?(\w+) *=(.*?)(?:[ \t]#[^"'\n]*)?$""")


def saved_variables(paths: Paths) -> dict[str, str]:
    try:
        lines = _ASSIGNMENT.findall(paths.environment.read_text("utf-8-sig"))
        return {name: " ".join(shlex.split(value)) for name, value in lines}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise StartupError(f"{paths.environment}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{paths.environment}: not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise StartupError(f"{paths.environment}: {error}") from None


def use_saved_variables(paths: Paths) -> None:
    """A variable that is set already keeps its value."""
    for name, value in saved_variables(paths).items():
        os.environ[name] = os.environ.get(name) or value

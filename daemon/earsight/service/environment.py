"""Saves the key, and the other variables that the service needs, in a private file.

The user may write in that file too, so each line of ours is marked, and only those are removed.
"""

import os
import re

from earsight.config.environment import ASSIGNMENT, saved_text, saved_variables, variables_in
from earsight.config.paths import Paths
from earsight.config.save import write_whole
from earsight.problems import StartupError

_CARRIED = re.compile(r"(GEMINI|GOOGLE|EARSIGHT)_\w+|SSL_CERT_FILE|(?i:(https?|all|no)_proxy)")
_MARK = "# `earsight service uninstall` removes the next line.\n"
_OURS = re.compile(rf"(?m)^{re.escape(_MARK)}.*\n?")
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
    theirs = ASSIGNMENT.sub(_for_systemd, _OURS.sub("", saved_text(paths)))
    if theirs and not theirs.endswith("\n"):
        theirs += "\n"
    known = variables_in(theirs)
    ours = (
        f"{_MARK}{n}={quoted(value)}\n" for n, value in variables.items() if known.get(n) != value
    )
    if (file := paths.environment.resolve()).exists():  # a link into dotfiles stays a link
        file.chmod(0o600)
    write_whole(file, theirs + "".join(ours))


def remove_ours(paths: Paths) -> bool:
    """Whether there were lines of ours. The file goes only if it holds nothing else."""
    theirs, removed = _OURS.subn("", saved_text(paths))
    if removed and (theirs or paths.environment.is_symlink()):
        write_whole(paths.environment.resolve(), theirs)
    elif removed:
        paths.environment.unlink()
    return bool(removed)


def _for_systemd(line: re.Match[str]) -> str:
    """It would log a line with `export`, key and all, and take a comment for part of the value."""
    if not (line["export"] or line["comment"]):
        return line[0]
    comment = f"{line['comment']}\n" if line["comment"] else ""
    return f"{comment}{line['name']}={line['value'].strip()}"


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", text))

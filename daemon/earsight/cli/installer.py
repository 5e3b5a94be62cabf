"""Installs the systemd user service with its saved variables, and removes it again.

The user may write in that file too, so each line of ours is marked, and only those are removed.
"""

import getpass
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from earsight.config.load import ASSIGNMENT, saved_text, saved_variables, variables_in
from earsight.config.paths import Paths, bundled
from earsight.config.save import write_whole
from earsight.problems import StartupError

UNIT = "earsight.service"
WAIT_S = 200

_PLACES = ("PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE")
"""With these, the service finds the programs, settings, data and models that this shell does."""
_SEAT_FILES = {
    "wireplumber.conf": "wireplumber/wireplumber.conf.d/80-earsight.conf",
    "wireplumber.lua": "wireplumber/bluetooth.lua.d/80-earsight.lua",
}
_OUR_LINGER = (
    "# earsight switched lingering on, and `earsight service uninstall` switches it off.\n"
)

_CARRIED = re.compile(
    r"(GEMINI|GOOGLE|EARSIGHT)_\w+|SSL_CERT_FILE|REQUESTS_CA_BUNDLE"
    r"|(?i:(https?|wss|socks|all|no)_proxy)"
)
_MARK = "# `earsight service uninstall` removes the next line.\n"
_OURS = re.compile(rf"(?m)^{re.escape(_MARK)}.*\n?")
_ACCESS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI")


def require_systemd() -> None:
    _systemctl("show-environment")


def install(paths: Paths, variables: dict[str, str]) -> Iterator[str]:
    unit = _unit_file()
    lingers = _run("loginctl", "show-user", getpass.getuser(), "--property=Linger", check=False)
    must_linger = "Linger=yes" not in lingers
    save(paths, variables)
    yield f"Saved the key in {paths.environment}, which only you can read."
    write_whole(unit, _unit_text(paths) + _OUR_LINGER * (must_linger or _lingers_for_us()))
    yield f"Wrote {unit}."
    if must_linger:
        _linger("enable")
        yield "Switched lingering on, so that it starts at boot with nobody logged in."
    if seat_file := _seat_file():
        write_whole(target := _config(_SEAT_FILES[seat_file]), _bundled(seat_file))
        _systemctl("try-restart", "wireplumber.service")
        yield f"Wrote {target}, so that headsets work with nobody logged in."
    _systemctl("daemon-reload")
    _systemctl("enable", UNIT)
    _systemctl("restart", UNIT)
    yield "It is running. Its log: journalctl --user-unit earsight --follow"


def uninstall(paths: Paths) -> Iterator[str]:
    """Settings, stored data and the variables that the user wrote stay."""
    unit = _unit_file()
    if unit.exists():
        _systemctl("disable", "--now", UNIT)
    if _lingers_for_us():
        _linger("disable")
        yield "Switched lingering off."
    seat_files = [file for file in map(_config, _SEAT_FILES.values()) if file.exists()]
    present = [file for file in (unit, *seat_files) if file.exists()]
    for file in present:
        file.unlink()
        yield f"Removed {file}."
    if present:
        _systemctl("daemon-reload")
    else:
        yield "It was not installed."
    if seat_files:
        _systemctl("try-restart", "wireplumber.service", check=False)
    if remove_ours(paths):
        yield f"Removed what it had saved in {paths.environment}."
    if present and paths.environment.exists():
        yield f"Kept {paths.environment}, which has other lines and may hold a key."


def is_installed() -> bool:
    return _unit_file().exists()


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


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", text))


def _lingers_for_us() -> bool:
    return is_installed() and _OUR_LINGER in _unit_file().read_text("utf-8")


def _unit_text(paths: Paths) -> str:
    # With -P, a folder named earsight in the home folder is not taken for the package.
    lines = {
        "ExecStart": f"{quoted(sys.executable)} -P -m earsight run",
        "EnvironmentFile": str(paths.environment),
    }
    words = [quoted(f"{n}={os.environ[n]}") for n in _PLACES if n in os.environ]
    lines["EnvironmentFile"] += f"\nEnvironment={' '.join(words)}"
    return re.sub(
        rf"(?m)^({'|'.join(lines)})=.*$",
        lambda line: f"{line[1]}={lines[line[1]].replace('%', '%%')}",
        _bundled(UNIT),
    )


def _seat_file() -> str | None:
    """Each version of WirePlumber complains of the other's file."""
    if not shutil.which("wireplumber"):
        return None
    is_old = re.search(r"\b0\.4\.\d", _run("wireplumber", "--version", check=False))
    return "wireplumber.lua" if is_old else "wireplumber.conf"


def _linger(verb: str) -> None:
    """Over SSH, most systems let only root do this."""
    command = ("loginctl", "--no-ask-password", f"{verb}-linger", getpass.getuser())
    try:
        _run(*command)
    except StartupError:
        print("+ sudo", shlex.join(command), file=sys.stderr)
        _run("sudo", *command)


def _systemctl(*arguments: str, check: bool = True) -> None:
    if not shutil.which("systemctl"):
        raise StartupError("no systemd here; for a phone, see docs/getting-started/android.md")
    _run("systemctl", "--user", *arguments, check=check)


def _run(*argv: str, check: bool = True) -> str:
    try:
        done = subprocess.run(argv, capture_output=True, text=True, timeout=WAIT_S)
    except OSError as error:
        raise StartupError(f"{argv[0]} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise StartupError(f"`{shlex.join(argv)}` took over {WAIT_S} s") from None
    if check and done.returncode:
        raise StartupError(f"`{shlex.join(argv)}` failed: {done.stderr.strip()}")
    return done.stdout


def _unit_file() -> Path:
    return _config(f"systemd/user/{UNIT}")


def _config(name: str) -> Path:
    return platformdirs.user_config_path() / name


def _bundled(name: str) -> str:
    return (bundled("systemd") / name).read_text("utf-8")


def _for_systemd(line: re.Match[str]) -> str:
    """It would log a line with `export`, key and all, and take a comment for part of the value."""
    if not (line["export"] or line["comment"]):
        return line[0]
    comment = f"{line['comment']}\n" if line["comment"] else ""
    return f"{comment}{line['name']}={line['value'].strip()}"

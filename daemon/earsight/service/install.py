"""The unit, lingering and WirePlumber's seat setting. Each step says what it did."""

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

from earsight.config.paths import Paths, bundled
from earsight.config.save import write_whole
from earsight.problems import StartupError
from earsight.service import environment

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


def require_systemd() -> None:
    _systemctl("show-environment")


def install(paths: Paths, variables: dict[str, str]) -> Iterator[str]:
    unit = _unit_file()
    lingers = _run("loginctl", "show-user", getpass.getuser(), "--property=Linger", check=False)
    must_linger = "Linger=yes" not in lingers
    environment.save(paths, variables)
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
    if environment.remove_ours(paths):
        yield f"Removed what it had saved in {paths.environment}."
    if present and paths.environment.exists():
        yield f"Kept {paths.environment}, which has other lines and may hold a key."


def is_installed() -> bool:
    return _unit_file().exists()


def _lingers_for_us() -> bool:
    return is_installed() and _OUR_LINGER in _unit_file().read_text("utf-8")


def _unit_text(paths: Paths) -> str:
    # With -P, a folder named earsight in the home folder is not taken for the package.
    lines = {
        "ExecStart": f"{environment.quoted(sys.executable)} -P -m earsight run",
        "EnvironmentFile": str(paths.environment),
    }
    words = [environment.quoted(f"{n}={os.environ[n]}") for n in _PLACES if n in os.environ]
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
        raise StartupError("there is no systemd here; for a phone, see docs/phone.md")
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

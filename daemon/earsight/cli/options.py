"""The options that several commands share, and the files that they name."""

import base64
import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from earsight.config.paths import Paths
from earsight.problems import StartupError

_MINUTES = {"": 1, "m": 1, "h": 60, "d": 1440}
_ALL = "36500d"
_DEVICES = {
    "glasses": "headset, brilliant or omi, each with an optional :ADDRESS, or phone",
    "mic": "none, host[:NAME], phone, file:PATH or command:ARGV",
    "speaker": "none, host[:NAME], phone, file:PATH or command:ARGV",
    "camera": "none, host[:NAME], phone, file:PATH, command:ARGV, or an http:// or rtsp:// address",
}

_LARGEST = 32 * 2**20


if TYPE_CHECKING:
    from earsight.config.settings import Settings


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the API's own JSON")


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="the settings file")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one setting; VALUE is TOML, or else a plain string",
    )


def add_devices(parser: ArgumentParser) -> None:
    for part, summary in _DEVICES.items():
        parser.add_argument(f"--{part}", metavar="DEVICE", help=summary)


def minutes(span: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([mhd]?)", _ALL if span == "all" else span)
    if not found or not float(found[1]):
        raise ArgumentTypeError(f"{span!r} is not a span like 10m, 2h, 7d or all")
    return float(found[1]) * _MINUTES[found[2]]


def settings_from(args: Namespace, paths: Paths) -> "Settings":
    """The settings for a command. It takes on the saved variables too, and so the key."""
    from earsight.config.load import load_settings, use_saved_variables
    from earsight.config.proxy import normalize_environment

    use_saved_variables(paths)
    normalize_environment()
    devices = [
        f"devices.{part}={json.dumps(device, ensure_ascii=False)}"
        for part in _DEVICES
        if (device := getattr(args, part, None)) is not None
    ]
    file = args.config or paths.config
    return load_settings(file, [*args.set, *devices], required=args.config is not None)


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

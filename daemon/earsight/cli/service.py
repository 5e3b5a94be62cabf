"""`earsight service`"""

import getpass
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from earsight.cli import options
from earsight.config.paths import Paths, running_address
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall"))
    options.add_json(parser)


def main(args: Namespace) -> None:
    from earsight.cli.installer import uninstall

    if os.environ.get("SUDO_USER"):
        raise StartupError("run this without sudo: the service is your own, as the sound server is")
    paths = Paths.from_environment()
    steps = _install(paths) if args.action == "install" else uninstall(paths)
    try:
        if args.json:
            print(json.dumps({"steps": list(steps)}))
        for step in steps:
            print(step, flush=True)
    except OSError as error:
        raise StartupError(f"{error.filename}: {error.strerror}") from None


def _install(paths: Paths) -> Iterator[str]:
    from earsight.cli import installer
    from earsight.config.load import load_settings

    installer.require_systemd()
    settings = load_settings(paths.config, [], required=False)
    if running_address(paths) and not installer.is_installed():
        raise StartupError("earsight is running already; stop it first")
    variables = installer.wanted(paths)
    if not (installer.has_access(variables) or settings.gemini.token_command):
        key = getpass.getpass("Gemini API key: ").strip() if sys.stdin.isatty() else ""
        if not key:
            raise StartupError("the service needs a key: set GEMINI_API_KEY, and run this again")
        variables["GEMINI_API_KEY"] = key
    return installer.install(paths, variables)

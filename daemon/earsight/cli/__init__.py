"""The `earsight` command.

Each subcommand is a module with `add_arguments` and `main`. Only the chosen one is imported, so
that most start at once.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from earsight import __version__
from earsight.problems import StartupError

COMMANDS = {
    "run": "run the daemon",
    "demo": "play a short scene through the real pipeline, with no devices and no key",
    "ask": "ask one question, and print the answer",
    "say": "have the device say a message at the next quiet moment",
    "status": "show the state, and each problem with its fix",
    "approve": "list the actions that wait for approval, or decide one",
    "private": "show privacy, or turn it on or off",
    "voiceprint": "show, enrol or delete the owner's voice",
    "mode": "list, start or stop modes, such as taking notes",
    "page": "print a link that opens the page in this computer's browser",
    "phone": "turn on HTTPS and pair a phone by a QR code, or list or revoke phones",
    "tokens": "make, list or revoke the tokens of other programs",
    "mcp": "serve the glasses to another agent, as an MCP server over stdio",
    "timers": "list, set, change or cancel timers, alarms and reminders",
    "lists": "show, change or export lists and notes",
    "tasks": "start, list, follow, continue or cancel background tasks",
    "doctor": "try each part with real data, and say how to fix what fails",
    "pair": "find Bluetooth glasses, pair with them, and save the choice",
    "service": "install or uninstall the systemd service that starts it at boot",
    "history": "list, show, search, export, resume or delete conversations",
    "memories": "list, search, add, edit or delete what is remembered",
    "forget": "erase for good what was kept of the last minutes, hours or days",
    "backup": "save all that is stored as one file, even while the daemon runs",
    "restore": "put a backup or a snapshot in place of what is stored",
    "usage": "show the estimated cost by day, or what left the device",
    "models": "fetch the models that work on the device",
    "skills": "list the skills, and what any of them lacks",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="earsight", description="Smart glasses that hear, see and act.")
    parser.add_argument("--version", action="version", version=f"earsight {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in words[:1]:
            module = importlib.import_module(f"earsight.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser.parse_args(words)


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an answer may hold what the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse(sys.argv[1:])
        status = args.main(args) or 0
        sys.stdout.flush()
        return status
    except StartupError as error:
        print("earsight:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `earsight history | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 141
    except KeyboardInterrupt:
        return 130

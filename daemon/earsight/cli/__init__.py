"""The `earsight` command. Each subcommand imports what it needs, so that most start at once."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from earsight.problems import StartupError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    # The arrays here are tiny, and a pool of threads would only cost memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        importlib.import_module(f"earsight.cli.{args.command}").main(args)
    except StartupError as error:
        print("earsight:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    settings = _Parser(add_help=False)
    settings.add_argument("--config", type=Path, metavar="FILE", help="the settings file")
    settings.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one setting; VALUE is TOML, or else a plain string",
    )
    as_json = _Parser(add_help=False)
    as_json.add_argument("--json", action="store_true", help="print the API's own JSON")

    parser = _Parser(prog="earsight", description="Smart glasses that hear, see and act.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser("run", parents=[settings], help="run the daemon")
    run.add_argument("--glasses", metavar="DEVICE", help="sets every part that the device has")
    for part in ("mic", "speaker", "camera"):
        run.add_argument(
            f"--{part}", metavar="DEVICE", help="none, host[:NAME], file:PATH or command:ARGV"
        )

    ask = commands.add_parser("ask", parents=[settings, as_json], help="ask one question")
    ask.add_argument("text", nargs="?", metavar="TEXT")
    ask.add_argument("--audio", type=Path, metavar="FILE", help="a spoken question")
    ask.add_argument("--image", type=Path, metavar="FILE", help="a picture to ask about")
    ask.add_argument("--speak", action="store_true", help="have the daemon play the answer too")

    commands.add_parser("status", parents=[as_json], help="show the state and the problems")
    commands.add_parser("skills", parents=[settings, as_json], help="list the skills")

    approve = commands.add_parser(
        "approve", parents=[as_json], help="list the actions that wait for approval, or decide one"
    )
    approve.add_argument("id", nargs="?", metavar="ID")
    approve.add_argument("--deny", action="store_true", help="refuse it instead")
    return parser

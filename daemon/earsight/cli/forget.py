"""`earsight forget`"""

import json
import sys
import time
from argparse import ArgumentParser, Namespace

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.output import printable
from earsight.config.paths import Paths
from earsight.problems import StartupError

_KEPT_ON_PURPOSE = "memories", "photos", "notes", "voiceprints"


def add_arguments(parser: ArgumentParser) -> None:
    span = parser.add_mutually_exclusive_group(required=True)
    span.add_argument(
        "span",
        nargs="?",
        type=options.minutes,
        metavar="SPAN",
        help="how far back: 10m, 2h, 7d or all",
    )
    span.add_argument("--minutes", type=options.minutes, metavar="N", help="the same, in minutes")
    parser.add_argument("--yes", "-y", action="store_true", help="erase without asking")
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths, minutes = Paths.from_environment(), args.span or args.minutes
    if sys.stdin and sys.stdin.isatty() and not args.yes:
        asked_at = time.monotonic()
        _confirm(paths, minutes)
        # The span starts where it did when it was shown, however long the answer took.
        minutes = min(minutes + (time.monotonic() - asked_at) / 60, options.minutes("all"))
    answer = call(paths, "/v1/forget", {"minutes": minutes}, timeout_s=None)
    print(json.dumps(answer) if args.json else printable(answer["message"]))


def _confirm(paths: Paths, minutes: float) -> None:
    preview = call(paths, f"/v1/forget?minutes={minutes}", timeout_s=None)
    if any(preview["counts"][kind] for kind in _KEPT_ON_PURPOSE):
        print(preview["message"], "Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise StartupError("nothing was erased")

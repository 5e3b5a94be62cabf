"""`earsight private`"""

import json
from argparse import ArgumentParser, Namespace
from datetime import datetime

from earsight.cli import options
from earsight.cli.client import call
from earsight.config.paths import Paths
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("switch", nargs="?", choices=("on", "off"), help="left out, it is shown")
    parser.add_argument(
        "minutes",
        nargs="?",
        type=options.minutes,
        metavar="DURATION",
        help="such as 10m, 2h or 7d; left out, until you end it",
    )
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if args.switch == "off" and args.minutes:
        raise StartupError("a DURATION goes only with on")
    if args.switch:
        wanted = {"private": args.switch == "on", "minutes": args.minutes}
        privacy = call(paths, "/v1/privacy", wanted, method="PUT")
    else:
        privacy = call(paths, "/v1/privacy")
    if args.json:
        print(json.dumps(privacy))
    elif not privacy["private"]:
        print("Privacy is off.")
    elif privacy["until"]:
        print(f"Privacy is on until {datetime.fromisoformat(privacy['until']):%Y-%m-%d %H:%M}.")
    else:
        print("Privacy is on. End it with: earsight private off")

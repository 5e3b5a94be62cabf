"""`earsight forget`"""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.text import printable
from earsight.config.paths import Paths

_MINUTES = {"": 1, "m": 1, "h": 60, "d": 1440}
_ALL = "36500d"


def add_arguments(parser: ArgumentParser) -> None:
    span = parser.add_mutually_exclusive_group(required=True)
    span.add_argument(
        "span", nargs="?", type=_minutes, metavar="SPAN", help="how far back: 10m, 2h, 7d or all"
    )
    span.add_argument("--minutes", type=_minutes, metavar="N", help="the same, in minutes")
    options.add_json(parser)


def main(args: Namespace) -> None:
    body = {"minutes": args.span or args.minutes}
    answer = call(Paths.from_environment(), "/v1/forget", body, timeout_s=None)
    print(json.dumps(answer) if args.json else printable(answer["message"]))


def _minutes(span: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([mhd]?)", _ALL if span == "all" else span)
    if not found or not float(found[1]):
        raise ArgumentTypeError(f"{span!r} is not a span like 10m, 2h, 7d or all")
    return float(found[1]) * _MINUTES[found[2]]

"""`earsight say`"""

import json
from argparse import ArgumentParser, Namespace

from earsight.cli import options
from earsight.cli.client import call
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT")
    options.add_json(parser)


def main(args: Namespace) -> None:
    answer = call(Paths.from_environment(), "/v1/say", {"text": " ".join(args.text)})
    print(json.dumps(answer) if args.json else "It will be said at the next quiet moment.")

"""`earsight voiceprint`"""

import json
import sys
from argparse import ArgumentParser, Namespace

from earsight.cli import options
from earsight.cli.client import call, erased
from earsight.config.paths import Paths

_METHODS = {None: "GET", "enrol": "POST", "delete": "DELETE"}
_HEARD = {
    "any": "Anyone can wake the device, and go on with a conversation.",
    "same": "Anyone can wake the device, and only they can go on with that conversation.",
    "owner": "Only that voice can wake the device.",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("enrol", "delete"), help="left out, it is shown"
    )
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if args.action == "enrol":
        print("Wear the glasses, and repeat each sentence after its beep.", file=sys.stderr)
    state = call(paths, "/v1/voiceprint", method=_METHODS[args.action], timeout_s=None)
    if args.json:
        print(json.dumps(state))
    elif args.action == "delete":
        print(erased(paths))
    else:
        print("A voice is" if state["enrolled"] else "No voice is", "enrolled.", end=" ")
        print(_HEARD[state["speakers"]])

"""`earsight mode`"""

import json
from argparse import ArgumentParser, Namespace
from datetime import datetime

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.output import printable
from earsight.config.paths import Paths
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "do", nargs="?", choices=("start", "stop"), help="left out, they are listed"
    )
    parser.add_argument("name", nargs="?", help="such as notes or guide; stop without it stops all")
    parser.add_argument(
        "about",
        nargs="?",
        default="",
        help="a title for notes, two languages, a guide's steps, or what to watch for",
    )
    parser.add_argument(
        "--for", dest="minutes", type=options.minutes, metavar="DURATION", help="such as 10m or 2h"
    )
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if args.do == "start":
        if not args.name:
            raise StartupError("start needs the name of a mode")
        wanted = {"mode": args.name, "about": args.about, "minutes": args.minutes}
        run = call(paths, "/v1/modes", wanted)
        print(json.dumps(run) if args.json else described(run))
        return
    listing = call(paths, "/v1/modes")
    if not args.do:
        lines = "\n".join(map(described, listing["items"])) or "No mode is on."
        print(json.dumps(listing) if args.json else lines)
        return
    runs = [run for run in listing["items"] if args.name in (None, run["mode"])]
    if not runs:
        raise StartupError(f"{args.name} is not on" if args.name else "no mode is on")
    for run in runs:
        left = call(paths, f"/v1/modes/{run['id']}", method="DELETE", timeout_s=None)
        lines = "\n".join([f"Stopped {run['mode']}.", *(f"{k}: {v}" for k, v in left.items())])
        print(json.dumps(left) if args.json else printable(lines))


def described(run: dict[str, str]) -> str:
    state = "is on" if run["announced"] else "starts once the device has said so, and is on"
    return f"{run['mode']} {state} until {datetime.fromisoformat(run['ends_at']):%Y-%m-%d %H:%M}."

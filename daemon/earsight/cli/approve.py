"""`earsight approve`. It never guesses which request is meant: the model can swap one in."""

import json
from argparse import ArgumentParser, Namespace
from urllib.parse import quote

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.output import printable, table
from earsight.config.paths import Paths
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the request to approve")
    parser.add_argument("--deny", action="store_true", help="refuse it instead")
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if args.id:
        answer = call(paths, f"/v1/approvals/{quote(args.id, safe='')}", {"approve": not args.deny})
        lines = ["Refused." if args.deny else "Approved."]
    elif args.deny:
        raise StartupError("--deny needs the ID of a request; `earsight approve` lists them")
    else:
        answer = call(paths, "/v1/approvals")
        rows = [
            (item["id"], f"{item['tool']} {json.dumps(item['arguments'], ensure_ascii=False)}")
            for item in answer["items"]
        ]
        hint = "Approve one with: earsight approve ID"
        lines = [table(rows), hint] if rows else ["Nothing is waiting."]
    print(json.dumps(answer) if args.json else printable("\n".join(lines)))

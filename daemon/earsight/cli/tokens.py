"""`earsight tokens`"""

import sys
from argparse import ArgumentParser, Namespace
from urllib.parse import quote

from earsight.cli import output
from earsight.cli.client import call, every_item
from earsight.cli.output import Json, Verbs, table
from earsight.config.paths import Paths

main = output.handle


def add_arguments(parser: ArgumentParser) -> None:
    verbs = Verbs(parser, _list)
    verbs.add("list", "list the tokens (the default)", _list, of_id=False)
    add = verbs.add("add", "make a token, and print it this once", _add, of_id=False)
    add.add_argument("name", metavar="NAME", help="what the wearer hears it called")
    add.add_argument(
        "--scope",
        choices=("say", "agent"),
        default="say",
        help="say (the default) can only send messages; agent is for earsight mcp",
    )
    add.add_argument("--remote", action="store_true", help="turn on HTTPS for the local network")
    revoke = verbs.add("revoke", "revoke a token, at once", _revoke, of_id=False)
    revoke.add_argument("name", metavar="NAME")


def _list(_: Namespace) -> tuple[Json, str]:
    answer = every_item(Paths.from_environment(), "/v1/tokens")
    rows = [
        (each["id"], each["scope"], "network" if each["remote"] else "here", each["made_at"])
        for each in answer["items"]
    ]
    return answer, table([("NAME", "SCOPE", "FROM", "MADE"), *rows]) if rows else "There are none."


def _add(args: Namespace) -> tuple[Json, str]:
    wanted = {"name": args.name, "scope": args.scope, "remote": args.remote}
    answer = call(Paths.from_environment(), "/v1/tokens", wanted, timeout_s=60)
    urls = " or ".join(answer["urls"])
    print(f"The token works at {urls}, and is not shown again.", file=sys.stderr)
    return answer, answer["token"]


def _revoke(args: Namespace) -> tuple[Json, str]:
    path = f"/v1/tokens/{quote(args.name, safe='', errors='replace')}"
    answer = call(Paths.from_environment(), path, method="DELETE")
    return answer, f"Revoked {answer['id']}."

"""`earsight phone`"""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from earsight.cli import options, page
from earsight.cli.client import call
from earsight.cli.output import printable, table
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "HTTPS stays on, for the local network, until the last phone is revoked."
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="list the paired devices instead")
    instead.add_argument("--revoke", type=int, metavar="ID", help="revoke a paired device instead")
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if args.list:
        answer, show = call(paths, "/v1/phones"), _show_paired
    elif args.revoke is not None:
        answer, show = call(paths, f"/v1/phones/{args.revoke}", method="DELETE"), _show_revoked
    else:
        answer, show = page.invite(paths, remote=True), _show_invitation
    if args.json:
        print(json.dumps(answer))
    else:
        show(answer)


def _show_paired(answer: Any) -> None:
    rows = [
        (
            each["id"],
            each["name"],
            "network" if each["remote"] else "here",
            each["paired_at"],
            "connected now" if each["connected"] else each["seen_at"] or "not known",
        )
        for each in answer["items"]
    ]
    head = "ID", "NAME", "FROM", "PAIRED", "LAST SEEN"
    print(table([head, *rows]) if rows else "Nothing is paired.")


def _show_revoked(answer: Any) -> None:
    print(f"Revoked device {answer['id']}, {printable(answer['name'])}.")


def _show_invitation(answer: Any) -> None:
    import segno

    segno.make_qr(answer["links"][0], error="l").terminal(compact=True, border=2)
    print(page.in_words(answer))
    print("If the browser warns of the certificate, check that its SHA-256 is this, and go on:")
    print(f"  {answer['fingerprint']}")

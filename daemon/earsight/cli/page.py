"""`earsight page`"""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from earsight.cli import options
from earsight.cli.client import call
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)


def main(args: Namespace) -> None:
    invitation = invite(Paths.from_environment(), remote=False)
    print(json.dumps(invitation) if args.json else in_words(invitation))


def invite(paths: Paths, *, remote: bool) -> Any:
    return call(paths, "/v1/pairings", {"remote": remote}, timeout_s=60)


def in_words(invitation: Any) -> str:
    link, *others = invitation["links"]
    lines = [
        f"Open this link. It works once, within {invitation['lapses_in_s'] // 60} minutes.",
        f"  {link}",
        *(f"  or {other}" for other in others),
    ]
    return "\n".join(lines)

"""Commands that have verbs of their own, as in `earsight history show 7`."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from earsight.cli import options
from earsight.cli.text import printable

_PAGE = 50

Json = dict[str, Any]
Verb = Callable[[Namespace], tuple[Json, str]]
"""Gives the API's answer, and the same for a person."""


class Verbs:
    def __init__(self, parser: ArgumentParser, default: Verb) -> None:
        options.add_json(parser)
        parser.set_defaults(verb=default)
        self._parser = parser
        self._verbs = parser.add_subparsers(metavar="VERB")

    def add(self, name: str, summary: str, do: Verb, *, of_id: bool = True) -> ArgumentParser:
        command = self._verbs.add_parser(name, help=summary, description=summary)
        command.set_defaults(verb=do)
        command.add_argument("--json", action="store_true", default=SUPPRESS, help=SUPPRESS)
        if of_id:
            command.add_argument("id", type=int, metavar="ID")
        return command

    def add_listings(self, things: str, do: Verb) -> None:
        """`list` and `search`, whose arguments `page_query` reads."""
        self._parser.set_defaults(words=[], limit=_PAGE, offset=0)
        listing = self.add("list", f"list {things} (the default)", do, of_id=False)
        search = self.add("search", f"list {things} that hold all of some words", do, of_id=False)
        search.add_argument("words", nargs="+", metavar="WORD")
        for command in listing, search:
            command.add_argument("--limit", type=int, default=_PAGE, metavar="N")
            command.add_argument("--offset", type=int, default=0, metavar="N")


def page_query(args: Namespace) -> str:
    query = {"q": " ".join(args.words), "limit": args.limit, "offset": args.offset}
    return urlencode(query, errors="replace")


def obey(args: Namespace) -> None:
    answer, text = args.verb(args)
    more = f"\nThere are more, from --offset {answer['next']} on." if "next" in answer else ""
    print(json.dumps(answer) if args.json else printable(text) + more)

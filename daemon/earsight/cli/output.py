"""Commands with verbs of their own, as in `earsight history show 7`, and safe printing."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

from earsight.cli import options

_LAYOUT = "\n\t\u00a0\u202f\u3000\u200c\u200d"
"""Not printable, but ordinary in code, French, Japanese, Persian and emoji, and harmless."""

_PAGE = 50

Json = dict[str, Any]
Verb = Callable[[Namespace], tuple[Json, str]]
"""Gives the API's answer, and the same for a person."""


def printable(text: str, keep: str = _LAYOUT) -> str:
    """Control characters could move the cursor, and so rewrite what the user is approving."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns that line up. No cell can pass itself off as a further row."""
    cells = [[printable(str(cell), keep="") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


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


def handle(args: Namespace) -> None:
    answer, text = args.verb(args)
    more = f"\nThere are more, from --offset {answer['next']} on." if "next" in answer else ""
    print(json.dumps(answer) if args.json else printable(text) + more)

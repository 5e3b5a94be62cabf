"""`earsight memories`"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from earsight.cli.client import erased, request
from earsight.cli.output import Json, Verbs, handle, page_query
from earsight.config.paths import Paths

main = handle

_PREFERENCE = "put it in every prompt"


def add_arguments(parser: ArgumentParser) -> None:
    verbs = Verbs(parser, _list)
    verbs.add_listings("the memories", _list)
    add = verbs.add("add", "keep a fact", _add, of_id=False)
    add.add_argument("text", metavar="TEXT")
    add.add_argument("--preference", action="store_true", help=_PREFERENCE)
    edit = verbs.add("edit", "reword a memory", _edit)
    edit.add_argument("text", nargs="?", metavar="TEXT")
    edit.add_argument("--preference", action=BooleanOptionalAction, help=_PREFERENCE)
    verbs.add("delete", "erase a memory for good", _delete)


def _list(args: Namespace) -> tuple[Json, str]:
    answer = request("GET", f"/v1/memories?{page_query(args)}")
    return answer, "\n".join(map(_line, reversed(answer["items"]))) or "No memory was found."


def _add(args: Namespace) -> tuple[Json, str]:
    memory = request("POST", "/v1/memories", {"text": args.text, "preference": args.preference})
    return memory, _line(memory)


def _edit(args: Namespace) -> tuple[Json, str]:
    memory = request(
        "PATCH", f"/v1/memories/{args.id}", {"text": args.text, "preference": args.preference}
    )
    return memory, _line(memory)


def _delete(args: Namespace) -> tuple[Json, str]:
    return request("DELETE", f"/v1/memories/{args.id}"), erased(Paths.from_environment())


def _line(memory: Json) -> str:
    marks = "".join(f" [{mark}]" for mark in ("preference", "picture") if memory[mark])
    marks += "" if memory["confirmed"] else " [unconfirmed]"
    return f"{memory['id']:>5}  {memory['at']}  {memory['text']}{marks}"

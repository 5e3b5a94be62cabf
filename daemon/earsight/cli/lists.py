"""`earsight lists`"""

from argparse import ArgumentParser, Namespace
from urllib.parse import quote

from earsight.cli.client import every_item, request
from earsight.cli.output import Json, Verb, Verbs, handle, table
from earsight.config.paths import Paths

main = handle


def add_arguments(parser: ArgumentParser) -> None:
    verbs = Verbs(parser, _names)

    def add(name: str, summary: str, do: Verb, *, of_id: bool = False) -> ArgumentParser:
        command = verbs.add(name, summary, do, of_id=False)
        command.add_argument("name", metavar="LIST")
        if of_id:
            command.add_argument("id", type=int, metavar="ID")
        return command

    show = add("show", "show the items of a list", _show)
    show.add_argument("--all", action="store_true", help="the ticked ones too")
    add("add", "add an item", _add).add_argument("item", metavar="TEXT")
    add("tick", "tick an item off", _edit, of_id=True).set_defaults(done=True, item=None)
    add("untick", "put a ticked item back", _edit, of_id=True).set_defaults(done=False, item=None)
    edit = add("edit", "reword an item", _edit, of_id=True)
    edit.add_argument("item", metavar="TEXT")
    edit.set_defaults(done=None)
    add("remove", "remove an item", _remove, of_id=True)
    add("clear-done", "remove the ticked items", _clear_done)
    export = verbs.add("export", "print a list, or all, as Markdown", _export, of_id=False)
    export.add_argument("name", nargs="?", metavar="LIST")


def _names(_: Namespace) -> tuple[Json, str]:
    answer = every_item(Paths.from_environment(), "/v1/lists")
    rows = [(each["id"], each["size"]) for each in answer["items"]]
    return answer, table(rows) or "There are no lists."


def _show(args: Namespace) -> tuple[Json, str]:
    answer = every_item(Paths.from_environment(), _path(args.name), all=args.all)
    return answer, _lines(*answer["items"]) or "The list is empty."


def _add(args: Namespace) -> tuple[Json, str]:
    item = request("POST", _path(args.name), {"item": args.item})
    return item, _lines(item) + ("\nIt was on the list already." if item["duplicate"] else "")


def _edit(args: Namespace) -> tuple[Json, str]:
    item = request("PATCH", f"{_path(args.name)}/{args.id}", {"item": args.item, "done": args.done})
    return item, _lines(item)


def _remove(args: Namespace) -> tuple[Json, str]:
    return request("DELETE", f"{_path(args.name)}/{args.id}"), "Removed."


def _clear_done(args: Namespace) -> tuple[Json, str]:
    answer = request("POST", f"{_path(args.name)}/clear_done")
    return answer, f"Removed {answer['removed']}."


def _export(args: Namespace) -> tuple[Json, str]:
    names = [args.name] if args.name else [each["id"] for each in _names(args)[0]["items"]]
    text = "\n".join(request("GET", f"{_path(name)}/markdown") for name in names)
    return {"markdown": text}, text.rstrip("\n")


def _lines(*items: Json) -> str:
    return table([(each["id"], "[x]" if each["done"] else "[ ]", each["item"]) for each in items])


def _path(name: str) -> str:
    return f"/v1/lists/{quote(name, safe='', errors='replace')}"

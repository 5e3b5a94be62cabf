"""`earsight history`"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from earsight.cli.client import erased, request
from earsight.cli.output import Json, Verbs, handle, page_query
from earsight.config.paths import Paths

main = handle


def add_arguments(parser: ArgumentParser) -> None:
    verbs = Verbs(parser, _list)
    verbs.add_listings("the conversations", _list)
    verbs.add("show", "show one conversation", _show)
    export = verbs.add(
        "export", "print one conversation, or all, as a document", _export, of_id=False
    )
    export.add_argument("id", type=int, nargs="?", metavar="ID")
    export.add_argument("--format", choices=("markdown", "json"), default="markdown")
    verbs.add("resume", "have the next question go on from one", _resume)
    verbs.add("delete", "erase one for good", _delete)


def _list(args: Namespace) -> tuple[Json, str]:
    answer = request("GET", f"/v1/history?{page_query(args)}")
    text = "\n\n".join("\n".join(_lines(each)) for each in reversed(answer["items"]))
    return answer, text or "No conversation was found."


def _show(args: Namespace) -> tuple[Json, str]:
    answer = request("GET", f"/v1/history/{args.id}")
    return answer, "\n".join(_lines(answer))


def _export(args: Namespace) -> tuple[Json, str]:
    ids = sorted(set(_every_id())) if args.id is None else [args.id]
    if args.format == "markdown" and not args.json:
        return {}, "\n".join(request("GET", f"/v1/history/{id}/markdown") for id in ids).rstrip()
    items = [request("GET", f"/v1/history/{id}") for id in ids]
    answer = {"items": items} if args.id is None else items[0]
    return answer, json.dumps(answer, indent=2)


def _resume(args: Namespace) -> tuple[Json, str]:
    answer = request("POST", f"/v1/history/{args.id}/resume")
    return answer, "The next question goes on from there."


def _delete(args: Namespace) -> tuple[Json, str]:
    return request("DELETE", f"/v1/history/{args.id}"), erased(Paths.from_environment())


def _every_id() -> Iterator[int]:
    page: Json = {"next": 0}
    while "next" in page:
        page = request("GET", f"/v1/history?limit=200&offset={page['next']}")
        yield from (each["id"] for each in page["items"])


def _lines(conversation: Json) -> Iterator[str]:
    hidden = conversation["turn_count"] - len(conversation["turns"])
    more = f"  ({hidden} more turns)" if hidden else ""
    yield f"#{conversation['id']}  {conversation['at']}  about ${conversation['usd']:.4f}{more}"
    for turn in conversation["turns"]:
        if turn["heard"]:
            yield f"  you: {turn['heard']}"
        for each in turn["calls"]:
            arguments = json.dumps(each["arguments"], ensure_ascii=False)
            allowed = f" ({each['approved_by']})" if each["approved_by"] else ""
            yield f"  call: {each['tool']} {arguments}: {each['outcome']}{allowed}"
        remark = "" if turn["outcome"] == "answered" else f" ({turn['outcome']})"
        yield f"  earsight{remark}: {turn['said']}"
        yield from (f"  source: {each['title']} {each['url']}" for each in turn["sources"])

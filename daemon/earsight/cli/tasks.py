"""`earsight tasks`"""

import json
import sys
import time
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from earsight.cli.client import call
from earsight.cli.options import in_base64, read_limited
from earsight.cli.output import Json, Verb, Verbs, printable
from earsight.config.paths import Paths
from earsight.problems import StartupError

_KINDS = ("think", "research", "agent", "image", "music")
_POLL_S = 0.5


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(waits=False)
    verb = Verbs(parser, _list).add
    verb("list", "list the tasks, schedules and saved agents (the default)", _list, of_id=False)
    _add_spec(verb("start", "start a task, and wait for its result", _start, of_id=False))
    _add_spec(verb("continue", "follow a task up, and wait for the result", _continue))
    verb("show", "show a task as it is now", _show)
    verb("follow", "show a task's progress, and then its result", _show).set_defaults(waits=True)
    verb("cancel", "cancel a task", _posting("tasks", "cancel", "Cancelled."))
    verb("play", "play a task's music", _posting("tasks", "play", "Playing."))
    verb("fetch", "bring an agent's files into the workspace", _fetch)
    verb("save", "save a task's agent under a name", _save).add_argument("name", metavar="NAME")
    verb("unschedule", "end a schedule", _posting("schedules", "cancel", "Ended."))
    unsave = verb(
        "unsave", "delete a saved agent", _posting("agents", "delete", "Deleted."), of_id=False
    )
    unsave.add_argument("id", metavar="NAME")


def _add_spec(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("request", metavar="REQUEST")
    add("--kind", choices=_KINDS)
    add("--image", type=Path, metavar="FILE", help="a picture to go with it")
    add("--video", metavar="URL", help="a video or YouTube address")
    add("--schema", type=Path, metavar="FILE", help="a JSON schema for the answer")
    add("--server", action="append", default=[], metavar="NAME", help="one of [tasks.mcp]")
    add("--skill", action="append", default=[], metavar="NAME", help="mount it for an agent")
    add("--agent", metavar="NAME", help="a saved agent")
    add("--web", action=BooleanOptionalAction, help="let it open any address, and not only search")
    add("--repeat", metavar="WHEN", help="schedule it instead, as in 'mon,fri 07:30'")
    add("--no-wait", action="store_false", dest="waits", help="only start it")


def main(args: Namespace) -> int:
    answer, text = args.verb(args)
    waited = args.waits and "status" in answer
    if waited:
        answer = _ended(answer)
        text = _task_text(answer)
    print(json.dumps(answer) if args.json else printable(text))
    return int(waited and answer["status"] != "completed")


def _list(_: Namespace) -> tuple[Json, str]:
    answer = _call("tasks")
    lines = [
        *(f"{t['id']:>4}  {t['status']:9}  {_request(t)}" for t in answer["items"]),
        *map(_schedule_text, _call("schedules")["items"]),
        *(f"saved agent {agent['id']}" for agent in _call("agents")["items"]),
    ]
    return answer, "\n".join(lines) or "There are no tasks."


def _start(args: Namespace, **inherited: object) -> tuple[Json, str]:
    given = {
        "kind": args.kind or ("agent" if args.agent or args.skill else None),
        "image": args.image and in_base64(args.image),
        "video": args.video,
        "answer_schema": args.schema and _schema(args.schema),
        "servers": args.server,
        "skills": args.skill,
        "agent": args.agent,
        "repeat": args.repeat,
    }
    body = {"request": args.request, **inherited}
    body |= {} if args.web is None else {"web": args.web}
    body |= {key: value for key, value in given.items() if value}
    answer = _call("schedules" if args.repeat else "tasks", body)
    return answer, _schedule_text(answer) if args.repeat else f"Started task {answer['id']}."


def _continue(args: Namespace) -> tuple[Json, str]:
    kind = _call(f"tasks/{args.id}")["kind"]
    # A question about a report should not cost as much again, unless that is asked for.
    return _start(args, after=args.id, kind="think" if kind == "research" else kind)


def _show(args: Namespace) -> tuple[Json, str]:
    task = _call(f"tasks/{args.id}")
    return task, _task_text(task)


def _fetch(args: Namespace) -> tuple[Json, str]:
    answer = _call(f"tasks/{args.id}/fetch", {})
    left = (f"left out, over the limit: {name}" for name in answer["too_large"])
    return answer, "\n".join([*answer["files"], *left]) or "It made no files."


def _save(args: Namespace) -> tuple[Json, str]:
    answer = _call(f"tasks/{args.id}/save", {"name": args.name})
    return answer, f"Saved. Call it with: earsight tasks start --agent {answer['id']} REQUEST"


def _posting(things: str, action: str, done: str) -> Verb:
    return lambda args: (_call(f"{things}/{quote(str(args.id), safe='')}/{action}", {}), done)


def _ended(task: Json) -> Json:
    """Progress goes to standard error, so that the result can be piped."""
    shown = ""
    while task["status"] in ("waiting", "running"):
        if (progress := _heading(task)) != shown:
            print(printable(shown := progress), file=sys.stderr, flush=True)
        time.sleep(_POLL_S)
        task = _call(f"tasks/{task['id']}")
    return task


def _heading(task: Json) -> str:
    return f"Task {task['id']}: {task['status']}. {task['note']}".strip()


def _task_text(task: Json) -> str:
    plain = task["status"] == "completed" and not task["note"]
    lines = [
        "" if plain else _heading(task),
        task["result"],
        *(f"source: {source['title']} {source['url']}" for source in task["sources"]),
        *(f"file: {Paths.from_environment().workspace / path}" for path in task["files"]),
    ]
    return "\n".join(filter(None, lines))


def _schedule_text(schedule: Json) -> str:
    return f"schedule {schedule['id']}, {schedule['repeat']}  {_request(schedule)}"


def _request(item: Json) -> str:
    return f"{item['kind']:8}  {' '.join(item['request'].split())[:70]}"


def _schema(file: Path) -> object:
    try:
        return json.loads(read_limited(file))
    except ValueError as error:
        raise StartupError(f"{file}: not valid JSON: {error}") from None


def _call(path: str, body: object = None) -> Any:
    return call(
        Paths.from_environment(), f"/v1/{path}", body, timeout_s=10 if body is None else None
    )

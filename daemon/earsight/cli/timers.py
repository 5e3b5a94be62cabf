"""`earsight timers`"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import timedelta

from earsight.cli.client import every_item, request
from earsight.cli.output import Json, Verbs, handle, table
from earsight.config.paths import Paths

main = handle

_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_TERM = r"(\d+(?:\.\d+)?)([smhd])"
_LENGTH = "such as 90s, 10m or 1h30m"


def add_arguments(parser: ArgumentParser) -> None:
    verbs = Verbs(parser, _list)
    parser.set_defaults(missed=False)
    verbs.add("list", "list those that are set (the default)", _list, of_id=False)
    verbs.add("missed", "list those that were missed", _list, of_id=False).set_defaults(missed=True)
    new = verbs.add("set", "set a timer, an alarm or a reminder", _set, of_id=False)
    new.add_argument("seconds", nargs="?", type=_seconds, metavar="LENGTH", help=_LENGTH)
    new.add_argument("--at", default="", help="HH:MM, 'fri HH:MM' or YYYY-MM-DDTHH:MM")
    new.add_argument("--label", default="")
    new.add_argument("--kind", choices=("timer", "alarm", "reminder"))
    new.add_argument("--repeat", help="such as weekdays, 'every 2 hours', or an RRULE")
    for name, summary, sign in ("extend", "add time", 1), ("shorten", "take time away", -1):
        move = verbs.add(name, summary, _move)
        move.add_argument("seconds", type=_seconds, metavar="LENGTH", help=_LENGTH)
        move.set_defaults(sign=sign)
    verbs.add("pause", "pause one", _pause).set_defaults(paused=True)
    verbs.add("resume", "resume one", _pause).set_defaults(paused=False)
    snooze = verbs.add("snooze", "have one that rings ring again later", _snooze)
    snooze.add_argument("seconds", nargs="?", type=_seconds, metavar="LENGTH", help="5m by default")
    verbs.add("dismiss", "stop one that rings; if it repeats, it stays set", _dismiss)
    verbs.add("cancel", "cancel one, with all its repeats", _cancel)


def _seconds(length: str) -> float:
    if not re.fullmatch(f"(?:{_TERM})+", length):
        raise ArgumentTypeError(f"{length!r} is not a length, {_LENGTH}")
    return sum(float(count) * _UNIT_S[unit] for count, unit in re.findall(_TERM, length))


def _list(args: Namespace) -> tuple[Json, str]:
    answer = every_item(Paths.from_environment(), "/v1/timers", missed=args.missed)
    return answer, table([*map(_row, answer["items"])]) or "There are none."


def _set(args: Namespace) -> tuple[Json, str]:
    body = {key: getattr(args, key) for key in ("seconds", "at", "label", "kind", "repeat")}
    return _shown(request("POST", "/v1/timers", body))


def _move(args: Namespace) -> tuple[Json, str]:
    return _shown(request("PATCH", f"/v1/timers/{args.id}", {"add_s": args.sign * args.seconds}))


def _pause(args: Namespace) -> tuple[Json, str]:
    return _shown(request("PATCH", f"/v1/timers/{args.id}", {"paused": args.paused}))


def _snooze(args: Namespace) -> tuple[Json, str]:
    body = {} if args.seconds is None else {"seconds": args.seconds}
    return _shown(request("POST", f"/v1/timers/{args.id}/snooze", body))


def _dismiss(args: Namespace) -> tuple[Json, str]:
    return request("POST", f"/v1/timers/{args.id}/dismiss"), "Stopped."


def _cancel(args: Namespace) -> tuple[Json, str]:
    return request("DELETE", f"/v1/timers/{args.id}"), "Cancelled."


def _shown(timer: Json) -> tuple[Json, str]:
    return timer, table([_row(timer)])


def _row(timer: Json) -> list[object]:
    left = f"{timedelta(seconds=timer['remaining_s'])} left"
    state = next((each for each in ("ringing", "missed") if timer[each]), left)
    when = timer["due_at"] or "paused"
    return [timer["id"], timer["kind"], when, state, timer["label"], timer["repeat"] or ""]

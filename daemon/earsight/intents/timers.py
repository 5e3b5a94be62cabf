"""Timers, alarms, reminders and the time."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from earsight import clock
from earsight.i18n import duration
from earsight.intents.context import IntentContext, NotDone, by_name
from earsight.intents.when import times_meant, when

_MOST_TOLD = 5
_KINDS = {"countdown": "timer", "alarm": "alarm", "reminder": "reminder"}
"""By the slot that names each."""


async def set_timer(context: IntentContext) -> str:
    slots, seconds = context.slots, _length(context, "duration")
    if slots.keys() & {"alarm", "asleep"}:
        kind = "alarm"
    elif "reminder" in slots or ("telling" in slots and "label" in slots):
        kind = "reminder"
    else:
        kind = "timer"
    return str(await context.call("set_timer", seconds=seconds, label=_label(context), kind=kind))


async def set_reminder(context: IntentContext) -> str:
    due = when(context.slots, context.language, clock.local())
    kind = "alarm" if context.slots.keys() & {"alarm", "asleep", "waking"} else "reminder"
    at = f"{due.at:%Y-%m-%dT%H:%M}" if due.at else ""
    label = _label(context)
    return str(await context.call("set_timer", at=at, repeat=due.repeat, label=label, kind=kind))


async def timer_without_a_time(context: IntentContext) -> str:
    if context.slots.keys() & {"alarm", "asleep", "reminder", "telling"}:
        return "Say it with a time of day, such as: at nine in the morning."
    return "Say it with a length or a time, such as: set a timer for ten minutes."


async def add_time(context: IntentContext) -> str:
    seconds, which = _length(context, "duration"), _which(context)
    # Unless it names one that is still running, "five more minutes" is for what rings.
    if not which or all(timer["ringing"] for timer in await _listed(context, **which)):
        with suppress(NotDone):
            return str(await context.call("timers", action="snooze", seconds=seconds, **which))
    return await _change(context, "add", seconds=seconds)


async def take_time(context: IntentContext) -> str:
    return await _change(context, "add", seconds=-_length(context, "duration"))


async def pause_timer(context: IntentContext) -> str:
    return await _change(context, "pause")


async def resume_timer(context: IntentContext) -> str:
    return await _change(context, "resume")


async def snooze(context: IntentContext) -> str:
    seconds = _length(context, "duration") if "duration" in context.slots else 0
    return str(await context.call("timers", action="snooze", seconds=seconds, **_which(context)))


async def cancel_timer(context: IntentContext) -> str:
    # A user's own sentence gives the timer's length as {duration}.
    length = {"length_s": _length(context, "duration")} if "duration" in context.slots else {}
    which: dict[str, Any] = _which(context) | length
    if "delete" not in context.slots:
        with suppress(NotDone):  # "turn off the alarm" must not end a daily one that is ringing
            return str(await context.call("timers", action="dismiss", **which))
    names_a_day = any("-" in at for at in which.get("at", ()))
    if names_a_day and any(timer["repeat"] for timer in await _listed(context, **which)):
        raise NotDone("That one repeats. To cancel it for good, say it without a day.")
    return str(await context.call("timers", action="cancel", **which))


async def cancel_timers(context: IntentContext) -> str:
    said, kinds = [], _kinds(context) or ["timer"]
    for kind in [None] if len(kinds) == len(_KINDS) else kinds:
        try:
            said.append(await context.call("timers", action="cancel", kind=kind, label="*"))
        except NotDone as reason:
            said.append(str(reason))
    return " ".join(said)


async def timers(context: IntentContext) -> str:
    which = _which(context)
    if not (found := await _listed(context, **which)):
        kind = which.pop("kind", "timer")
        return f"There is no such {kind}." if which else f"No {kind} is set."
    return _in_short([_state(timer) for timer in found])


async def missed_timers(context: IntentContext) -> str:
    found = await _listed(context, action="missed", **_which(context))
    told = [f"You missed {_name(timer)} at {_due(timer)}." for timer in reversed(found)]
    return _in_short(told) or "You have missed none."


async def time(_: IntentContext) -> str:
    return f"It is {clock.local():%-I:%M %p}."


async def date(_: IntentContext) -> str:
    return f"It is {clock.local():%A, %B %-d, %Y}."


def _length(context: IntentContext, slot: str) -> float:
    if not (seconds := context.language.seconds(context.slots[slot])):
        raise NotDone("A timer needs a length above zero.")
    return seconds


def _label(context: IntentContext) -> str:
    return context.slots.get("label") or context.slots.get("name", "")


def _kinds(context: IntentContext) -> list[str]:
    return [kind for slot, kind in _KINDS.items() if slot in context.slots]


def _which(context: IntentContext) -> dict[str, Any]:
    """All that the sentence says of the timer that it means."""
    slots, kinds = context.slots, _kinds(context)
    which = {
        "kind": kinds[0] if len(kinds) == 1 else "",
        "label": "*" if "all" in slots else slots.get("name"),
        "length_s": "length" in slots and _length(context, "length"),
        "at": times_meant(slots, context.language, clock.local()),
    }
    return {key: value for key, value in which.items() if value}


async def _change(context: IntentContext, action: str, **more: float) -> str:
    which = {"kind": "timer"} | _which(context)
    return str(await context.call("timers", action=action, **which, **more))


async def _listed(context: IntentContext, **which: Any) -> list[dict[str, Any]]:
    return list((await context.call("timers", **which))["timers"])


def _in_short(sentences: list[str]) -> str:
    return " ".join(sentences[:_MOST_TOLD] + ["There are more."] * bool(sentences[_MOST_TOLD:]))


def _state(timer: dict[str, Any]) -> str:
    name, seconds = _name(timer), timer["remaining_s"]
    name = name[0].upper() + name[1:]
    left = duration(seconds if seconds < 3600 else seconds // 60 * 60)
    if timer["ringing"]:
        return f"{name} is ringing."
    if timer["paused"]:
        return f"{name} is paused, with {left} left."
    if timer["kind"] == "timer":
        return f"{name} has {left} left."
    if timer["repeat"]:
        return f"{name} repeats, and next rings at {_due(timer)}."
    return f"{name} rings in {left}, at {_due(timer)}."


def _name(timer: dict[str, Any]) -> str:
    if timer["kind"] == "reminder" and timer["label"]:
        return f"your reminder, {timer['label']},"
    return f"your {timer['label']} {timer['kind']}" if timer["label"] else f"your {timer['kind']}"


def _due(timer: dict[str, Any]) -> str:
    return f"{datetime.fromisoformat(timer['due_at']):%-I:%M %p on %A, %B %-d}"


HANDLERS = by_name(
    *(set_timer, set_reminder, timer_without_a_time, timers, missed_timers, time, date),
    *(add_time, take_time, pause_timer, resume_timer, snooze, cancel_timer, cancel_timers),
)

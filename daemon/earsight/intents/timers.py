"""Timers, alarms, reminders and the time."""

from datetime import datetime
from typing import Any

from earsight import clock
from earsight.i18n import capitalized, dated, duration, msg, sentences
from earsight.intents.context import IntentContext, NotDone, by_name
from earsight.intents.when import times_meant, when
from earsight.timers.wording import NO_SUCH, YOURS

_MOST_TOLD = 5
_KINDS = {"countdown": "timer", "alarm": "alarm", "reminder": "reminder"}
"""By the slot that names each."""
_NONE_SET = {
    "timer": msg("No timer is set."),
    "alarm": msg("No alarm is set."),
    "reminder": msg("No reminder is set."),
}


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
        return msg("Say it with a time of day, such as: at nine in the morning.")
    return msg("Say it with a length or a time, such as: set a timer for ten minutes.")


async def add_time(context: IntentContext) -> str:
    seconds, which = _length(context, "duration"), _which(context)
    # Unless it names one that is still running, "five more minutes" is for what rings.
    named = await _listed(context, **which) if which else []
    if all(timer["ringing"] for timer in named) and await _has_rung(context, which):
        return str(await context.call("timers", action="snooze", seconds=seconds, **which))
    return await _change(context, "add", seconds=seconds)


async def take_time(context: IntentContext) -> str:
    return await _change(context, "add", seconds=-_length(context, "duration"))


async def pause_timer(context: IntentContext) -> str:
    if await _is_one_day_of_a_series(context, _which(context)):
        raise NotDone(
            msg("That one repeats. To pause it until you resume it, say it without a day.")
        )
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
    # "Turn off the alarm" must not end a daily one that is ringing.
    if "delete" not in context.slots and await _has_rung(context, which):
        return str(await context.call("timers", action="dismiss", **which))
    if await _is_one_day_of_a_series(context, which):
        raise NotDone(msg("That one repeats. To cancel it for good, say it without a day."))
    return str(await context.call("timers", action="cancel", **which))


async def cancel_timers(context: IntentContext) -> str:
    which, kinds = {"label": "*"}, _kinds(context) or ["timer"]
    if len(kinds) < len(_KINDS):
        which |= zip(("kind", "other_kind"), kinds, strict=False)
    silences = "silence" in context.slots and await _has_rung(context, which)
    return str(await context.call("timers", action="dismiss" if silences else "cancel", **which))


async def timers(context: IntentContext) -> str:
    which = _which(context)
    if not (found := await _listed(context, **which)):
        kind = which.pop("kind", "timer")
        return NO_SUCH[kind] if which else _NONE_SET[kind]
    return _in_short([_state(timer) for timer in found])


async def missed_timers(context: IntentContext) -> str:
    found = await _listed(context, action="missed", **_which(context))
    told = [
        msg("You missed {name} at {when}.", name=_name(timer), when=_due(timer))
        for timer in reversed(found)
    ]
    return _in_short(told) or msg("You have missed none.")


async def time(_: IntentContext) -> str:
    now = clock.local()
    return msg("It is {time}.", time=dated(f"{now:%-I:%M %p}", now, "Hm"))


async def date(_: IntentContext) -> str:
    now = clock.local()
    return msg("It is {date}.", date=dated(f"{now:%A, %B %-d, %Y}", now, "yMMMMEEEEd"))


def _length(context: IntentContext, slot: str) -> float:
    if not (seconds := context.language.seconds(context.slots[slot])):
        raise NotDone(msg("A timer needs a length above zero."))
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
    which = {"kind": "timer"} | (_which(context) or await _the_countdown(context))
    return str(await context.call("timers", action=action, **which, **more))


async def _the_countdown(context: IntentContext) -> dict[str, Any]:
    """A snoozed alarm counts down too, so "five more minutes" may be meant for that."""
    kinds = {timer["kind"] for timer in await _listed(context) if timer["length_s"]}
    if len(kinds) > 1:
        raise NotDone(msg("Say which timer, alarm or reminder."))
    return {"kind": kinds.pop()} if kinds else {}


async def _is_one_day_of_a_series(context: IntentContext, which: dict[str, Any]) -> bool:
    names_a_day = any("-" in at for at in which.get("at", ()))
    return names_a_day and any(timer["repeat"] for timer in await _listed(context, **which))


async def _has_rung(context: IntentContext, which: dict[str, Any]) -> bool:
    """Asked first, since a call that fails or is slow does not show that nothing rings."""
    return bool(await _listed(context, rung=True, **which))


async def _listed(context: IntentContext, **which: Any) -> list[dict[str, Any]]:
    return list((await context.call("timers", **which))["timers"])


def _in_short(told: list[str]) -> str:
    return sentences(*told[:_MOST_TOLD], msg("There are more.") if told[_MOST_TOLD:] else "")


def _state(timer: dict[str, Any]) -> str:
    name, seconds = capitalized(_name(timer)), timer["remaining_s"]
    left = duration(seconds if seconds < 3600 else seconds // 60 * 60)
    if timer["ringing"]:
        return msg("{name} is ringing.", name=name)
    if timer["paused"]:
        return msg("{name} is paused, with {left} left.", name=name, left=left)
    if timer["kind"] == "timer":
        return msg("{name} has {left} left.", name=name, left=left)
    if timer["repeat"]:
        return msg("{name} repeats, and next rings at {when}.", name=name, when=_due(timer))
    return msg("{name} rings in {left}, at {when}.", name=name, left=left, when=_due(timer))


def _name(timer: dict[str, Any]) -> str:
    if not (label := timer["label"]):
        return YOURS[timer["kind"]]
    return {
        "timer": msg("your {label} timer", label=label),
        "alarm": msg("your {label} alarm", label=label),
        "reminder": msg("your reminder, {label},", label=label),
    }[timer["kind"]]


def _due(timer: dict[str, Any]) -> str:
    due = datetime.fromisoformat(timer["due_at"])
    day = dated(f"{due:%A, %B %-d}", due, "MMMMEEEEd")
    return msg("{time} on {day}", time=dated(f"{due:%-I:%M %p}", due, "Hm"), day=day)


HANDLERS = by_name(
    *(set_timer, set_reminder, timer_without_a_time, timers, missed_timers, time, date),
    *(add_time, take_time, pause_timer, resume_timer, snooze, cancel_timer, cancel_timers),
)

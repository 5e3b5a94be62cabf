"""Timers, reminders and the time."""

from typing import Any

from earsight import clock
from earsight.intents.context import IntentContext, NotDone, by_name
from earsight.speech.grammar import plain

_MOST_TOLD = 5


async def set_timer(context: IntentContext) -> str:
    seconds = context.language.seconds(context.slots["duration"])
    if not seconds:
        raise NotDone("A timer needs a length above zero.")
    label = context.slots.get("label") or context.slots.get("name", "")
    return str(await context.call("set_timer", seconds=seconds, label=label))


async def set_reminder(context: IntentContext) -> str:
    if not (moment := context.language.moment(context.slots, clock.local())):
        raise NotDone("That is not a time of day.")
    label = context.slots.get("label", "")
    return str(await context.call("set_timer", at=f"{moment:%Y-%m-%dT%H:%M}", label=label))


async def timer_without_a_time(_: IntentContext) -> str:
    return "Say it with a length or a time, such as: set a timer for ten minutes."


async def timers(context: IntentContext) -> str:
    pending = await _pending(context)
    told = [
        f"{timer['label'] + ': ' if timer['label'] else ''}{_span(timer['remaining_s'])} left."
        for timer in pending[:_MOST_TOLD]
    ]
    return " ".join(told) + (" There are more." if pending[_MOST_TOLD:] else "")


async def cancel_timer(context: IntentContext) -> str:
    meant = await _pending(context)
    if name := context.slots.get("name"):
        meant = [timer for timer in meant if f" {plain(name)}" in f" {plain(timer['label'])}"]
    if duration := context.slots.get("duration"):
        meant = [t for t in meant if t["length_s"] == context.language.seconds(duration)]
    if not meant:
        raise NotDone("There is no such timer.")
    if len(meant) > 1:
        raise NotDone(f"There are {len(meant)}. Name one, or say: cancel all timers.")
    return str(await context.call("timers", cancel=str(meant[0]["id"])))


async def cancel_timers(context: IntentContext) -> str:
    await _pending(context)
    return str(await context.call("timers", cancel="*"))


async def time(_: IntentContext) -> str:
    return f"It is {clock.local():%-I:%M %p}."


async def date(_: IntentContext) -> str:
    return f"It is {clock.local():%A, %B %-d, %Y}."


async def _pending(context: IntentContext) -> list[dict[str, Any]]:
    if not (pending := (await context.call("timers"))["timers"]):
        raise NotDone("No timer is set.")
    return list(pending)


def _span(seconds: int) -> str:
    parts = []
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1):
        count, seconds = divmod(seconds, size)
        if count:
            parts.append(f"{count} {unit}{'s' * (count > 1)}")
    return " ".join(parts[:2]) or "No time"


HANDLERS = by_name(
    set_timer, set_reminder, timer_without_a_time, timers, cancel_timer, cancel_timers, time, date
)

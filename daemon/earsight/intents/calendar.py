"""Reads the calendar aloud. With no network, its copy on the device answers."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from earsight import clock
from earsight.i18n import capitalized, msg, plural, sentences
from earsight.intents.context import IntentContext, by_name
from earsight.tools.calendar.alarms import when_in_words

_MOST_SAID = 6
_DAYS_TO_SEARCH = 31


async def read_calendar(context: IntentContext) -> str | None:
    """What is left of today, or all of tomorrow."""
    day = clock.local().date() + timedelta("tomorrow" in context.slots)
    if not (answer := await _ask(context, day=str(day))):
        return None
    events = [each for each in answer["events"] if not each.get("over")]
    return _told(events, answer, unlisted=answer.get("later_events_not_listed", 0))


async def next_event(context: IntentContext) -> str | None:
    """With any that begin at the same time. One that lasts all day is never next."""
    if not (answer := await _ask(context, days=_DAYS_TO_SEARCH)):
        return None
    now = clock.local().replace(second=0, microsecond=0)
    ahead = [each for each in answer["events"] if not each.get("all_day") and _start(each) >= now]
    first = [each for each in ahead if each["start"] == ahead[0]["start"]]
    return _told(first, answer, unlisted=0 if first else answer.get("later_events_not_listed", 0))


async def _ask(context: IntentContext, **arguments: Any) -> Any:
    """None if no calendar is set up, since the model may then have another way to one."""
    if any(each.name == "calendar" for each in context.tools.declarations()):
        return await context.call("calendar", **arguments)
    return None


def _told(events: Sequence[Mapping[str, Any]], answer: Mapping[str, Any], unlisted: int) -> str:
    """The warnings come first, so that no title can pass for one."""
    said = [*map(_line, events[:_MOST_SAID])]
    if more := len(events[_MOST_SAID:]) + unlisted:
        said.append(plural("There is {count} more.", "There are {count} more.", more))
    return sentences(*answer.get("tell_the_wearer", ()), *(said or [msg("I find no events.")]))


def _line(event: Mapping[str, Any]) -> str:
    unknown_zone = "times_are_in_this_unknown_zone" in event
    when = when_in_words(_start(event), all_day="all_day" in event, unknown_zone=unknown_zone)
    title: str = event["title"]
    return capitalized(when) + f": {title.rstrip('.')}."


def _start(event: Mapping[str, Any]) -> datetime:
    """The tool gives it after the name of its day."""
    return datetime.fromisoformat(event["start"].partition(" ")[2])


HANDLERS = by_name(read_calendar, next_event)

"""The tools for timers, alarms and reminders."""

from collections.abc import Awaitable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from earsight import clock
from earsight.clock import iso_time
from earsight.timers.selection import Which
from earsight.timers.service import SNOOZE_S, ListedTimer, TimerChange, Timers
from earsight.timers.timer import LONGEST_S, TimerKind
from earsight.toolkit.tool import Effect, Plan, Tool, Transaction, planner
from earsight.types import ToolError

_MOST_LISTED = 50

Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Seconds = Annotated[float, Field(ge=0, le=LONGEST_S)]
TimerAction = Literal["cancel", "pause", "resume", "add", "snooze", "dismiss", "missed"]


class TimerTools:
    def __init__(self, service: Timers) -> None:
        self._service = service

    def tools(self) -> list[Tool]:
        unneeded = "at", "length_s", "cancel", "other_kind", "rung"
        return [
            planner(self.set_timer, caseless=True),
            planner(self.timers, caseless=True, undeclared=unneeded),
        ]

    def set_timer(
        self,
        seconds: Seconds = 0,
        label: Label = "",
        at: Label = "",
        kind: TimerKind | None = None,
        repeat: Label = "",
    ) -> Plan:
        """In seconds, or at a local HH:MM, fri HH:MM or YYYY-MM-DDTHH:MM.
        repeat: weekdays, every 2 hours, or an RRULE."""
        return self._plan(
            self._service.setting(seconds=seconds, at=at, repeat=repeat, label=label, kind=kind)
        )

    def timers(
        self,
        action: TimerAction | None = None,
        id: int | None = None,
        label: Label = "",
        seconds: Annotated[float, Field(ge=-LONGEST_S, le=LONGEST_S)] = 0,
        kind: TimerKind | None = None,
        at: Annotated[tuple[Label, ...], Field(max_length=20)] = (),
        length_s: Seconds = 0,
        cancel: Label = "",
        other_kind: TimerKind | None = None,
        rung: bool = False,
    ) -> Plan:
        """Get the time, timers, alarms and reminders. Or act on one; label * for all."""
        service = self._service
        if cancel and action not in (None, "cancel"):
            raise ToolError("Give either cancel or another action.", retry=True)
        if cancel:  # short for the action, with an id or a label
            action = "cancel"
            id, label = (int(cancel), "") if cancel.isdecimal() else (id, cancel)
        which = Which(id, [each for each in (kind, other_kind) if each], label, at, length_s)
        match action:
            case None if rung:
                return Plan(Effect.NONE, lambda: _listing(service.unanswered(which)))
            case None | "missed" if not seconds:
                missed = bool(action)
                return Plan(Effect.NONE, lambda: _listing(service.listing(which, missed=missed)))
            case "cancel" if not seconds:
                return self._plan(service.cancelling(which))
            case "pause" | "resume" if not seconds:
                return self._plan(service.adjusting(which, paused=action == "pause"))
            case "add" if seconds:
                return self._plan(service.adjusting(which, add_s=seconds))
            case "snooze" if seconds >= 0:
                return self._plan(service.snoozing(which, seconds or SNOOZE_S))
            case "dismiss" if not seconds:
                return Plan(Effect.LOCAL, partial(self._dismiss, which))
        raise ToolError("That length does not fit. Give seconds to add or snooze.", retry=True)

    def _plan(self, change: TimerChange) -> Plan:
        then = self._service.ringer.reconsider
        return Plan(Effect.LOCAL, Transaction(lambda db: change(db).summary, then))

    async def _dismiss(self, which: Which) -> str:
        return self._service.dismiss(which)


async def _listing(found: Awaitable[list[ListedTimer]]) -> dict[str, Any]:
    timers = [asdict(timer) for timer in await found]
    listing = {"now": iso_time(clock.read().wall), "timers": timers[:_MOST_LISTED]}
    more = len(timers) - _MOST_LISTED
    return listing | ({"later_ones_not_shown": more} if more > 0 else {})

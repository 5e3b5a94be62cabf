"""The routes for timers, alarms and reminders."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StrictBool

from earsight.api.route import route
from earsight.api.schemas import ApiError, Body, Listing, Numbered, Page, Response
from earsight.tasks.spec import Id
from earsight.timers.selection import Which
from earsight.timers.service import SNOOZE_S, TimerChange, Timers
from earsight.timers.timer import LONGEST_S, TimerKind

Seconds = Annotated[float, Field(strict=True, gt=0, le=LONGEST_S)]


class NewTimer(Body):
    seconds: Seconds | None = None
    at: str = Field("", max_length=100, description="HH:MM, fri HH:MM or YYYY-MM-DDTHH:MM, local")
    label: str = Field("", max_length=500)
    kind: TimerKind | None = None
    repeat: str | None = Field(None, max_length=500, description="As in: weekdays; or an RRULE")


class TimerEdit(Body):
    add_s: float = Field(0, strict=True, ge=-LONGEST_S, le=LONGEST_S)
    paused: StrictBool | None = None


class Snooze(Body):
    seconds: Seconds = SNOOZE_S


class TimerPage(Page):
    missed: bool = Field(False, description="List the missed ones instead")


class TimerResponse(Response):
    id: int
    kind: TimerKind
    label: str
    due_at: str | None = Field(description="Null while it is paused")
    remaining_s: int
    length_s: float | None = Field(description="Null if it is set for a time of day")
    paused: bool
    repeat: str | None
    ringing: bool
    missed: bool


@dataclass
class TimerApi:
    service: Timers

    @route("GET", "/v1/timers")
    async def timers(self, query: TimerPage) -> Listing[TimerResponse]:
        """The timers, alarms and reminders that are set, soonest first."""
        return query.cut(TimerResponse.each(await self.service.listing(missed=query.missed)))

    @route("POST", "/v1/timers")
    async def set_timer(self, body: NewTimer) -> TimerResponse:
        """Set a timer, an alarm or a reminder."""
        seconds, repeat = body.seconds or 0, body.repeat or ""
        return await self._apply(
            self.service.setting(
                seconds=seconds, at=body.at, repeat=repeat, label=body.label, kind=body.kind
            )
        )

    @route("PATCH", "/v1/timers/{id}")
    async def adjust_timer(self, id: Id, body: TimerEdit) -> TimerResponse:
        """Add or take away time, pause, or resume."""
        if not body.add_s and body.paused is None:
            raise ApiError(400, "invalid_request", "body: Give add_s or paused")
        return await self._apply(self.service.adjusting(Which(id), body.add_s, body.paused))

    @route("DELETE", "/v1/timers/{id}")
    async def cancel_timer(self, id: Id) -> Numbered:
        """Cancel one, with all its repeats, or drop one that was missed."""
        await self.service.apply(self.service.cancelling(Which(id)))
        return Numbered(id=id)

    @route("POST", "/v1/timers/{id}/dismiss")
    async def dismiss_timer(self, id: Id) -> Numbered:
        """Stop one that rings. If it repeats, it stays set."""
        self.service.dismiss(Which(id))
        return Numbered(id=id)

    @route("POST", "/v1/timers/{id}/snooze")
    async def snooze_timer(self, id: Id, body: Snooze) -> TimerResponse:
        """Have one that rings ring again later."""
        return await self._apply(self.service.snoozing(Which(id), body.seconds))

    async def _apply(self, change: TimerChange) -> TimerResponse:
        return TimerResponse.of(self.service.listed((await self.service.apply(change)).timers[-1]))

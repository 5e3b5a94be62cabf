"""The routes for what was sent and what it cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import AwareDatetime, Field

from earsight import clock
from earsight.control.models import Body, Listing, Page, Reply
from earsight.control.route import route


class Receipt(Protocol):
    async def lines(self, since: float, limit: int, offset: int) -> Sequence[object]: ...


class Bill(Protocol):
    async def statement(self, days: int) -> object: ...


class ReceiptPage(Page):
    since: AwareDatetime | None = None


class Days(Body):
    days: int = Field(default=30, ge=1, le=3660)


class Load(Reply):
    to: str
    why: str
    sound_s: float
    frames: int
    bytes: int


class ReceiptLine(Load):
    id: int
    at: str


class KindSpent(Reply):
    kind: str
    usd: float
    unreported_usd: float = Field(description="The part for which Gemini reported no usage")
    input_tokens: int
    output_tokens: int


class DaySpent(Reply):
    day: str
    usd: float
    kinds: list[KindSpent]


class Statement(Reply):
    today_usd: float
    reserved_usd: float = Field(description="Set aside for the tasks that are running")
    daily_usd: float
    estimated: bool
    note: str
    days: list[DaySpent]


@dataclass
class UsageApi:
    sent: Receipt
    bill: Bill

    @route("GET", "/v1/receipt")
    async def receipt(self, query: ReceiptPage) -> Listing[ReceiptLine]:
        """What left the device, newest first: a line for each minute, recipient and reason."""
        since = clock.read().stamp_at(query.since.timestamp()) if query.since else 0
        lines = await self.sent.lines(since, query.limit + 1, query.offset)
        return query.wrap(ReceiptLine.each(lines))

    @route("GET", "/v1/usage")
    async def usage(self, query: Days) -> Statement:
        """The estimated cost, by day and kind."""
        return Statement.of(await self.bill.statement(query.days))

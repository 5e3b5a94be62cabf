"""The routes for what was sent and what it cost."""

from dataclasses import dataclass

from pydantic import AwareDatetime, Field

from earsight import clock
from earsight.api.route import route
from earsight.api.schemas import Body, Listing, Page, Response
from earsight.storage.costs import CostTracker
from earsight.storage.receipt import Receipt


class ReceiptPage(Page):
    since: AwareDatetime | None = None


class Days(Body):
    days: int = Field(default=30, ge=1, le=3660)


class SentTotal(Response):
    to: str
    why: str
    sound_s: float
    frames: int
    bytes: int


class ReceiptLine(SentTotal):
    id: int
    at: str


class KindSpent(Response):
    kind: str
    usd: float
    unreported_usd: float = Field(description="The part for which Gemini reported no usage")
    input_tokens: int
    output_tokens: int


class DaySpent(Response):
    day: str
    usd: float
    kinds: list[KindSpent]


class Statement(Response):
    today_usd: float
    reserved_usd: float = Field(description="Set aside for the tasks that are running")
    daily_usd: float
    estimated: bool
    note: str
    days: list[DaySpent]


@dataclass
class UsageApi:
    sent: Receipt
    costs: CostTracker

    @route("GET", "/v1/receipt")
    async def receipt(self, query: ReceiptPage) -> Listing[ReceiptLine]:
        """What left the device, newest first: a line for each minute, recipient and reason."""
        since = clock.read().stamp_at(query.since.timestamp()) if query.since else 0
        lines = await self.sent.lines(since, query.limit + 1, query.offset)
        return query.wrap(ReceiptLine.each(lines))

    @route("GET", "/v1/usage")
    async def usage(self, query: Days) -> Statement:
        """The estimated cost, by day and kind."""
        return Statement.of(await self.costs.statement(query.days))

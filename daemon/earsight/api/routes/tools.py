"""The routes for what the tools have stored, and for the actions that wait for approval."""

from dataclasses import dataclass
from typing import Any

from pydantic import StrictBool

from earsight.api.route import route
from earsight.api.schemas import ApiError, Body, Listing, Page, Response
from earsight.storage.calls import ToolCall
from earsight.tools.approval import Approvals
from earsight.tools.toolbox import Toolbox


class TimerResponse(Response):
    id: int
    label: str
    due_at: str
    remaining_s: int
    length_s: float | None


class NamedList(Response):
    id: str
    size: int


class ListItem(Response):
    id: int
    item: str
    added_at: str


@dataclass
class RecordApi:
    records: Toolbox

    @route("GET", "/v1/timers")
    async def timers(self, query: Page) -> Listing[TimerResponse]:
        """The timers that are running, soonest first."""
        return query.cut(TimerResponse.each(await self.records.timers()))

    @route("GET", "/v1/lists")
    async def lists(self, query: Page) -> Listing[NamedList]:
        """The hundred longest lists."""
        sizes = await self.records.list_sizes()
        return query.cut([NamedList(id=name, size=size) for name, size in sizes.items()])

    @route("GET", "/v1/lists/{name}")
    async def list_items(self, name: str, query: Page) -> Listing[ListItem]:
        """The items of one list. A list that does not exist is empty."""
        return query.cut(ListItem.each(await self.records.list_items(name)))

    @route("GET", "/v1/calls")
    async def calls(self, query: Page) -> Listing[ToolCall]:
        """The journal of tool calls, newest first."""
        return query.cut(await self.records.calls(query.reach))


class Approval(Response):
    id: str
    tool: str
    arguments: dict[str, Any]
    action: str


class Decision(Body):
    approve: StrictBool


class Decided(Response):
    id: str
    approved: bool


@dataclass
class ApprovalApi:
    requests: Approvals

    @route("GET", "/v1/approvals")
    async def waiting(self, query: Page) -> Listing[Approval]:
        """The open requests. Each lapses after two minutes."""
        return query.cut(Approval.each(self.requests.open_requests()))

    @route("POST", "/v1/approvals/{id}")
    async def decide(self, id: str, body: Decision) -> Decided:
        """Approve or refuse one request."""
        if not self.requests.decide(id, body.approve, "endpoint"):
            raise ApiError(404, "not_found", f"No request {id!r} is open. It may have lapsed.")
        return Decided(id=id, approved=body.approve)

"""The routes for the journal of tool calls, and for the actions that wait for approval."""

from dataclasses import dataclass
from typing import Any

from pydantic import StrictBool

from earsight.api.route import route
from earsight.api.schemas import ApiError, Body, Listing, Page, Response
from earsight.storage.calls import ToolCall
from earsight.tools.approval import Approvals
from earsight.tools.toolbox import Toolbox


@dataclass
class RecordApi:
    records: Toolbox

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

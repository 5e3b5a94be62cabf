"""The routes for the actions that wait for approval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import StrictBool

from earsight.control.errors import ApiError
from earsight.control.models import Body, Listing, Page, Reply
from earsight.control.route import route


class Requests(Protocol):
    def open_requests(self) -> Sequence[object]: ...

    def decide(self, id: str, approve: bool, by: str) -> bool: ...


class Approval(Reply):
    id: str
    tool: str
    arguments: dict[str, Any]
    action: str


class Decision(Body):
    approve: StrictBool


class Decided(Reply):
    id: str
    approved: bool


@dataclass
class ApprovalApi:
    requests: Requests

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

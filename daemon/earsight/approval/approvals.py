"""The open requests. The wearer's answer to a read-back, or the endpoint, decides one."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from earsight.actions import Action, Verdict
from earsight.approval.wording import spoken, written
from earsight.events import Bus, Event
from earsight.ports import Announcement, Announcer

LAPSE_S = 120
MAX_OPEN = 8
MAX_READ_BACK = 450
"""Characters: about half a minute, past which nobody is still checking each word."""


@dataclass(frozen=True)
class Request:
    id: str
    tool: str
    arguments: dict[str, Any]
    action: str


@dataclass(frozen=True)
class ApprovalOpened(Event):
    type = "approval"
    id: str
    tool: str
    action: str


@dataclass(frozen=True)
class ApprovalClosed(Event):
    type = "approval_closed"
    id: str
    approved: bool
    by: str


class Approvals:
    """Implements `Approver`. Whoever asks tells the wearer what came of it, a lapse included."""

    def __init__(self, announcer: Announcer, bus: Bus, how_to: Callable[[str, str], str]) -> None:
        """`how_to` takes a goal and its command, and names a way that the devices have."""
        self._how_to = how_to
        self._announcer = announcer
        self._bus = bus
        self._open: dict[str, tuple[Request, asyncio.Future[Verdict]]] = {}

    def open_requests(self) -> list[Request]:
        return [request for request, verdict in self._open.values() if not verdict.done()]

    def decide(self, id: str, approve: bool, by: str) -> bool:
        """Return whether there was such a request, still open."""
        if id not in self._open or (verdict := self._open[id][1]).done():
            return False
        verdict.set_result(Verdict(approve, by))
        return True

    async def ask(self, tool: str, arguments: Mapping[str, Any], action: Action) -> Verdict:
        if len(self._open) >= MAX_OPEN:
            return Verdict(False, "", f"{MAX_OPEN} other requests are waiting for approval.")
        # A random id, so that an answer meant for an old request cannot land on a new one.
        request = Request(secrets.token_hex(4), tool, dict(arguments), written(action))
        decision: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._open[request.id] = request, decision
        self._bus.publish(ApprovalOpened(request.id, tool, request.action))
        reading = asyncio.create_task(self._read_back(request.id, action))
        verdict = Verdict(False, "", "Nobody approved it within two minutes.")
        try:
            await asyncio.wait([decision], timeout=LAPSE_S)
            if decision.done():
                verdict = decision.result()
            return verdict
        finally:
            reading.cancel()
            del self._open[request.id]
            self._bus.publish(ApprovalClosed(request.id, verdict.approved, verdict.by))

    async def _read_back(self, id: str, action: Action) -> None:
        if len(action.subject) > MAX_READ_BACK or len(words := spoken(action)) > MAX_READ_BACK:
            await self._announcer.announce(
                Announcement(
                    f"A request to {action.verb} is too long to read out. "
                    "To see it, run earsight approve."
                )
            )
            return
        how = self._how_to("approve", "earsight approve")
        verdict = await self._announcer.confirm(f"May I {words}? {how}")
        if verdict:
            self.decide(id, verdict.approved, verdict.by)

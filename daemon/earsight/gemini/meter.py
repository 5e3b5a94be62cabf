"""The meter on one Live connection: it records what leaves and what that costs, and can refuse."""

from contextvars import ContextVar
from typing import Any

from google.genai import types
from websockets.asyncio.client import ClientConnection

from earsight.budget import SEARCH_USD, Budget, OverBudget
from earsight.events import Bus, Sent, Usage
from earsight.gemini.estimate import Estimate
from earsight.live import Cause, Fault

GOOGLE = "Google"
REPORT_EVERY_S = 1
"""Of sound. All else is reported as it goes."""


class Meter:
    def __init__(self, bus: Bus, budget: Budget | None, estimate: Estimate) -> None:
        self._bus = bus
        self._budget = budget
        self.estimate = estimate
        self.unreported_bytes = 0
        self._unreported_sound_s = 0.0
        self._queries: set[str] = set()
        self._searches_charged = 0

    def refusal(self) -> Fault | None:
        try:
            if self._budget:
                self._budget.admit()
        except OverBudget as over:
            return Fault(Cause.SPENT, over.message, over.fix)
        return None

    def sent(self, *, characters: int = 0, sound_s: float = 0, frames: int = 0) -> None:
        self.estimate.sent(characters=characters, sound_s=sound_s, frames=frames)
        self._unreported_sound_s += sound_s
        if not sound_s or self._unreported_sound_s >= REPORT_EVERY_S:
            self._report(frames)

    def charge_searches(self, content: types.LiveServerContent | None) -> None:
        """Each distinct query of a turn is billed. Sources with no query count as one."""
        if not content:
            return
        if grounding := content.grounding_metadata:
            self._queries.update(filter(None, grounding.web_search_queries or ()))
            searches = len(self._queries) or int(bool(grounding.grounding_chunks))
            if (new := searches - self._searches_charged) > 0:
                self._searches_charged = searches
                self._bus.publish(Usage(0, 0, new * SEARCH_USD, "search"))
        if content.turn_complete:
            self._queries, self._searches_charged = set(), 0

    def close(self) -> None:
        self._report()
        if guess := self.estimate.close():
            self._bus.publish(guess)

    def _report(self, frames: int = 0) -> None:
        if size := self.unreported_bytes:
            self._bus.publish(Sent(GOOGLE, "conversation", size, self._unreported_sound_s, frames))
            self.unreported_bytes, self._unreported_sound_s = 0, 0


dialling: ContextVar[Meter] = ContextVar("dialling")
"""The SDK makes the socket itself, and this is how the socket finds its meter."""


class MeteredSocket(ClientConnection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._meter = dialling.get()

    async def send(self, message: Any, *arguments: Any, **options: Any) -> None:
        await super().send(message, *arguments, **options)
        self._meter.unreported_bytes += len(message)  # JSON, in ASCII

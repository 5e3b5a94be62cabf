"""Records what one Live connection sends and costs, and estimates that when Gemini never says."""

from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from google.genai import types
from websockets.asyncio.client import ClientConnection

from earsight.events import Bus, Sent, Usage
from earsight.gemini import live
from earsight.gemini.endpoint import GOOGLE
from earsight.gemini.live import Cause, LiveError
from earsight.gemini.models import Prices
from earsight.gemini.prices import Tokens
from earsight.storage.costs import SEARCH_USD, CostTracker, OverBudget
from earsight_drivers.types import SPEAKER_BYTES_PER_S

REPORT_EVERY_S = 1
"""Of audio. All else is reported as it goes."""

TOKENS_PER_S = 25
FRAME_TOKENS = 272
CHARACTERS_PER_TOKEN = 4
OVERHEAD = Tokens(text_in=300, audio_in=222)
"""What each recorded generation was billed for, beyond what had been sent."""


class Estimate:
    """One connection's. Each turn is billed for all that came before it."""

    def __init__(self, prices: Prices, prompt_characters: int) -> None:
        self._prices = prices
        self._context = OVERHEAD
        self._spoken = self._written = 0.0
        self._open = False
        """The model has been at work since it last reported."""
        self._reported = False
        self._guessed_usd = 0.0
        self.sent(characters=prompt_characters)

    def sent(self, *, characters: int = 0, sound_s: float = 0, frames: int = 0) -> None:
        self._context += Tokens(
            text_in=characters / CHARACTERS_PER_TOKEN,
            audio_in=sound_s * TOKENS_PER_S,
            image_in=frames * FRAME_TOKENS,
        )

    def asked(self) -> None:
        self._open, self._guessed_usd = True, 0

    def received(self, event: live.LiveEvent) -> list[live.LiveEvent]:
        """The event, with the usage that a turn lacks put before its end."""
        if isinstance(event, Usage):
            # If it comes after its turn's end, the guess has been charged already.
            late = self._guessed_usd > 0
            event = replace(event, usd=max(0, event.usd - self._guessed_usd))
            self._settle()
            self._reported = not late
        elif isinstance(event, live.Output):
            self.asked()
            if isinstance(event, live.Audio):
                self._spoken += len(event.pcm) / SPEAKER_BYTES_PER_S * TOKENS_PER_S
            elif isinstance(event, live.Said):
                self._written += len(event.text) / CHARACTERS_PER_TOKEN
        elif isinstance(event, live.TurnComplete):
            reported, self._reported = self._reported, False
            if not reported and (guess := self.close()):
                return [guess, event]
        return [event]

    def close(self) -> Usage | None:
        """The usage of a turn that has reported none."""
        if not self._open:
            return None
        tokens = self._context + Tokens(text_out=self._written, audio_out=self._spoken)
        guess = replace(tokens.usage(self._prices), reported=False)
        self._settle()
        self._guessed_usd = guess.usd
        return guess

    def _settle(self) -> None:
        self._context += Tokens(audio_in=self._spoken, text_in=self._written)
        self._spoken = self._written = self._guessed_usd = 0
        self._open = False


class Meter:
    def __init__(
        self, bus: Bus, budget: CostTracker | None, estimate: Estimate, *, interpreting: bool
    ) -> None:
        self._bus = bus
        self._why = "interpreting" if interpreting else "conversation"
        self._kind = "interpret" if interpreting else "live"
        self._budget = budget
        self.estimate = estimate
        self.unreported_bytes = 0
        self._unreported_audio_s = 0.0
        self._queries: set[str] = set()
        self._searches_charged = 0

    def refusal(self) -> LiveError | None:
        try:
            if self._budget:
                self._budget.admit()
        except OverBudget as over:
            return LiveError(Cause.SPENT, over.message, over.fix)
        return None

    def sent(self, *, characters: int = 0, sound_s: float = 0, frames: int = 0) -> None:
        self.estimate.sent(characters=characters, sound_s=sound_s, frames=frames)
        self._unreported_audio_s += sound_s
        if not sound_s or self._unreported_audio_s >= REPORT_EVERY_S:
            self._report(frames)

    def received(self, event: live.LiveEvent) -> list[live.LiveEvent]:
        events = self.estimate.received(event)
        return [replace(e, kind=self._kind) if isinstance(e, Usage) else e for e in events]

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
            self._bus.publish(replace(guess, kind=self._kind))

    def _report(self, frames: int = 0) -> None:
        if size := self.unreported_bytes:
            self._bus.publish(Sent(GOOGLE, self._why, size, self._unreported_audio_s, frames))
            self.unreported_bytes, self._unreported_audio_s = 0, 0


current_meter: ContextVar[Meter] = ContextVar("current_meter")
"""The SDK makes the socket itself, and this is how the socket finds its meter."""


class MeteredSocket(ClientConnection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._meter = current_meter.get()

    async def send(self, message: Any, *arguments: Any, **options: Any) -> None:
        await super().send(message, *arguments, **options)
        self._meter.unreported_bytes += len(message)  # JSON, in ASCII

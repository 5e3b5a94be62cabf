"""Works out what a turn cost when Gemini never says, as when the connection ends first; no I/O."""

from dataclasses import replace

from earsight import live
from earsight.events import Usage
from earsight.gemini.models import Prices
from earsight.gemini.pricing import Tokens
from earsight_drivers.types import SPEAKER_BYTES_PER_S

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

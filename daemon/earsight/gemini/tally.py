"""Counts what one Live connection sends, at the socket."""

from contextvars import ContextVar
from typing import Any

from websockets.asyncio.client import ClientConnection

from earsight.events import Bus, Sent

GOOGLE = "Google"
REPORT_EVERY_S = 1
"""Of sound. All else is reported as it goes."""


class Tally:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._sound_s = 0.0
        self.bytes = 0

    def add(self, *, sound_s: float = 0, frames: int = 0) -> None:
        self._sound_s += sound_s
        if self.bytes and (not sound_s or self._sound_s >= REPORT_EVERY_S):
            self._bus.publish(Sent(GOOGLE, "conversation", self.bytes, self._sound_s, frames))
            self.bytes, self._sound_s = 0, 0


dialling: ContextVar[Tally] = ContextVar("dialling")
"""The SDK makes the socket itself, and this is how the socket finds its tally."""


class TalliedSocket(ClientConnection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._tally = dialling.get()

    async def send(self, message: Any, *arguments: Any, **options: Any) -> None:
        await super().send(message, *arguments, **options)
        self._tally.bytes += len(message)  # JSON, in ASCII

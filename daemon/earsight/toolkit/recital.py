"""Plays something long on a tool's behalf, since a recital waits for the tool's turn to end."""

import asyncio
from collections.abc import Sequence

from earsight.types import Announcer, Piece


class Recital:
    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._playing: asyncio.Task[None] | None = None
        self.left: Sequence[Piece] = ()
        """The pieces from the one that the wearer cut off."""

    async def run(self) -> None:
        """Cancelling it withdraws what is playing."""
        try:
            await asyncio.Future()
        finally:
            self._stop()

    def start(self, pieces: Sequence[Piece]) -> None:
        """In place of the last."""
        self._stop()
        self.left = pieces
        self._playing = asyncio.create_task(self._play(pieces))

    def _stop(self) -> None:
        if self._playing:
            self._playing.cancel()

    async def _play(self, pieces: Sequence[Piece]) -> None:
        self.left = pieces[await self._announcer.recite(pieces) :]

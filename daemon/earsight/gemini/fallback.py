"""Answers a question through the Interactions API, which keeps nothing of it."""

import asyncio

from earsight.gemini.interactions import (
    InteractionError,
    InteractionRequest,
    Interactions,
    InteractionStatus,
    Media,
)
from earsight.gemini.live import Cause, LiveError
from earsight.i18n import msg
from earsight_drivers.types import MIC_RATE, as_wav

ANSWER_S = 20


class GeminiFallback:
    def __init__(self, service: Interactions) -> None:
        self._service = service

    async def answer(
        self, *, text: str | None, audio: bytes, jpeg: bytes | None, instruction: str
    ) -> str:
        """`audio` is the question if `text` is None. Raises `LiveError`, in bounded time."""
        media = [Media(jpeg)] if jpeg else []
        if text is None:
            media.append(Media(as_wav(audio, MIC_RATE), "audio/wav"))
        try:
            async with asyncio.timeout(ANSWER_S):
                reply = await self._service.create(
                    InteractionRequest("answer", instruction, text or "", media)
                )
        except TimeoutError:
            raise LiveError(Cause.STALLED, msg("Gemini stopped responding.")) from None
        except InteractionError as failure:
            raise LiveError(Cause.DECLINED, failure.message, failure.fix) from None
        # Half of an answer could mean the opposite of the whole.
        if reply.phase is not InteractionStatus.DONE or not reply.text.strip():
            raise LiveError(Cause.EMPTY, msg("Gemini gave no answer."))
        return reply.text.strip()

"""Answers a question through the Interactions API, which keeps nothing of it."""

import asyncio

from earsight.interactions import Failure, Interactions, Media, Phase, Request
from earsight.live import Cause, Fault
from earsight.wav import as_wav
from earsight_drivers.types import MIC_RATE

ANSWER_S = 20


class GeminiFallback:
    """Implements `ports.Fallback`."""

    def __init__(self, service: Interactions) -> None:
        self._service = service

    async def answer(
        self, *, text: str | None, audio: bytes, jpeg: bytes | None, instruction: str
    ) -> str:
        media = [Media(jpeg)] if jpeg else []
        if text is None:
            media.append(Media(as_wav(audio, MIC_RATE), "audio/wav"))
        try:
            async with asyncio.timeout(ANSWER_S):
                reply = await self._service.create(
                    Request("answer", instruction, text or "", media)
                )
        except TimeoutError:
            raise Fault(Cause.STALLED, "Gemini stopped responding.") from None
        except Failure as failure:
            raise Fault(Cause.DECLINED, failure.message, failure.fix) from None
        # Half of an answer could mean the opposite of the whole.
        if reply.phase is not Phase.DONE or not reply.text.strip():
            raise Fault(Cause.EMPTY, "Gemini gave no answer.")
        return reply.text.strip()

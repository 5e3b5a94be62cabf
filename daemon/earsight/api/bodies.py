"""Request bodies, read and parsed within a fixed amount of memory."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TypeVar

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import TypeAdapter, ValidationError

from earsight.api.schemas import ApiError, invalid
from earsight.worker import footprint
from earsight.worker.process import Worker

T = TypeVar("T")

SMALL_BODY = 2**20
MEDIA_BODY = 40 * 2**20
"""The limit for a body that may hold a picture or audio."""
STALLED_S = 30
MOST_PUNCTUATION = 50_000
"""Commas and opening brackets, which bound the values. Each value takes some hundred bytes."""

_UNCOUNTED = 2**16
"""So short a body never waits behind an upload."""
_LIGHT_BYTES, _LIGHT_PUNCTUATION = 4 * 2**20, 10_000
"""Parsing more can take the memory that the worker has."""
_ALLOWANCE = 8 * 2**20
"""What can be held beside the worker's models. A larger body goes alone, and ends the worker."""


class Bodies:
    """Routes with the same limit share an allowance. A body waits, unread, until it fits."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._held: dict[int, int] = {}
        self._freed = asyncio.Event()

    async def read(self, request: web.Request, limit: int, until: AsyncExitStack) -> bytes:
        """The bytes count as held until the stack is closed, since what was parsed is as large."""
        body = io.BytesIO()  # it gives up its bytes with no copy, which would hold the event loop
        stated = None if "Content-Encoding" in request.headers else request.content_length
        counted = False
        while max(body.tell(), request.content_length or 0) <= limit:
            if body.tell() > _UNCOUNTED and not counted:
                await until.enter_async_context(self._holding(stated or limit, limit))
                counted = True
            if not (chunk := await _next_chunk(request)):
                return body.getvalue()
            body.write(chunk)
        raise ApiError(413, "too_large", f"The body is over the limit of {limit // 1024} KiB.")

    async def parse(self, body: bytes, wanted: TypeAdapter[T]) -> T:
        punctuation = await asyncio.to_thread(lambda: sum(map(body.count, b",[{")))
        if punctuation > MOST_PUNCTUATION:
            message = f"The body has over {MOST_PUNCTUATION:,} commas and brackets."
            raise ApiError(413, "too_large", message)
        is_light = len(body) <= _LIGHT_BYTES and punctuation <= _LIGHT_PUNCTUATION
        work = partial(_validated, body, wanted)
        return await (asyncio.to_thread(work) if is_light else self._worker.run_exclusively(work))

    @asynccontextmanager
    async def _holding(self, size: int, limit: int) -> AsyncIterator[None]:
        while (held := self._held.get(limit, 0)) and held + size > min(limit, _ALLOWANCE):
            self._freed.clear()
            await self._freed.wait()
        self._held[limit] = held + size
        try:
            if size > _ALLOWANCE:
                await self._worker.run_exclusively(lambda: None)
            yield
        finally:
            self._held[limit] -= size
            self._freed.set()
            if size > _ALLOWANCE:  # once the request has unwound, whose traceback may hold it
                asyncio.get_running_loop().call_soon(footprint.shrink)


def _validated(body: bytes, wanted: TypeAdapter[T]) -> T:
    try:
        return wanted.validate_json(body)
    except ValidationError as error:
        reason = str(invalid(error))
    # Out here, or the refusal would keep the error alive, which holds a copy of the input.
    raise ApiError(400, "invalid_request", reason)


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALLED_S):
            return await request.content.readany()
    except TimeoutError:
        raise ApiError(408, "timeout", f"The body stalled for {STALLED_S} s.") from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise ApiError(400, "invalid_request", "body: it is not encoded as it says") from None

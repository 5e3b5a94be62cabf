"""The one way out for every request. It never retries, and says whether anything was sent."""

import asyncio
import io
import json
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError

from earsight.events import Bus, Sent
from earsight.gemini.interactions import failures
from earsight.gemini.meter import GOOGLE
from earsight.interactions import Failure

HOST = "https://generativelanguage.googleapis.com"
LARGEST_REPLY = 48 * 2**20
CONNECT_S = 10
UPKEEP = Sent(GOOGLE, "following or clearing a task", 0)
"""What goes on the receipt for a request that says no better."""

Json = dict[str, Any]


class Reply:
    def __init__(self, response: aiohttp.ClientResponse, key: str) -> None:
        self._response = response
        self._key = key
        self.streamed = response.content_type == "text/event-stream"

    async def content(self) -> bytes:
        content = bytearray()
        async for chunk in self._response.content.iter_any():
            content += chunk
            _check_size(len(content))
        return bytes(content)

    async def json(self) -> Json:
        return await self._parsed(await self.content() or b"{}")

    async def events(self) -> AsyncIterator[Json]:
        size, data = 0, b""
        while line := await self._response.content.readline(max_line_length=LARGEST_REPLY):
            _check_size(size := size + len(line))
            if line.startswith(b"data:"):
                data += line.removeprefix(b"data:")
            elif data and line.isspace():
                if data.strip() == b"[DONE]":
                    return
                yield await self._parsed(data)
                data = b""

    async def refusal(self) -> Failure:
        try:
            error = (await self.json())["error"]
            code, message = str(error.get("code", "")), str(error.get("message", ""))
        except (ValueError, LookupError, AttributeError):  # a proxy's own page
            code = message = ""
        retry_after = self._response.headers.get("Retry-After", "")
        return failures.refused(
            self._response.status, code, message.replace(self._key, "…"), retry_after
        )

    async def _parsed(self, text: bytes) -> Json:
        value = await asyncio.to_thread(json.loads, text)
        # Google's front end wraps its own errors in a list.
        value = value[0] if value and isinstance(value, list) else value
        if not isinstance(value, dict):
            raise ValueError("not a JSON object")
        return value


class Wire:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._tls: ssl.SSLContext | None = None

    @asynccontextmanager
    async def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        entry: Sent = UPKEEP,
        query: Mapping[str, str] | None = None,
        within_s: float = 60,
        before: Callable[[], Awaitable[None]] | None = None,
    ) -> AsyncIterator[Reply]:
        """A reply that cannot be read, inside the block too, is a failure like a lost one."""
        key, sent = _key(), False
        self._tls = self._tls or await asyncio.to_thread(ssl.create_default_context)
        data = await asyncio.to_thread(lambda: body and json.dumps(body).encode())

        async def connected(*_: object) -> None:
            nonlocal sent
            if before:
                await before()
            sent = True
            self._bus.publish(replace(entry, bytes=len(data or b"") or len(path)))

        trace = aiohttp.TraceConfig()
        trace.on_connection_create_end.append(connected)
        base = os.environ.get("GOOGLE_GEMINI_BASE_URL") or HOST
        try:
            # A new connection each time: one that died in a pool would put a create in doubt.
            async with (
                aiohttp.ClientSession(trace_configs=[trace], trust_env=True) as session,
                session.request(
                    method,
                    f"{base.rstrip('/')}/v1beta/{path}",
                    params=query,
                    data=data and aiohttp.BytesIOPayload(io.BytesIO(data)),
                    headers={"x-goog-api-key": key, "Content-Type": "application/json"},
                    ssl=self._tls,
                    allow_redirects=False,  # the key would go along
                    timeout=aiohttp.ClientTimeout(total=within_s, connect=CONNECT_S),
                ) as response,
            ):
                reply = Reply(response, key)
                if response.status >= 300:
                    raise await reply.refusal()
                yield reply
        except (aiohttp.ClientError, HttpProcessingError, OSError, *_UNREADABLE) as error:
            # Only the type, since the message may quote a header or an address.
            raise (failures.lost if sent else failures.offline)(type(error).__name__) from None


_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


def _key() -> str:
    """From the variables that the SDK reads, in its order."""
    vertex = os.environ.get("GOOGLE_GENAI_USE_ENTERPRISE") or os.environ.get(
        "GOOGLE_GENAI_USE_VERTEXAI", ""
    )
    if vertex.lower() in ("true", "1"):
        raise failures.on_vertex()
    key = os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY", "")
    if not key.strip():
        raise failures.no_key()
    return key.strip()


def _check_size(size: int) -> None:
    if size > LARGEST_REPLY:
        raise failures.too_large(LARGEST_REPLY)

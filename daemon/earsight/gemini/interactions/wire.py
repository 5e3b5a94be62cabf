"""The one way out for every request. It never retries, and says whether anything was sent."""

import asyncio
import io
import json
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError

from earsight.events import Bus, Sent
from earsight.gemini.endpoint import Endpoint, api_key, endpoint, on_vertex, redacted
from earsight.gemini.faults import log_unexpected, network_fix
from earsight.gemini.interactions import failures
from earsight.gemini.meter import GOOGLE
from earsight.interactions import Failure, Reason
from earsight.live import Fault
from earsight.proxy import Proxy

LARGEST_REPLY = 48 * 2**20
CONNECT_S = 10
UPKEEP = Sent(GOOGLE, "following or clearing a task", 0)
"""What goes on the receipt for a request that says no better."""

Json = dict[str, Any]

_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""From a parser, these mean a reply of an unknown shape. From anywhere else they mean a bug."""


@contextmanager
def parsing() -> Iterator[None]:
    try:
        yield
    except _WRONG_SHAPE as error:
        log_unexpected(error)
        raise failures.unreadable() from None


class Reply:
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response
        self.streamed = response.content_type == "text/event-stream"

    async def content(self) -> bytes:
        content = bytearray()
        async for chunk in self._response.content.iter_any():
            content += chunk
            _check_size(len(content))
        return bytes(content)

    async def json(self) -> Json:
        content = await self.content()
        with parsing():
            return await _parsed(content or b"{}")

    async def events(self) -> AsyncIterator[Json]:
        size, data = 0, b""
        while line := await self._response.content.readline(max_line_length=LARGEST_REPLY):
            _check_size(size := size + len(line))
            if line.startswith(b"data:"):
                data += line.removeprefix(b"data:")
            elif data and line.isspace():
                if data.strip() == b"[DONE]":
                    return
                with parsing():
                    event = await _parsed(data)
                yield event
                data = b""

    async def refusal(self) -> Failure:
        try:
            error = (await _parsed(await self.content()))["error"]
            code, message = str(error.get("code", "")), str(error.get("message", ""))
        except _WRONG_SHAPE:  # a proxy's own page
            code = message = ""
        retry_after = self._response.headers.get("Retry-After", "")
        return failures.refused(self._response.status, code, redacted(message), retry_after)


async def _parsed(text: bytes) -> Json:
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
        """What fails inside the block is a `Failure` too, for the request may have been taken."""
        (key, to), sent = _access(), False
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
        route, network_errors = _route(to.proxy)
        try:
            # A new connection each time: one that died in a pool would put a create in doubt.
            async with (
                aiohttp.ClientSession(trace_configs=[trace], **route) as session,
                session.request(
                    method,
                    f"{to.url}/v1beta/{path}",
                    params=query,
                    data=data and aiohttp.BytesIOPayload(io.BytesIO(data)),
                    headers={"x-goog-api-key": key, "Content-Type": "application/json"},
                    ssl=self._tls,
                    allow_redirects=False,  # the key would go along
                    timeout=aiohttp.ClientTimeout(total=within_s, connect=CONNECT_S),
                ) as response,
            ):
                reply = Reply(response)
                if response.status >= 300:
                    raise await reply.refusal()
                yield reply
        except network_errors as error:
            fix = network_fix(getattr(error, "certificate_error", error), to.proxy)
            raise (failures.lost if sent else failures.offline)(fix) from None
        except _WRONG_SHAPE as error:
            log_unexpected(error)
            raise failures.internal(sent=sent) from None


def _access() -> tuple[str, Endpoint]:
    if on_vertex():
        raise failures.on_vertex()
    try:
        if not (key := api_key()):
            raise failures.no_key()
        return key, endpoint()
    except Fault as fault:
        raise Failure(Reason.ACCESS, fault.message, fault.fix) from None


def _route(proxy: Proxy | None) -> tuple[dict[str, Any], tuple[type[Exception], ...]]:
    """The options that take a session through the proxy, and how that network can fail."""
    errors = aiohttp.ClientError, HttpProcessingError, OSError, EOFError
    if not (proxy and proxy.is_socks):
        return {"proxy": proxy and proxy.url}, errors
    import aiohttp_socks as socks

    connector = socks.ProxyConnector.from_url(proxy.url.replace("socks5h", "socks5", 1), rdns=True)
    socks_errors = socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError
    return {"connector": connector}, errors + socks_errors


def _check_size(size: int) -> None:
    if size > LARGEST_REPLY:
        raise failures.too_large(LARGEST_REPLY)

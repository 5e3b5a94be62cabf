"""Sends every request once, and says what a failure means and whether anything was sent."""

import asyncio
import io
import json
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError

from earsight import clock
from earsight.config.proxy import Proxy
from earsight.events import Bus, Sent
from earsight.gemini.endpoint import GOOGLE, Endpoint, api_key, endpoint, on_vertex, redacted
from earsight.gemini.interactions import InteractionError, Json, Reason
from earsight.gemini.live import LiveError
from earsight.gemini.live.errors import (
    KEY_FIX,
    NO_QUOTA,
    NO_QUOTA_FIX,
    has_zero_limit,
    log_unexpected,
    network_fix,
    quoted,
)
from earsight.i18n import msg

LARGEST_REPLY = 48 * 2**20
CONNECT_S = 10
UPKEEP = Sent(GOOGLE, "following or clearing a task", 0)
"""What goes on the receipt for a request that says no better."""

_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""From a parser, these mean a reply of an unknown shape. From anywhere else they mean a bug."""

DAY_S = 86_400
QUOTA_RESETS_S = 8 * 3600 + 60
"""Into the UTC day: just past midnight in California, or in summer an hour later."""


@contextmanager
def parsing() -> Iterator[None]:
    try:
        yield
    except _WRONG_SHAPE as error:
        log_unexpected(error)
        raise unreadable() from None


class HttpResponse:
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

    async def refusal(self) -> InteractionError:
        try:
            error = (await _parsed(await self.content()))["error"]
            code, message = str(error.get("code", "")), str(error.get("message", ""))
        except _WRONG_SHAPE:  # a proxy's own page
            code = message = ""
        retry_after = self._response.headers.get("Retry-After", "")
        return refused(self._response.status, code, redacted(message), retry_after)


class Transport:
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
    ) -> AsyncIterator[HttpResponse]:
        """A failure in the block is an `InteractionError` too: the request may have been taken."""
        (key, to), sent = access(), False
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
                reply = HttpResponse(response)
                if response.status >= 300:
                    raise await reply.refusal()
                yield reply
        except network_errors as error:
            fix = network_fix(getattr(error, "certificate_error", error), to.proxy)
            raise (lost if sent else offline)(fix) from None
        except _WRONG_SHAPE as error:
            log_unexpected(error)
            raise internal(sent=sent) from None


def access() -> tuple[str, Endpoint]:
    if on_vertex():
        raise vertex_error()
    try:
        if not (key := api_key()):
            raise no_key()
        return key, endpoint()
    except LiveError as fault:
        raise InteractionError(Reason.ACCESS, fault.message, fault.fix) from None


def refused(status: int, code: str, said: str, retry_after: str) -> InteractionError:
    reason, message, fix = _meaning(status, code, said)
    wait_s = _seconds(retry_after)
    if (status, code) == (429, "quota_exceeded"):
        wait_s = wait_s or (QUOTA_RESETS_S - clock.read().wall) % DAY_S
    fix += quoted(said) or f" (HTTP {status})"
    return InteractionError(reason, message, fix.strip(), wait_s, said=said)


def offline(fix: str) -> InteractionError:
    return InteractionError(Reason.OFFLINE, msg("I can't reach Gemini."), fix)


def lost(fix: str) -> InteractionError:
    return InteractionError(Reason.IN_DOUBT, msg("Gemini's reply was lost."), fix)


def unreadable() -> InteractionError:
    return InteractionError(
        Reason.IN_DOUBT, msg("I could not read Gemini's reply."), "See the log."
    )


def internal(*, sent: bool) -> InteractionError:
    reason = Reason.IN_DOUBT if sent else Reason.REFUSED
    return InteractionError(reason, msg("I hit an internal error."), "See the log.")


def too_large(limit: int) -> InteractionError:
    return InteractionError(
        Reason.REFUSED,
        msg("Gemini's reply is over the limit of {limit} MiB.", limit=limit // 2**20),
    )


def no_key() -> InteractionError:
    return InteractionError(Reason.ACCESS, msg("This needs a Gemini API key."), KEY_FIX)


def vertex_error() -> InteractionError:
    return InteractionError(Reason.ACCESS, msg("This does not work through Vertex AI."), KEY_FIX)


async def _parsed(text: bytes) -> Json:
    value = await asyncio.to_thread(json.loads, text)
    # Google's front end wraps its own errors in a list.
    value = value[0] if value and isinstance(value, list) else value
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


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
        raise too_large(LARGEST_REPLY)


def _meaning(status: int, code: str, said: str) -> tuple[Reason, str, str]:
    """The reason, what the wearer hears, and what to do about it."""
    wait = "Wait for it to reset, or raise it in Google AI Studio."
    match status, code:
        case 429, _ if has_zero_limit(said):
            return Reason.ACCESS, NO_QUOTA, NO_QUOTA_FIX
        case 429, "quota_exceeded":
            return Reason.QUOTA, msg("Today's Gemini quota is used up."), wait
        case 429, _ if "exceeded your current quota" in said.lower():
            return Reason.QUOTA, msg("The Gemini quota is used up."), wait
        case 429, _:
            return Reason.BUSY, msg("Gemini is busy."), "Wait a minute."
        case 402, _:
            return (
                Reason.ACCESS,
                msg("The Gemini credit is used up."),
                "Add credit in Google AI Studio.",
            )
        case _ if status in (401, 403) or "api key" in said.lower():
            return Reason.ACCESS, msg("Gemini refused the API key."), KEY_FIX
        case 404, "model_not_found":
            return (
                Reason.REFUSED,
                msg("Gemini does not have the chosen model."),
                "Check [tasks.models].",
            )
        case 404, _:
            return Reason.GONE, msg("Gemini has no record of it."), ""
        case _ if status >= 500 or status == 408 or code == "aborted":
            return Reason.IN_DOUBT, msg("Gemini had an error."), ""
        case _:
            return Reason.REFUSED, msg("Gemini rejected the request."), ""


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return min(int(retry_after), DAY_S)
        return min(
            max(0, parsedate_to_datetime(retry_after).timestamp() - clock.read().wall), DAY_S
        )
    return 0

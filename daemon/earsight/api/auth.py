"""Checks each request's host, origin, token and scope, and limits failed logins."""

import asyncio
import ipaddress
import socket
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from earsight.api.route import BY_OWNER, ON_REVOKED
from earsight.api.schemas import ApiError
from earsight.api.tokens import OWNER, SCOPES, Holder, ScopedToken, TokenStore, digest
from earsight.clock import now
from earsight.config.settings import ControlSettings

REQUEST_GAP_S = 0.005
"""Requests start this far apart, so that a burst of them cannot hold up the audio."""

MOST_GUESSES = 20
GUESSES_KEPT_S = 60
MOST_ADDRESSES = 1024
ON_REVOKED_S = 1


SENDER = web.RequestKey("sender", str)
"""The name by which the wearer knows the token's holder."""

SUBPROTOCOL = "earsight"
_TOKEN_SUBPROTOCOL = "bearer."


class FailedLogins:
    """The wrong secrets that each address has lately sent. The same one again is no new guess."""

    def __init__(self) -> None:
        self._by_address: OrderedDict[str | None, dict[bytes, float]] = OrderedDict()

    def note(self, address: str | None, secret: str) -> None:
        self.refuse_if_too_many(address)
        self._by_address[address] = self._recent(address) | {digest(secret): now()}
        if len(self._by_address) > MOST_ADDRESSES:
            self._by_address.popitem(last=False)

    def refuse_if_too_many(self, address: str | None) -> None:
        if len(self._recent(address)) >= MOST_GUESSES:
            message = f"{MOST_GUESSES} logins have failed. Wait {GUESSES_KEPT_S} seconds."
            raise ApiError(429, "too_many_failures", message)

    def _recent(self, address: str | None) -> dict[bytes, float]:
        guesses = self._by_address.get(address, {})
        return {guess: at for guess, at in guesses.items() if now() < at + GUESSES_KEPT_S}


class Authenticator:
    def __init__(
        self, settings: ControlSettings, tokens: TokenStore, guesses: FailedLogins
    ) -> None:
        self._settings = settings
        self._tokens = tokens
        self._guesses = guesses
        self._pacing = asyncio.Lock()
        self._next_request_at = 0.0
        host = socket.gethostname().lower()
        self._own_names = {"localhost", host, f"{host}.local", settings.host.lower()}

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        async with self._pacing:
            await asyncio.sleep(self._next_request_at - now())
            self._next_request_at = now() + REQUEST_GAP_S
        self._check_site(request)
        if not _is_loopback(request.remote):  # or any local program could lock the owner out
            self._guesses.refuse_if_too_many(request.remote)
        if not request.path.startswith("/v1"):
            return await handler(request)
        holder = self._identify(request)
        if isinstance(holder, ScopedToken):
            _check_scope(request, holder.scope)
        request[BY_OWNER], request[SENDER] = holder == OWNER, self._tokens.name_of(holder)
        with self._tokens.open_request(holder, partial(_cut_off, request)):
            return await handler(request)

    def _identify(self, request: web.Request) -> Holder:
        token = _token_in(request)
        if (holder := self._tokens.holder_of(token)) is None:
            if token:
                self._guesses.note(request.remote, token)
            raise ApiError(401, "unauthorized", "Send the token file's content as a bearer token.")
        return holder

    def _check_site(self, request: web.Request) -> None:
        """A page from elsewhere gives its own Origin, or after DNS rebinding, its own Host."""
        host = request.headers.get("Host", "localhost").lower()
        name = _name_in(f"//{host}")
        if not (name in self._own_names or name in self._settings.names or _ip(name)):
            message = "The Host header is not a name of this machine. Add it to control.names."
            raise ApiError(403, "wrong_host", message)
        origin = request.headers.get("Origin", f"http://{host}").lower()
        own = origin in (f"http://{host}", f"https://{host}")
        if not (own or _name_in(origin) in self._settings.names):
            raise ApiError(403, "wrong_origin", "The Origin header is of another site.")


def _check_scope(request: web.Request, scope: str) -> None:
    resource, opened = request.match_info.route.resource, SCOPES.get(scope, set())
    if not resource or f"{request.method} {resource.canonical}" not in opened:
        raise ApiError(403, "forbidden", f"This token opens only {', '.join(sorted(opened))}.")


def _token_in(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    # A browser can set no header of a WebSocket but this one, and a URL would be logged by proxies.
    match request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split():
        case [protocol, token] if protocol == SUBPROTOCOL:
            return token.removeprefix(_TOKEN_SUBPROTOCOL)
    return ""


async def _cut_off(request: web.Request, revoked: bool) -> None:
    if revoked and (on_revoked := request.get(ON_REVOKED)):
        with suppress(TimeoutError):
            async with asyncio.timeout(ON_REVOKED_S):
                await on_revoked()
    if request.transport:
        request.transport.abort()


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _ip(name: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name or "")
    except ValueError:
        return None


def _is_loopback(address: str | None) -> bool:
    ip = _ip(address)
    return ip is not None and ip.is_loopback

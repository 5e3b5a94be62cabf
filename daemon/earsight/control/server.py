"""Binds the endpoint, and keeps all of `/v1` behind the token."""

import hmac
import os
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from earsight.config.settings import ControlSettings
from earsight.control.errors import ApiError, as_json
from earsight.control.route import routes_of
from earsight.problems import StartupError


def bind(settings: ControlSettings) -> socket.socket:
    """Apart from serving, so that a port in use is refused before any device is opened."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise StartupError(
            f"cannot listen on {settings.host} port {settings.port}: {why.lower()}; "
            "change control.host or control.port"
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(
    features: Iterable[object], listener: socket.socket, token: str
) -> AsyncIterator[None]:
    app = web.Application(middlewares=[as_json, _guard(token)])
    app.add_routes(web.route(r.spec.method, r.spec.path, r.handle) for r in routes_of(features))
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


def _guard(token: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        right = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
        if request.path.startswith("/v1") and not (right and scheme.lower() == "bearer"):
            raise ApiError(401, "unauthorized", "Send the token file's content as a bearer token.")
        return await handler(request)

    return guard

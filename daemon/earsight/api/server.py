"""The endpoint: the features' routes and the page, behind authentication."""

import asyncio
import importlib
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from earsight.api import listener
from earsight.api.auth import Authenticator, FailedLogins
from earsight.api.bodies import Bodies
from earsight.api.https import HttpsServer
from earsight.api.route import route, routes_of
from earsight.api.routes.phone import PairingApi
from earsight.api.routes.tokens import TokenApi
from earsight.api.schemas import as_json
from earsight.api.tokens import TokenStore
from earsight.config.paths import Paths, token
from earsight.config.settings import ControlSettings
from earsight.events import Bus, Changed
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.worker.process import Worker

PAGE = Path(__file__).with_name("web")

_WITHOUT_EVENTS = ("memories", "notes", "photos", "questions", "privacy", "modes", "schedules")
"""Nothing else tells one client that another has changed these."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def bind(settings: ControlSettings) -> socket.socket:
    return listener.bind(settings.host, settings.port, "control.host or control.port")


def address_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return listener.url_of("http", {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


@asynccontextmanager
async def serving(
    features: Iterable[object],
    bound: socket.socket,
    settings: ControlSettings,
    paths: Paths,
    store: Store,
    problems: Problems,
    worker: Worker,
    bus: Bus,
) -> AsyncIterator[None]:
    tokens, guesses = await TokenStore(store, token(paths)).loaded(), FailedLogins()
    authenticator = Authenticator(settings, tokens, guesses)

    @web.middleware
    async def publish_changes(request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await handler(request)
        what = request.path.removeprefix("/v1/").partition("/")[0]
        if request.method != "GET" and what in _WITHOUT_EVENTS:
            bus.publish(Changed(what))
        return response

    def make_app() -> web.Application:
        app = web.Application(middlewares=[as_json, authenticator.admit, publish_changes])
        app.add_routes(web.route(r.spec.method, r.spec.path, r.handle) for r in api.routes)
        app.add_routes([web.get("/", _front_page), web.static("/page", PAGE)])
        app.on_response_prepare.append(_add_headers)
        return app

    https = HttpsServer(settings, paths.certificate, tokens, make_app, address_of(bound))
    access = PairingApi(tokens, guesses, https), TokenApi(tokens, https)
    api = SchemaApi([*features, *access], worker)
    try:
        async with listener.listening(make_app(), bound):
            jobs = [
                *map(asyncio.create_task, (https.run(problems), tokens.keep_saving_last_seen()))
            ]
            try:
                yield
            finally:
                for job in jobs:
                    job.cancel()
                await asyncio.wait(jobs)
    finally:
        await tokens.save_last_seen()


class SchemaApi:
    def __init__(self, features: Iterable[object], worker: Worker) -> None:
        self.routes = routes_of([*features, self], Bodies(worker))
        self._document: dict[str, Any] | None = None
        self._building = asyncio.Lock()

    @route("GET", "/openapi.json")
    async def openapi(self) -> dict[str, Any]:
        """This document."""
        async with self._building:
            if self._document is None:
                module = await asyncio.to_thread(importlib.import_module, f"{__package__}.openapi")
                self._document = await asyncio.to_thread(module.document, self.routes)
            return self._document


async def _front_page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(PAGE / "index.html")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)

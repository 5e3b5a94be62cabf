"""HTTPS on the local network. It runs for only as long as a remote client is expected."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web

from earsight.api.listener import bind, listening, url_of
from earsight.api.schemas import ApiError
from earsight.api.tokens import TokenStore
from earsight.config.settings import ControlSettings
from earsight.i18n import msg
from earsight.problems import Problems, StartupError

RETRY_S = 30


class HttpsServer:
    def __init__(
        self,
        settings: ControlSettings,
        certificate: Path,
        tokens: TokenStore,
        make_app: Callable[[], web.Application],
        local_url: str,
    ) -> None:
        self._settings = settings
        self._certificate = certificate
        self._tokens = tokens
        self._make_app = make_app
        self._local_url = local_url
        self._serving = AsyncExitStack()
        self._switching = asyncio.Lock()
        self._port: int | None = None
        self.fingerprint = ""

    async def run(self, problems: Problems) -> None:
        try:
            while True:
                self._tokens.changed.clear()
                try:
                    await (self._start() if self._tokens.expects_remote else self._stop())
                    problems.clear("https")
                except StartupError as error:
                    problems.report("https", msg("Phones cannot connect."), f"Fix this: {error}.")
                    asyncio.get_running_loop().call_later(RETRY_S, self._tokens.changed.set)
                await self._tokens.changed.wait()
        finally:
            await self._serving.aclose()

    @asynccontextmanager
    async def urls_for_a_client(self, *, remote: bool) -> AsyncIterator[list[str]]:
        """Where a new client will find the daemon. Make its token or its link within the block."""
        try:
            yield await self._urls() if remote else [self._local_url]
        except StartupError as error:
            raise ApiError(409, "conflict", str(error)) from None
        finally:
            self._tokens.changed.set()  # if that failed, HTTPS goes off again

    async def _urls(self) -> list[str]:
        """Start it, and give its addresses, the likeliest first. Raises `StartupError`."""
        tls = await asyncio.to_thread(importlib.import_module, "earsight.api.tls")
        if not (hosts := await asyncio.to_thread(tls.hosts, self._settings)):
            raise StartupError("this machine is on no network that a phone could share")
        port = await self._start()
        return [url_of("https", host, port) for host in hosts]

    async def _start(self) -> int:
        async with self._switching:
            if self._port is None:
                tls = await asyncio.to_thread(importlib.import_module, "earsight.api.tls")
                identity = await asyncio.to_thread(tls.identity, self._settings, self._certificate)
                where = self._settings.phone_host, self._settings.phone_port
                listener = bind(*where, "control.phone_host or control.phone_port")
                self._serving.enter_context(listener)
                serving = listening(self._make_app(), listener, identity.context)
                await self._serving.enter_async_context(serving)
                self._port, self.fingerprint = listener.getsockname()[1], identity.fingerprint
            return self._port

    async def _stop(self) -> None:
        async with self._switching:
            self._port = None
            await self._serving.aclose()

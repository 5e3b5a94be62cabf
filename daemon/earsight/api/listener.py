"""One listening socket, with its limits."""

import asyncio
import logging
import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from aiohttp import web

from earsight.problems import StartupError

MOST_CONNECTIONS = 256
SILENT_S = 60
HANDSHAKE_S = 10
LONGEST_URL = 2**15

_FULL = b'{"error": {"code": "busy", "message": "%d connections are open."}}' % MOST_CONNECTIONS
# aiohttp would log each malformed request whole, with any token in it.
_MUTED_LOG = logging.Logger("aiohttp", logging.CRITICAL)


def bind(host: str, port: int, settings: str) -> socket.socket:
    """Apart from serving, so that a port in use is refused before any device is opened."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise StartupError(
            f"cannot listen on {host} port {port}: {why.lower()}; change {settings}"
        ) from None


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


@asynccontextmanager
async def listening(
    app: web.Application, listener: socket.socket, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_MUTED_LOG,
        handler_cancellation=True,
        keepalive_timeout=SILENT_S,
        max_line_size=LONGEST_URL,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    serve = runner.server
    assert serve
    server = await asyncio.get_running_loop().create_server(
        lambda: serve() if len(serve.connections) < MOST_CONNECTIONS else _TurnAway(),
        sock=listener,
        ssl=tls,
        ssl_handshake_timeout=HANDSHAKE_S if tls else None,
    )
    try:
        yield
    finally:
        server.close()
        await runner.cleanup()


class _TurnAway(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        head = b"HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\n"
        head += b"Connection: close\r\nContent-Length: %d\r\n\r\n" % len(_FULL)
        cast(asyncio.Transport, transport).write(head + _FULL)
        # Closing on a request that is still unread would reset the connection, and lose the answer.
        asyncio.get_running_loop().call_later(0.5, transport.close)

"""An HTTP or SOCKS5 proxy on loopback. It carries every connection to one port there."""

import asyncio
import base64
from contextlib import asynccontextmanager, suppress


class Proxy:
    def __init__(self, kind, to_port, login):
        self._greet = {"http": self._http, "socks": self._socks}[kind]
        self._to_port, self._login = to_port, login
        self.hosts = []
        """What each client asked for, as it named it."""
        self.handlers = []

    async def handle(self, reader, writer):
        self.handlers.append(asyncio.current_task())
        with suppress(OSError, EOFError, asyncio.CancelledError):
            if host := await self._greet(reader, writer):
                self.hosts.append(host)
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._to_port)
                await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
        writer.close()

    async def _http(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"CONNECT ") and b"x-goog" not in head.lower()
        if self._login and base64.b64encode(self._login.encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return None
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return head.split()[1].decode().rpartition(":")[0]

    async def _socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        if await reader.readexactly(1) != b"\5":
            return None
        await counted()
        writer.write(b"\5\2" if self._login else b"\5\0")
        if self._login:
            await reader.readexactly(1)
            known = b":".join([await counted(), await counted()]).decode() == self._login
            writer.write(b"\1\0" if known else b"\1\1")
            if not known:
                return None
        if (await reader.readexactly(4))[3] == 3:
            host = (await counted()).decode()
        else:
            host = ".".join(map(str, await reader.readexactly(4)))
        await reader.readexactly(2)
        writer.write(b"\5\0\0\1" + bytes(6))
        return host


async def _pipe(reader, writer):
    try:
        while data := await reader.read(2**16):
            writer.write(data)
    finally:
        writer.close()


@asynccontextmanager
async def proxy_to(port, kind, login=None):
    proxy = Proxy(kind, port, login)
    async with await asyncio.start_server(proxy.handle, "127.0.0.1", 0) as server:
        proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield proxy
        finally:
            for handler in proxy.handlers:
                handler.cancel()
            await asyncio.gather(*proxy.handlers)

"""Makes aiohttp read the replies of small cameras, whose headers are often wrong.

It refuses a whole reply for one malformed header, and drops a body that is shorter than its
Content-Length. `http.client` would lose every header after the malformed one.
"""

import asyncio
import re
from typing import Any

import aiohttp
from aiohttp.connector import Connection

CLAIMED_LENGTH = "Claimed-Length"
"""Stands for Content-Length, so that the reader decides where a body ends."""
MAX_HEAD_BYTES = 65_536

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_NEEDED = re.compile(
    rb"(?im)^(content-(?:type|length|encoding)|transfer-encoding|location|set-cookie"
    rb"|www-authenticate)[ \t]*:([^\0\r\n]*(?:\r?\n[ \t][^\0\r\n]*)*)"
)


def tidied(head: bytes) -> bytes:
    """The status line, and the headers that a client needs."""
    lines = [head.partition(b"\n")[0].rstrip()]
    for name, value in dict.fromkeys(_NEEDED.findall(head)):
        name = CLAIMED_LENGTH.encode() if name.lower() == b"content-length" else name
        lines.append(b"%s: %s" % (name, b" ".join(value.split())))
    return b"\r\n".join([*lines, b"", b""])


class LenientConnector(aiohttp.TCPConnector):
    def __init__(self, ssl: bool | aiohttp.Fingerprint) -> None:
        super().__init__(ssl=ssl, force_close=True)  # a body without a length ends at the close

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        if connection.transport and connection.protocol is not None:
            connection.transport.set_protocol(
                _HeadFilter(connection.transport, connection.protocol)
            )
        return connection


class _HeadFilter(asyncio.Protocol):
    """Holds a reply back until its head is whole, and then leaves the connection to aiohttp."""

    def __init__(self, transport: asyncio.Transport, reader: asyncio.Protocol) -> None:
        self._transport = transport
        self._reader = reader
        self._received = b""

    def data_received(self, data: bytes) -> None:
        received = self._received = (self._received + data).lstrip()
        if not b"HTTP/".startswith(received[:5]):
            self._hand_over(received)
        elif end := _END_OF_HEAD.search(received):
            self._hand_over(tidied(received[: end.start()]) + received[end.end() :])
        elif len(received) > MAX_HEAD_BYTES:
            self._hand_over(received)

    def connection_lost(self, exc: Exception | None) -> None:
        self._reader.connection_lost(exc)

    def _hand_over(self, data: bytes) -> None:
        self._transport.set_protocol(self._reader)
        self._reader.data_received(data)

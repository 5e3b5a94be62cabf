"""The page, or any relay that speaks the protocol in docs/reference/phone-protocol.md.

It connects to the daemon: the control endpoint hands it each socket and each posted picture.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from aiohttp import WSCloseCode, web

from earsight_drivers.phone.protocol import REPLACED, PhoneConnection, ProtocolError, handshake
from earsight_drivers.pictures import open_picture
from earsight_drivers.types import BadDevice, DeviceError, Frame, Gesture, Parts

PATIENCE_S = 25
"""Waiting here, and not between tries, lets a phone in the moment that it connects."""
SHOT_S = 5
FRESH_S = 1

ABSENT = (
    "No phone is connected.",
    "Open the page and press Use this device. `earsight phone` gives the link.",
)


class Phone:
    delay_s = 0.3

    def __init__(self, argument: str) -> None:
        if argument:
            raise BadDevice("phone takes nothing after its name")
        self._connection: PhoneConnection | None = None
        self._posted_to = False
        self._patience_s = 0  # so that the status tells of its absence from the start
        self._changed = asyncio.Event()
        self._frame: Frame | None = None
        self._framed = asyncio.Event()

    async def answer(
        self, socket: web.WebSocketResponse, on_gesture: Callable[[Gesture], None]
    ) -> None:
        """Serve a socket until it ends. The newest takes over, as the last may be a dead one."""
        connection = None
        try:
            connection = await handshake(socket, self.offer, on_gesture)
            if self._connection:
                self._connection.disconnect(
                    ProtocolError(REPLACED, "Another device has taken over.")
                )
            self._switch_to(connection)
            await connection.run()
        except ProtocolError as error:
            ending = error
        else:
            ending = ProtocolError(WSCloseCode.OK, "")
        finally:
            if connection and self._connection is connection:
                self._switch_to(None)
        await socket.close(code=ending.code, message=str(ending).encode())

    def post(self, picture: bytes) -> None:
        """As `offer`, from a relay that has no socket."""
        self.offer(picture)
        if not self._has_camera:
            self._changed.set()
        self._posted_to = True

    def offer(self, picture: bytes) -> None:
        """Take what the camera sees now, or raise `ValueError`."""
        open_picture(picture)
        self._frame = Frame(picture, asyncio.get_running_loop().time())
        self._framed.set()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        patience_s, self._patience_s = self._patience_s, PATIENCE_S
        try:
            async with asyncio.timeout(patience_s):
                while not (self._connection or self._posted_to):
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise DeviceError(*ABSENT) from None
        self._changed.clear()
        connection = self._connection
        yield Parts(
            mic=connection.mic if connection else None,
            speaker=connection.speaker if connection else None,
            camera=self if self._has_camera else None,
            watch=partial(self._watch, connection),
        )

    async def capture(self) -> Frame:
        now = asyncio.get_running_loop().time()
        if not self._frame or now - self._frame.captured_at > FRESH_S:
            self._frame = None
            self._framed.clear()
            if self._connection and self._connection.has_camera:
                self._connection.tell("capture")
            with suppress(TimeoutError):
                async with asyncio.timeout(SHOT_S):
                    await self._framed.wait()
        frame, self._frame = self._frame, None
        if frame is None:
            raise DeviceError(
                "The phone sends no pictures.", "Keep the page, or the relay, in front."
            )
        return frame

    @property
    def _has_camera(self) -> bool:
        return self._posted_to or bool(self._connection and self._connection.has_camera)

    def _switch_to(self, connection: PhoneConnection | None) -> None:
        self._connection = connection
        self._changed.set()

    async def _watch(self, connection: PhoneConnection | None) -> None:
        if connection:
            connection.tell("ready")
        await self._changed.wait()
        raise DeviceError(*ABSENT)

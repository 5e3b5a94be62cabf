"""One phone's WebSocket. Text messages are JSON; a binary one starts with a byte for its kind."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from typing import Annotated, Literal

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import BaseModel, Field, ValidationError

from earsight_drivers.sound import Converter
from earsight_drivers.types import MIC_RATE, SAMPLE_BYTES, Gesture, byte_count

AUDIO, PICTURE = b"\x01", b"\x02"
REPLACED, REVOKED = 4001, 4003

HELLO_S = 10
KEPT_AUDIO_S = 5
MOST_UNSENT = 100
"""Messages: with audio in pieces of a tenth of a second, the phone is by then far behind."""


class ProtocolError(Exception):
    """Why the socket is closed. The text must fit the 123 bytes of a close frame."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason.encode("ascii", "replace")[:123].decode())
        self.code = code


class Hello(BaseModel, defer_build=True):
    type: Literal["hello"]
    mic_rate: Annotated[int, Field(ge=8000, le=192_000)] | None = None
    speaker: bool = False
    worn: bool = False
    camera: bool = False


class GestureMessage(BaseModel, defer_build=True):
    type: Literal["gesture"]
    kind: Gesture


class _Mic:
    gated = True  # a browser's noise suppression gives zeros, and the page is mute in private

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._convert = Converter((rate, 1), (MIC_RATE, 1))
        self._pcm = bytearray()
        self._grown = asyncio.Event()

    def hear(self, pcm: bytes) -> None:
        if len(pcm) % SAMPLE_BYTES or len(pcm) > byte_count(KEPT_AUDIO_S, self._rate):
            raise ValueError(f"sound must be whole 16-bit samples, {KEPT_AUDIO_S} s at most")
        self._pcm += self._convert(pcm)
        del self._pcm[: -byte_count(KEPT_AUDIO_S, MIC_RATE)]
        self._grown.set()

    async def read(self, seconds: float) -> bytes:
        while len(self._pcm) < byte_count(seconds, MIC_RATE):
            self._grown.clear()
            await self._grown.wait()
        pcm, self._pcm = bytes(self._pcm), bytearray()
        return pcm


class _Speaker:
    lead_s = 0.3  # enough for a hiccup of the Wi-Fi

    def __init__(self, connection: "PhoneConnection", worn: bool) -> None:
        self._connection = connection
        self.worn = worn

    def write(self, pcm: bytes) -> None:
        self._connection.send(AUDIO + pcm)

    def flush(self) -> None:
        self._connection.tell("flush")


class PhoneConnection:
    def __init__(
        self,
        socket: web.WebSocketResponse,
        hello: Hello,
        on_picture: Callable[[bytes], None],
        on_gesture: Callable[[Gesture], None],
    ) -> None:
        self._socket = socket
        self._on_picture = on_picture
        self._on_gesture = on_gesture
        self._unsent: deque[bytes | str] = deque()
        self._to_send = asyncio.Event()
        self._ending: ProtocolError | None = None
        self._disconnected = asyncio.Event()
        self._holding = False
        self.mic = _Mic(hello.mic_rate) if hello.mic_rate else None
        self.speaker = _Speaker(self, hello.worn) if hello.speaker else None
        self.has_camera = hello.camera

    async def run(self) -> None:
        """Return when the phone leaves. Raise `ProtocolError` when it is to be sent away."""
        jobs = [asyncio.create_task(job) for job in (self._read(), self._write())]
        try:
            await self._disconnected.wait()
        finally:
            for job in jobs:
                job.cancel()
            if self._holding:  # its release can no longer arrive
                self._on_gesture(Gesture.RELEASE)
        await asyncio.wait(jobs)
        if self._ending:
            raise self._ending

    def disconnect(self, why: ProtocolError | None = None) -> None:
        self._ending = self._ending or why
        self._disconnected.set()

    def tell(self, what: Literal["ready", "flush", "capture"]) -> None:
        self.send(json.dumps({"type": what}))

    def send(self, message: bytes | str) -> None:
        if len(self._unsent) < MOST_UNSENT:
            self._unsent.append(message)
            self._to_send.set()
        else:
            self.disconnect(
                ProtocolError(WSCloseCode.TRY_AGAIN_LATER, "The connection is too slow.")
            )

    async def _write(self) -> None:
        try:
            while await self._to_send.wait():
                self._to_send.clear()
                while self._unsent:
                    if isinstance(message := self._unsent.popleft(), str):
                        await self._socket.send_str(message)
                    else:
                        await self._socket.send_bytes(message)
        except ConnectionError:
            self.disconnect()

    async def _read(self) -> None:
        try:
            async for message in self._socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    self._take(message.data)
                await asyncio.sleep(0)  # a flood must not hold up playback
        except ValueError as error:
            self.disconnect(_refusal(error))
        finally:
            self.disconnect()

    def _take(self, message: bytes | str) -> None:
        if isinstance(message, str):
            gesture = GestureMessage.model_validate_json(message).kind
            self._holding = gesture is Gesture.HOLD
            self._on_gesture(gesture)
        elif message[:1] == AUDIO and self.mic:
            self.mic.hear(message[1:])
        elif message[:1] == PICTURE and self.has_camera:
            self._on_picture(message[1:])
        else:
            raise ValueError("the first byte must be 1 (sound) or 2 (picture), as hello offered")


async def handshake(
    socket: web.WebSocketResponse,
    on_picture: Callable[[bytes], None],
    on_gesture: Callable[[Gesture], None],
) -> PhoneConnection:
    try:
        hello = Hello.model_validate_json(await socket.receive_str(timeout=HELLO_S))
    except (TimeoutError, TypeError):
        raise _refusal(ValueError("the first message must be hello")) from None
    except ValidationError as error:
        raise _refusal(error) from None
    return PhoneConnection(socket, hello, on_picture, on_gesture)


def _refusal(error: ValueError) -> ProtocolError:
    reason = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc'])) or 'message'}: {first['msg']}"
    return ProtocolError(WSCloseCode.POLICY_VIOLATION, reason)

"""The routes through which a phone is the microphone, the speaker and the camera."""

from collections.abc import Mapping

from aiohttp import web

from earsight.control.errors import ApiError
from earsight.control.guard import SUBPROTOCOL
from earsight.control.models import Reply
from earsight.control.route import route
from earsight.ports import Talk
from earsight_drivers.phone.driver import Phone
from earsight_drivers.types import Device

LARGEST_PICTURE = 16 * 2**20
HEARTBEAT_S = 10


class Wanted(Reply):
    parts: list[str]


class Taken(Reply):
    bytes: int


class PhoneApi:
    def __init__(self, chosen: Mapping[str, Device], talk: Talk) -> None:
        self._parts = {part: each for part, each in chosen.items() if isinstance(each, Phone)}
        self._talk = talk

    @route("GET", "/v1/phone")
    async def wanted(self) -> Wanted:
        """Which of mic, speaker and camera the daemon expects from a phone."""
        return Wanted(parts=list(self._parts))

    @route("GET", "/v1/phone/socket", gives="application/octet-stream")
    async def socket(self, request: web.Request) -> web.StreamResponse:
        """The WebSocket of the `phone` device. Its protocol is in docs/page.md."""
        phone = self._phone(next(iter(self._parts), "glasses"))
        socket = web.WebSocketResponse(
            protocols=[SUBPROTOCOL],
            heartbeat=HEARTBEAT_S,
            max_msg_size=LARGEST_PICTURE,
            compress=False,
        )
        await socket.prepare(request)
        await phone.answer(socket, self._talk.gesture)
        return socket

    @route("POST", "/v1/phone/frame", takes="image/jpeg", largest_body=LARGEST_PICTURE)
    async def frame(self, body: bytes) -> Taken:
        """What the phone's camera sees now. Post one a second."""
        try:
            self._phone("camera").post(body)
        except ValueError as error:
            raise ApiError(400, "invalid_request", f"body: {error}") from None
        return Taken(bytes=len(body))

    def _phone(self, part: str) -> Phone:
        if part not in self._parts:
            raise ApiError(409, "conflict", f"No phone is expected. Run with --{part} phone.")
        return self._parts[part]

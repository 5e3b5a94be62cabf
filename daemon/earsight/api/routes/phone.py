"""The routes that pair a phone or a browser, and through which it serves as the glasses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field, StrictBool

from earsight.api.auth import SUBPROTOCOL, FailedLogins
from earsight.api.https import HttpsServer
from earsight.api.route import ON_REVOKED, route
from earsight.api.schemas import ApiError, Body, Listing, Page, Response
from earsight.api.tokens import INVITATION_S, Paired, TokenStore
from earsight.clock import timestamp
from earsight.conversation.conversation import Conversation
from earsight_drivers.phone.driver import Phone
from earsight_drivers.phone.protocol import REVOKED
from earsight_drivers.types import Device

LARGEST_PICTURE = 16 * 2**20
HEARTBEAT_S = 10


class Invite(Body):
    remote: StrictBool = Field(description="For another device, which turns on HTTPS")


class Invitation(Response):
    links: list[str] = Field(description="One for each address of this machine, likeliest first")
    lapses_in_s: int
    fingerprint: str | None = Field(description="SHA-256 of the certificate")


class Redeem(Body):
    code: str = Field(min_length=1, max_length=100, description="What follows #pair= in the link")
    name: str = Field(default="A device", min_length=1, max_length=100)
    replaces: str = Field(
        default="", max_length=100, description="The token that this device had, if it was paired"
    )


class PhoneToken(Response):
    id: int
    token: str


class PairedPhone(Response):
    id: int
    name: str
    remote: bool
    paired_at: str
    seen_at: str | None = Field(description="When a request of its last began or ended")
    connected: bool


@dataclass
class PairingApi:
    tokens: TokenStore
    guesses: FailedLogins
    https: HttpsServer

    @route("POST", "/v1/pairings", owner_only=True)
    async def invite(self, body: Invite) -> Invitation:
        """Make a link that pairs one device, once."""
        async with self.https.urls_for_a_client(remote=body.remote) as urls:
            code = await self.tokens.invite(remote=body.remote)
        # A browser sends no fragment, so the code reaches no log, and no preview can spend it.
        return Invitation(
            links=[f"{url}/#pair={code}" for url in urls],
            lapses_in_s=INVITATION_S,
            fingerprint=self.https.fingerprint if body.remote else None,
        )

    @route("POST", "/pair", largest_body=4096)
    async def redeem(self, body: Redeem, request: web.Request) -> PhoneToken:
        """Trade a link's code for this device's own token."""
        if (paired := await self.tokens.redeem(body.code, body.name, body.replaces)) is None:
            self.guesses.note(request.remote, body.code)
            raise ApiError(401, "unauthorized", "This link has been used, or is too old.")
        phone, token = paired
        return PhoneToken(id=phone.id, token=token)

    @route("GET", "/v1/phones", owner_only=True)
    async def phones(self, query: Page) -> Listing[PairedPhone]:
        """The paired devices."""
        return query.cut([self._shown(phone) for phone in self.tokens.phones])

    @route("DELETE", "/v1/phones/{id}", owner_only=True)
    async def revoke(self, id: Annotated[int, Field(ge=1)]) -> PairedPhone:
        """Revoke one, at once. With the last remote one, HTTPS goes off."""
        return self._shown(await self.tokens.revoke(id))

    def _shown(self, phone: Paired) -> PairedPhone:
        return PairedPhone(
            id=phone.id,
            name=phone.name,
            remote=phone.remote,
            paired_at=timestamp(phone.paired_at),
            seen_at=timestamp(phone.seen_at) if phone.seen_at else None,
            connected=self.tokens.is_connected(phone.id),
        )


class PhoneParts(Response):
    parts: list[str]


class FrameReceived(Response):
    bytes: int


class PhoneApi:
    def __init__(self, chosen: Mapping[str, Device], conversation: Conversation) -> None:
        self._parts = {part: each for part, each in chosen.items() if isinstance(each, Phone)}
        self._conversation = conversation

    @route("GET", "/v1/phone")
    async def wanted(self) -> PhoneParts:
        """Which of mic, speaker and camera the daemon expects from a phone."""
        return PhoneParts(parts=list(self._parts))

    @route("GET", "/v1/phone/socket", gives="application/octet-stream")
    async def socket(self, request: web.Request) -> web.StreamResponse:
        """The WebSocket of the `phone` device: see docs/reference/phone-protocol.md."""
        phone = self._phone(next(iter(self._parts), "glasses"))
        socket = web.WebSocketResponse(
            protocols=[SUBPROTOCOL],
            heartbeat=HEARTBEAT_S,
            max_msg_size=LARGEST_PICTURE,
            compress=False,
        )
        await socket.prepare(request)

        async def on_revoked() -> None:
            await socket.close(code=REVOKED, message=b"This device has been revoked.")

        request[ON_REVOKED] = on_revoked
        await phone.answer(socket, self._conversation.gesture)
        return socket

    @route("POST", "/v1/phone/frame", takes="image/jpeg", largest_body=LARGEST_PICTURE)
    async def frame(self, body: bytes) -> FrameReceived:
        """What the phone's camera sees now. Post one a second."""
        try:
            self._phone("camera").post(body)
        except ValueError as error:
            raise ApiError(400, "invalid_request", f"body: {error}") from None
        return FrameReceived(bytes=len(body))

    def _phone(self, part: str) -> Phone:
        if part not in self._parts:
            raise ApiError(409, "conflict", f"No phone is expected. Run with --{part} phone.")
        return self._parts[part]

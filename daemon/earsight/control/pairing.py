"""The routes that pair a phone or a browser, and revoke it."""

from dataclasses import dataclass
from typing import Annotated, Self

from aiohttp import web
from pydantic import Field, StrictBool

from earsight.control.errors import ApiError
from earsight.control.guard import Guesses
from earsight.control.https import HttpsServer
from earsight.control.keyring import INVITATION_S, Keyring, Paired
from earsight.control.models import Body, Listing, Page, Reply
from earsight.control.route import route
from earsight.problems import StartupError
from earsight.toolkit.clock import timestamp


class Invite(Body):
    remote: StrictBool = Field(description="For another device, which turns on HTTPS")


class Invitation(Reply):
    links: list[str] = Field(description="One for each address of this machine, likeliest first")
    lapses_in_s: int
    fingerprint: str | None = Field(description="SHA-256 of the certificate")


class Redeem(Body):
    code: str = Field(min_length=1, max_length=100, description="What follows #pair= in the link")
    name: str = Field(default="A device", min_length=1, max_length=100)


class Key(Reply):
    token: str


class PairedPhone(Reply):
    id: int
    name: str
    remote: bool
    paired_at: str

    @classmethod
    def shown(cls, phone: Paired) -> Self:
        return cls.of(vars(phone) | {"paired_at": timestamp(phone.paired_at)})


@dataclass
class PairingApi:
    keyring: Keyring
    guesses: Guesses
    https: HttpsServer
    local_url: str

    @route("POST", "/v1/pairings", owner_only=True)
    async def invite(self, body: Invite) -> Invitation:
        """Make a link that pairs one device, once."""
        try:
            urls = await self.https.urls() if body.remote else [self.local_url]
            code = self.keyring.invite(remote=body.remote)
        except StartupError as error:
            raise ApiError(409, "conflict", str(error)) from None
        finally:
            self.keyring.changed.set()  # HTTPS must not stay on for nobody
        # A browser sends no fragment, so the code reaches no log, and no preview can spend it.
        return Invitation(
            links=[f"{url}/#pair={code}" for url in urls],
            lapses_in_s=INVITATION_S,
            fingerprint=self.https.fingerprint if body.remote else None,
        )

    @route("POST", "/pair", largest_body=4096)
    async def redeem(self, body: Redeem, request: web.Request) -> Key:
        """Trade a link's code for this device's own token."""
        if (token := await self.keyring.redeem(body.code, body.name)) is None:
            self.guesses.note(request.remote, body.code)
            raise ApiError(401, "unauthorized", "This link has been used, or is too old.")
        return Key(token=token)

    @route("GET", "/v1/phones", owner_only=True)
    async def phones(self, query: Page) -> Listing[PairedPhone]:
        """The paired devices."""
        return query.cut([PairedPhone.shown(phone) for phone in self.keyring.phones])

    @route("DELETE", "/v1/phones/{id}", owner_only=True)
    async def revoke(self, id: Annotated[int, Field(ge=1)]) -> PairedPhone:
        """Revoke one, at once. With the last remote one, HTTPS goes off."""
        return PairedPhone.shown(await self.keyring.revoke(id))

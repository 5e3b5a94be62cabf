"""The routes that make, list and revoke the scoped tokens of other programs."""

import re
from dataclasses import dataclass
from typing import Self

from pydantic import Field, StrictBool, field_validator

from earsight.api.https import HttpsServer
from earsight.api.route import route
from earsight.api.schemas import Body, Listing, Page, Response
from earsight.api.tokens import ScopedToken, TokenScope, TokenStore
from earsight.clock import timestamp


class NewToken(Body):
    name: str = Field(max_length=32, description="As the wearer hears it")
    scope: TokenScope = "say"
    remote: StrictBool = Field(False, description="For another device, which turns on HTTPS")

    @field_validator("name")
    @classmethod
    def _is_plain(cls, name: str) -> str:
        """It is spoken in read-backs, so it has no punctuation that could end a sentence."""
        if not re.fullmatch(r"\w[\w -]*", name):
            raise ValueError("use only letters, digits, spaces and hyphens")
        return name


class ListedToken(Response):
    id: str = Field(description="Its name")
    scope: str
    remote: bool
    made_at: str

    @classmethod
    def shown(cls, token: ScopedToken, /, **more: object) -> Self:
        return cls.of(vars(token) | {"id": token.name, "made_at": timestamp(token.made_at)} | more)


class IssuedToken(ListedToken):
    token: str = Field(description="It is given only this once")
    urls: list[str]


@dataclass
class TokenApi:
    tokens: TokenStore
    https: HttpsServer

    @route("POST", "/v1/tokens", owner_only=True)
    async def issue(self, body: NewToken) -> IssuedToken:
        """Make a token that opens only the routes of its scope."""
        async with self.https.urls_for_a_client(remote=body.remote) as urls:
            made, secret = await self.tokens.issue(body.name, body.scope, remote=body.remote)
        return IssuedToken.shown(made, token=secret, urls=urls)

    @route("GET", "/v1/tokens", owner_only=True)
    async def list_tokens(self, query: Page) -> Listing[ListedToken]:
        """The scoped tokens."""
        return query.cut([*map(ListedToken.shown, self.tokens.scoped)])

    @route("DELETE", "/v1/tokens/{name}", owner_only=True)
    async def revoke(self, name: str) -> ListedToken:
        """Revoke one at once, and withdraw its open calls."""
        return ListedToken.shown(await self.tokens.revoke_scoped(name))

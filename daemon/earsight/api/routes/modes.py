"""The routes that list, start and stop modes."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from earsight.api.route import route
from earsight.api.schemas import Body, Listing, Response
from earsight.modes.manager import LONGEST_ABOUT, Modes


class ModeRequest(Body):
    mode: str = Field(max_length=100)
    about: str = Field(default="", max_length=LONGEST_ABOUT)
    minutes: float | None = Field(default=None, gt=0, strict=True)


class ModeResponse(Response):
    id: int
    mode: str
    about: str
    ends_at: str
    announced: bool = Field(description="The device has said that it starts, so it has begun")


@dataclass
class ModeApi:
    modes: Modes

    @route("GET", "/v1/modes")
    async def listing(self) -> Listing[ModeResponse]:
        """The modes that are on, oldest first."""
        return Listing(items=ModeResponse.each(self.modes.runs))

    @route("POST", "/v1/modes")
    async def start(self, body: ModeRequest) -> ModeResponse:
        """Start a mode. It begins once the device has announced it."""
        return ModeResponse.of(await self.modes.start(body.mode, body.about, body.minutes))

    @route("DELETE", "/v1/modes/{id}")
    async def stop(self, id: int) -> dict[str, Any]:
        """Stop a mode, and give what it leaves once it has finished, such as `file`."""
        return dict((await self.modes.stop(id)).result)

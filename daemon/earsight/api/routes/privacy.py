"""The routes that stop capture and that erase."""

import math
from dataclasses import dataclass
from typing import Self

from pydantic import Field, StrictBool, model_validator

from earsight.api.route import route
from earsight.api.routes.usage import SentTotal
from earsight.api.schemas import Body, Response
from earsight.clock import iso_time
from earsight.config.settings import LONGEST_FORGET_MINUTES, LONGEST_PRIVACY_MINUTES
from earsight.privacy.erasure import Eraser
from earsight.privacy.mode import PrivateMode


class PrivacyRequest(Body):
    private: StrictBool
    minutes: float | None = Field(default=None, gt=0, le=LONGEST_PRIVACY_MINUTES, strict=True)

    @model_validator(mode="after")
    def _only_privacy_is_timed(self) -> Self:
        if self.minutes and not self.private:
            raise ValueError("minutes goes only with private: true")
        return self


class Privacy(Response):
    private: bool
    until: str | None = Field(description="Null while only the wearer will end it")


class Forget(Body):
    minutes: float = Field(gt=0, le=LONGEST_FORGET_MINUTES, strict=True)


class ForgetQuery(Body):
    minutes: float = Field(gt=0, le=LONGEST_FORGET_MINUTES)


class PreviewResponse(Response):
    message: str
    counts: dict[str, int]


class ErasureResponse(Response):
    message: str
    erased: dict[str, int]
    left_at_google: int = Field(description="Stored things that could not be deleted there yet")
    already_sent: list[SentTotal]
    exact: bool = Field(description="False if what has an unknown age was kept")


@dataclass
class PrivacyApi:
    mode: PrivateMode
    eraser: Eraser

    @route("GET", "/v1/privacy")
    async def privacy(self) -> Privacy:
        """Whether capture is stopped, and until when."""
        end = self.mode.ends_at
        until = iso_time(end) if end and end < math.inf else None
        return Privacy(private=end is not None, until=until)

    @route("PUT", "/v1/privacy")
    async def set_privacy(self, body: PrivacyRequest) -> Privacy:
        """Stop capture, for some minutes or until this ends it."""
        if body.private:
            await self.mode.begin(body.minutes)
        else:
            self.mode.end()
        return await self.privacy()

    @route("GET", "/v1/forget")
    async def preview(self, query: ForgetQuery) -> PreviewResponse:
        """What forgetting the last minutes would erase. It erases nothing."""
        return PreviewResponse.of(await self.eraser.preview(query.minutes))

    @route("POST", "/v1/forget")
    async def forget(self, body: Forget) -> ErasureResponse:
        """Erase for good what was kept of the last minutes: see docs/reference/privacy.md."""
        return ErasureResponse.of(await self.eraser.forget_last(body.minutes))

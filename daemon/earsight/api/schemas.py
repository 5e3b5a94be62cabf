"""What requests, responses and errors are made of. No model is built until it is first used."""

import logging
from collections.abc import Sequence
from typing import Annotated, Generic, Self, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from earsight.gemini.interactions import InteractionError
from earsight.storage.errors import StoreError
from earsight.types import NotFound, ToolError, View
from earsight.vision.frames import FrameSelector

T = TypeVar("T")

log = logging.getLogger(__name__)


def _from_base64(text: bytes) -> bytes:
    """Line breaks, as the `base64` command writes them, are allowed."""
    import pybase64  # unlike the standard decoder, it lets go of the GIL

    return pybase64.b64decode(text, ignorechars=b" \t\r\n")


Base64 = Annotated[
    bytes, AfterValidator(_from_base64), WithJsonSchema({"type": "string", "format": "byte"})
]


class Body(BaseModel):
    """A JSON body or a query. A field that it does not have is refused."""

    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )


class Response(BaseModel):
    """An answer, or an item in one."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)

    @classmethod
    def of(cls, record: object) -> Self:
        """From a mapping, or from any object that has these attributes."""
        return cls.model_validate(record)

    @classmethod
    def each(cls, records: Sequence[object]) -> list[Self]:
        return [cls.of(record) for record in records]


class Numbered(Response):
    """The answer of a route that has nothing to give but the id that it acted on."""

    id: int


class Listing(Response, Generic[T]):
    items: list[T]
    next: int | None = Field(
        default=None,
        exclude_if=lambda offset: offset is None,
        description="The offset of the next page. The last page has none.",
    )


class Page(Body):
    """The query of a listing. Subclass it to add filters."""

    limit: int = Field(default=200, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=10**9)

    @property
    def reach(self) -> int:
        """How many items `cut` needs: one past this page shows whether there is another."""
        return self.offset + self.limit + 1

    def cut(self, items: Sequence[T]) -> Listing[T]:
        """This page, out of the first `reach` items or more."""
        return self.wrap(items[self.offset :])

    def wrap(self, items: Sequence[T]) -> Listing[T]:
        """This page, out of items that start at its offset, as from SQL's `LIMIT limit + 1`."""
        following = self.offset + self.limit if len(items) > self.limit else None
        return Listing(items=list(items[: self.limit]), next=following)


class Search(Page):
    limit: int = Field(default=50, ge=1, le=1000)
    q: str = Field(default="", max_length=2000, description="Words that must all be there")


async def fitted(image: bytes | None, frames: FrameSelector) -> View | None:
    try:
        return None if image is None else await frames.fit(image)
    except ValueError as error:
        raise ApiError(400, "invalid_request", f"image: {error}") from None


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


@web.middleware
async def as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ApiError as error:
        return _response(error.status, error.code, str(error))
    except NotFound as error:
        return _response(404, "not_found", str(error))
    except ToolError as error:
        status, code = (400, "invalid_request") if error.retry else (409, "conflict")
        return _response(status, code, str(error))
    except InteractionError as failure:
        return _response(502, "gemini", str(failure))
    except StoreError as error:
        return _response(507, "store", f"Nothing can be saved: {error}.")
    except web.HTTPException as error:
        code = error.reason.lower().replace(" ", "_")
        return _response(error.status, code, error.text or error.reason)
    except Exception:
        log.exception("%s %r failed", request.method, request.path)
        return _response(500, "internal", "The request failed. See the daemon's log.")


def invalid(error: ValidationError) -> ApiError:
    first = error.errors(include_url=False, include_input=False)[0]
    field = ".".join(str(step)[:200] for step in first["loc"]) or "body"
    return ApiError(400, "invalid_request", f"{field}: {first['msg']}")


def _response(status: int, code: str, message: str) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    body = {"error": {"code": code, "message": message}}
    return web.json_response(body, status=status, headers=headers)

"""Declares a route. Its handler's annotations both check requests and describe it in OpenAPI.

    @dataclass
    class NoteApi:
        notes: Notes

        @route("GET", "/v1/notes/{topic}")
        async def search(self, topic: str, query: Page) -> Listing[Note]:
            '''This becomes the route's description.'''
            return query.cut(await self.notes.on(topic))

An argument named `body` is the JSON body, `query` is the query string, and `request` is aiohttp's
own. Any other is a part of the path. A handler that gives something other than JSON names its
media type in `gives`, and returns aiohttp's response. `app/daemon.py` lists the features.
"""

import asyncio
import inspect
import io
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, get_type_hints

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from earsight.control import media
from earsight.control.errors import ApiError, invalid
from earsight.unicode import well_formed

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Work = Callable[..., Awaitable[Any]]
W = TypeVar("W", bound=Work)

JSON = "application/json"
SMALL_BODY = 2**20
STALLED_BODY_S = 30
BODIES_AT_ONCE = 4
"""For each route. The rest wait unread, which bounds the memory that uploads take."""

BY_OWNER = web.RequestKey("by_owner", bool)
"""The request has the token file's token, and not a paired phone's."""


@dataclass(frozen=True)
class Spec:
    method: Method
    path: str
    gives: str
    takes: str
    largest_body: int
    owner_only: bool


_specs: dict[Work, Spec] = {}


def route(
    method: Method,
    path: str,
    *,
    gives: str = JSON,
    takes: str = JSON,
    largest_body: int = SMALL_BODY,
    owner_only: bool = False,
) -> Callable[[W], W]:
    """`owner_only` keeps out paired phones. If `takes` is not JSON, `body` is the raw bytes."""

    def declare(work: W) -> W:
        _specs[work] = Spec(method, path, gives, takes, largest_body, owner_only)
        return work

    return declare


@cache
def adapter(annotation: Any) -> TypeAdapter[Any]:
    """Built on first use, so that a route nobody calls costs no memory."""
    return TypeAdapter(annotation)


@dataclass(frozen=True)
class Route:
    spec: Spec
    work: Work
    _reading: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(BODIES_AT_ONCE))

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.work, include_extras=True)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if self.spec.owner_only and not request[BY_OWNER]:
            raise ApiError(403, "forbidden", "A paired device may not do this.")
        names = [name for name in self.types if name != "return"]
        answer = await self.work(**{name: await self._argument(name, request) for name in names})
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.Response(body=self._serialized(answer), content_type=JSON)

    def _serialized(self, answer: object) -> bytes:
        declared = adapter(self.types["return"])
        try:
            return declared.dump_json(answer, warnings="error")
        except PydanticSerializationError:  # one bad character must not hide a whole listing
            return to_json(well_formed(declared.dump_python(answer, warnings="error")))

    async def _argument(self, name: str, request: web.Request) -> object:
        if name == "request":
            return request
        wanted = adapter(self.types[name])
        try:
            if name == "body":
                async with self._reading:
                    body = await self._body(request)
                    return await asyncio.to_thread(self._parsed, wanted, body)
            if name == "query":
                return wanted.validate_python(dict(request.query))
            return wanted.validate_python(request.match_info[name])
        except ValidationError as error:
            if name in ("body", "query"):
                raise invalid(error) from None
            raise ApiError(404, "not_found", f"{name}: {error.errors()[0]['msg']}") from None

    def _parsed(self, wanted: TypeAdapter[Any], body: bytes) -> object:
        if self.spec.takes != JSON:
            return body
        if self.spec.largest_body == media.MEDIA_BODY:
            return media.parsed(wanted, body)
        return wanted.validate_json(body)

    async def _body(self, request: web.Request) -> bytes:
        limit = self.spec.largest_body
        body = io.BytesIO()  # it gives up its bytes with no copy, which would hold the event loop
        while max(body.tell(), request.content_length or 0) <= limit:
            if not (chunk := await _next_chunk(request)):
                return body.getvalue()
            body.write(chunk)
        raise ApiError(413, "too_large", f"The body is over the limit of {limit // 1024} KiB.")


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALLED_BODY_S):
            return await request.content.readany()
    except TimeoutError:
        raise ApiError(408, "timeout", f"The body stalled for {STALLED_BODY_S} s.") from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise ApiError(400, "invalid_request", "body: it is not encoded as it says") from None


def routes_of(features: Iterable[object]) -> list[Route]:
    return [
        Route(_specs[member], getattr(feature, name))
        for feature in features
        for name, member in vars(type(feature)).items()
        if inspect.isfunction(member) and member in _specs
    ]

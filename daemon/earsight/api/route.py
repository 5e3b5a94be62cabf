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

import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, get_type_hints

from aiohttp import web
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from earsight.api.bodies import SMALL_BODY, Bodies
from earsight.api.schemas import ApiError, invalid
from earsight.text import well_formed

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Work = Callable[..., Awaitable[Any]]
W = TypeVar("W", bound=Work)

JSON = "application/json"

BY_OWNER = web.RequestKey("by_owner", bool)
"""The request has the token file's token, and not a paired phone's."""

ON_REVOKED: web.RequestKey[Callable[[], Awaitable[None]]] = web.RequestKey("on_revoked")
"""A stream sets this, to tell its reader of a revocation before it is cut off."""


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
    bodies: Bodies

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.work, include_extras=True)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if self.spec.owner_only and not request[BY_OWNER]:
            raise ApiError(403, "forbidden", "A paired device may not do this.")
        names = [name for name in self.types if name != "return"]
        async with AsyncExitStack() as stack:
            arguments = {name: await self._argument(name, request, stack) for name in names}
            answer = await self.work(**arguments)
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.Response(body=self._serialized(answer), content_type=JSON)

    def _serialized(self, answer: object) -> bytes:
        declared = adapter(self.types["return"])
        try:
            return declared.dump_json(answer, warnings="error")
        except PydanticSerializationError:  # one bad character must not hide a whole listing
            return to_json(well_formed(declared.dump_python(answer, warnings="error")))

    async def _argument(self, name: str, request: web.Request, stack: AsyncExitStack) -> object:
        if name == "request":
            return request
        if name == "body":
            return await self._body(request, stack)
        wanted = adapter(self.types[name])
        try:
            if name == "query":
                return wanted.validate_python(dict(request.query))
            return wanted.validate_python(request.match_info[name])
        except ValidationError as error:
            if name == "query":
                raise invalid(error) from None
            raise ApiError(404, "not_found", f"{name}: {error.errors()[0]['msg']}") from None

    async def _body(self, request: web.Request, until: AsyncExitStack) -> object:
        body = await self.bodies.read(request, self.spec.largest_body, until)
        if self.spec.takes != JSON:
            return body
        return await self.bodies.parse(body, adapter(self.types["body"]))


def routes_of(features: Iterable[object], bodies: Bodies) -> list[Route]:
    return [
        Route(_specs[member], getattr(feature, name), bodies)
        for feature in features
        for name, member in vars(type(feature)).items()
        if inspect.isfunction(member) and member in _specs
    ]

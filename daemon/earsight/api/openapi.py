"""The OpenAPI document, made from the routes' annotations. It is imported when first asked for."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal

from pydantic import TypeAdapter

from earsight.api.route import JSON, Route, adapter
from earsight.api.schemas import Response

Json = dict[str, Any]
SchemaMode = Literal["validation", "serialization"]

_BYTES = {"type": "string", "format": "binary"}


class ErrorDetail(Response):
    code: str
    message: str


class Error(Response):
    error: ErrorDetail


def document(routes: Sequence[Route]) -> Json:
    wanted: dict[tuple[Any, SchemaMode], TypeAdapter[Any]] = {
        (kind, mode): adapter(kind) for route in routes for kind, mode in _json_types(route)
    }
    schemas, shared = TypeAdapter.json_schemas(
        [(*key, each) for key, each in wanted.items()], ref_template="#/components/schemas/{model}"
    )
    paths: dict[str, Json] = {}
    for route in routes:
        operation = _operation(route, schemas)
        paths.setdefault(route.spec.path, {})[route.spec.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "earsight", "version": version("earsight")},
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json_types(route: Route) -> list[tuple[Any, SchemaMode]]:
    found: list[tuple[Any, SchemaMode]] = [(Error, "serialization")]
    if "body" in route.types and route.spec.takes == JSON:
        found.append((route.types["body"], "validation"))
    if route.spec.gives == JSON:
        found.append((route.types["return"], "serialization"))
    return found


def _operation(route: Route, schemas: dict[tuple[Any, SchemaMode], Json]) -> Json:
    def content(media: str, kind: Any, mode: SchemaMode) -> Json:
        return {"content": {media: {"schema": schemas[kind, mode] if media == JSON else _BYTES}}}

    spec, types = route.spec, route.types
    owner, _, name = route.work.__qualname__.partition(".")
    tag = owner.removesuffix("Api").lower()
    rights = " A paired device may not call this." if spec.owner_only else ""
    operation = {
        "operationId": f"{tag}_{name}",
        "tags": [tag],
        "description": (inspect.getdoc(route.work) or "") + rights,
        "security": [{"token": []}] if spec.path.startswith("/v1") else [],
        "parameters": _parameters(types),
        "responses": {
            "200": {"description": "Done", **content(spec.gives, types["return"], "serialization")},
            "default": {"description": "An error", **content(JSON, Error, "serialization")},
        },
    }
    if "body" in types:
        operation["requestBody"] = {
            "required": True,
            "description": f"At most {spec.largest_body // 1024} KiB",
            **content(spec.takes, types["body"], "validation"),
        }
    return operation


def _parameters(types: Json) -> list[Json]:
    found = [
        {"name": name, "in": "path", "required": True, "schema": adapter(kind).json_schema()}
        for name, kind in types.items()
        if name not in ("body", "query", "request", "return")
    ]
    if "query" in types:
        query = adapter(types["query"]).json_schema()
        found += [
            {"name": name, "in": "query", "required": name in query.get("required", ())}
            | {"schema": schema}
            for name, schema in query["properties"].items()
        ]
    return found

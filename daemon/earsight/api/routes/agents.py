"""The routes for other programs: messages to the wearer, and the tools behind `earsight mcp`."""

from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from pydantic import Field

from earsight.api.auth import SENDER
from earsight.api.route import route
from earsight.api.schemas import ApiError, Body, Listing, Page, Response
from earsight.conversation.agents import AgentGateway, CallRefused, MessageText, TooManyCalls
from earsight.toolkit.schema import ArgumentSchema
from earsight.types import Result

_LARGEST_BODY = 2**16


class Say(Body):
    text: MessageText


class MessageQueued(Response):
    queued: bool


class AgentTool(Response):
    id: str
    description: str
    input_schema: dict[str, Any]


class AgentCall(Body):
    arguments: dict[str, Any] = Field(default_factory=dict)


class AgentResult(Response):
    output: Any = None
    error: str | None = None
    images: list[str] = Field(description="JPEG, in base64")


@dataclass
class AgentApi:
    gateway: AgentGateway

    @route("POST", "/v1/say", largest_body=_LARGEST_BODY)
    async def say(self, body: Say, request: web.Request) -> MessageQueued:
        """Queue a message, which the device says with its sender's name. 409 while private."""
        if error := (await self._call(request, "say", {"text": body.text})).response.get("error"):
            raise ApiError(409, "conflict", error)
        return MessageQueued(queued=True)

    @route("GET", "/v1/mcp/tools")
    async def tools(self, query: Page) -> Listing[AgentTool]:
        """The tools that another agent may call."""
        listed = [
            AgentTool(
                id=name,
                description=tool.description,
                input_schema=_json_schema(tool.shape, tool.undeclared),
            )
            for name, tool in self.gateway.offered().items()
        ]
        return query.cut(listed)

    @route("POST", "/v1/mcp/tools/{name}", largest_body=_LARGEST_BODY)
    async def call(self, name: str, body: AgentCall, request: web.Request) -> AgentResult:
        """Call one, and wait for any approval. Closing the connection withdraws the call."""
        result = await self._call(request, name, body.arguments)
        images = [b64encode(each.data).decode() for each in result.images]
        return AgentResult(**result.response, images=images)

    async def _call(self, request: web.Request, name: str, arguments: dict[str, Any]) -> Result:
        try:
            return await self.gateway.call(request[SENDER], name, arguments)
        except TooManyCalls as limit:
            raise ApiError(429, "busy", str(limit)) from None
        except CallRefused as reason:
            raise ApiError(409, "private", str(reason)) from None


def _json_schema(shape: ArgumentSchema, hidden: Collection[str] = ()) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": shape.type}
    if shape.choices:
        schema["enum"] = list(shape.choices)
    if shape.type == "object":
        shown = {name: each for name, each in shape.properties.items() if name not in hidden}
        schema["properties"] = {name: _json_schema(each.shape) for name, each in shown.items()}
        schema["required"] = [name for name, each in shown.items() if each.required]
    return schema

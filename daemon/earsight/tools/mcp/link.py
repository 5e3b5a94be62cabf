"""One connection to an MCP server. Importing this takes seconds, so do it on a thread."""

import logging
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import mcp
import mcp_types as types
from mcp.client import Transport
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import SecretStr

from earsight.config.tools import McpSettings

MAX_TOOLS = 1000
MAX_EVENT_BYTES = 25_000_000
"""The client's own limit, of 1 MiB, is less than one screenshot."""

# They log whole addresses and messages, keys included.
for _name in "mcp", "client", "httpx2", "httpcore2":
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Answer:
    texts: list[str]
    images: list[str]
    """In base64."""
    failed: bool


class Link:
    def __init__(self, client: mcp.Client) -> None:
        self._client = client

    async def offers(self) -> list[Offer]:
        found: list[Offer] = []
        cursor = None
        while len(found) < MAX_TOOLS:
            page = await self._client.list_tools(cursor=cursor)
            found += (Offer(t.name, t.description or "", t.input_schema) for t in page.tools)
            if not (cursor := page.next_cursor):
                break
        return found[:MAX_TOOLS]

    async def call(self, name: str, arguments: dict[str, Any]) -> Answer | None:
        """None if the server has dropped this session, and so did nothing.

        It raises only if the connection is lost, or carries something that is not MCP.
        """
        try:
            result = await self._client.call_tool(name, arguments)
        except SessionNotFoundError:
            return None
        except ConnectionClosedError:  # by its type, since servers use its code for their errors
            raise
        except MCPError as error:
            return Answer([error.message], [], failed=True)
        images = [each.data for each in result.content if isinstance(each, types.ImageContent)]
        texts = [_text(each) for each in result.content if not isinstance(each, types.ImageContent)]
        if not texts and result.structured_content is not None:
            texts = [result.model_dump_json(include={"structured_content"})]
        return Answer(texts, images, bool(result.is_error))


@asynccontextmanager
async def connect(
    settings: McpSettings, note_sent: Callable[[str, int], None]
) -> AsyncIterator[Link]:
    """`note_sent` is given the host and the size of each HTTP request."""

    async def leaving(request: httpx2.Request) -> None:
        note_sent(request.url.host, int(request.headers.get("Content-Length", 0)))

    async with AsyncExitStack() as stack:
        if settings.url:
            timeout = httpx2.Timeout(30, read=None)  # the caller keeps the time
            http = httpx2.AsyncClient(
                headers=_revealed(settings.headers),
                timeout=timeout,
                event_hooks={"request": [leaving]},
            )
            transport: Transport = streamable_http_client(
                settings.url.get_secret_value(),
                http_client=await stack.enter_async_context(http),
                max_sse_event_size=MAX_EVENT_BYTES,
            )
        else:
            transport = _child(settings, stack)
        client = mcp.Client(transport, cache=None, validate_tool_results=False)
        yield Link(await stack.enter_async_context(client))


def _child(settings: McpSettings, stack: AsyncExitStack) -> Transport:
    program = mcp.StdioServerParameters(
        command=str(Path(settings.command or "").expanduser()),
        args=[each.get_secret_value() for each in settings.args],
        env=_revealed(settings.env),
    )
    # What it prints may hold its keys, so that stays out of our log.
    nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
    return stdio_client(program, nowhere)


def _revealed(secrets: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in secrets.items()}


def _text(content: types.ContentBlock) -> str:
    match content:
        case types.TextContent():
            return content.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.ResourceLink():
            return f"{content.name}: {content.uri}"
        case _:
            return f"[{content.type} content, which cannot be shown]"

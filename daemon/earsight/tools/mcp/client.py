"""One connection to an MCP server. Importing this takes seconds, so do it on a thread."""

import logging
import os
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import httpx2
import mcp
import mcp_types as types
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import SecretStr

from earsight.config.proxy import proxy_for
from earsight.config.tools import McpSettings
from earsight.tools.remote import from_status

MAX_TOOLS = 1000
NOT_STREAMABLE = (400, 404, 405)
MAX_EVENT_BYTES = 25_000_000
"""The client's own limit, of 1 MiB, is less than one screenshot."""

# They log whole addresses and messages, keys included.
for _name in "mcp", "client", "httpx2", "httpcore2":
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class McpTool:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class McpResult:
    texts: list[str]
    images: list[str]
    """In base64."""
    failed: bool


class McpClient:
    def __init__(self, client: mcp.Client, *, over_sse: bool = False) -> None:
        self._client = client
        self._over_sse = over_sse

    async def list_tools(self) -> list[McpTool]:
        found: list[McpTool] = []
        cursor = None
        while len(found) < MAX_TOOLS:
            page = await self._client.list_tools(cursor=cursor)
            found += (McpTool(t.name, t.description or "", t.input_schema) for t in page.tools)
            if not (cursor := page.next_cursor):
                break
        return found[:MAX_TOOLS]

    async def call(self, name: str, arguments: dict[str, Any]) -> McpResult | None:
        """None if the server has dropped this session, and so did nothing.

        It raises only if the connection is lost, or carries something that is not MCP.
        """
        if self._over_sse and not await self._is_open():
            return None
        try:
            result = await self._client.call_tool(name, arguments)
        except SessionNotFoundError:
            return None
        except ConnectionClosedError:  # by its type, since servers use its code for their errors
            raise
        except MCPError as error:
            return McpResult([error.message], [], failed=True)
        images = [each.data for each in result.content if isinstance(each, types.ImageContent)]
        texts = [_text(each) for each in result.content if not isinstance(each, types.ImageContent)]
        if not texts and result.structured_content is not None:
            texts = [result.model_dump_json(include={"structured_content"})]
        return McpResult(texts, images, bool(result.is_error))

    async def _is_open(self) -> bool:
        """An SSE session ends with its stream, which a proxy or a restart cuts while it is idle."""
        try:
            await self._client.session.send_ping()
        except MCPError as error:
            return not isinstance(error, ConnectionClosedError)
        return True


@asynccontextmanager
async def connect(
    settings: McpSettings, note_sent: Callable[[str, int], None]
) -> AsyncIterator[McpClient]:
    """`note_sent` is given the host and the size of each HTTP request."""

    async with AsyncExitStack() as stack:
        if settings.url:
            remote = _Remote(settings.url, settings.headers, note_sent)
            yield await remote.connect(stack)
        else:
            yield McpClient(await stack.enter_async_context(_client(_child(settings, stack))))


class _Remote:
    def __init__(
        self,
        url: SecretStr,
        headers: Mapping[str, SecretStr],
        note_sent: Callable[[str, int], None],
    ) -> None:
        self._url = url.get_secret_value()
        self._headers = _revealed(headers)
        self._note_sent = note_sent
        self._last_status = 0

    async def connect(self, stack: AsyncExitStack) -> McpClient:
        """Streamable HTTP, or else the SSE transport that it replaced, as the protocol says."""
        with self._naming_refusals():
            try:
                http = await stack.enter_async_context(self._http())
                transport = streamable_http_client(
                    self._url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES
                )
                return McpClient(await stack.enter_async_context(_client(transport)))
            except Exception:
                if self._last_status not in NOT_STREAMABLE:
                    raise
            older = sse_client(
                self._url, httpx_client_factory=self._http, max_sse_event_size=MAX_EVENT_BYTES
            )
            return McpClient(
                await stack.enter_async_context(_client(older, "legacy")), over_sse=True
            )

    @contextmanager
    def _naming_refusals(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            if self._last_status < 400:
                raise
            raise from_status(self._last_status, "the server's url or headers") from None

    def _http(self, *_: object, **__: object) -> httpx2.AsyncClient:
        proxy = proxy_for(self._url)
        return httpx2.AsyncClient(
            transport=httpx2.AsyncHTTPTransport(proxy=proxy.url if proxy else None),
            headers=self._headers,
            timeout=httpx2.Timeout(30, read=None),  # the caller keeps the time
            event_hooks={"request": [self._leaving], "response": [self._arriving]},
        )

    async def _leaving(self, request: httpx2.Request) -> None:
        self._note_sent(request.url.host, int(request.headers.get("Content-Length", 0)))

    async def _arriving(self, response: httpx2.Response) -> None:
        self._last_status = response.status_code


def _client(transport: Transport, mode: Literal["auto", "legacy"] = "auto") -> mcp.Client:
    return mcp.Client(transport, mode=mode, cache=None, validate_tool_results=False)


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

"""All the MCP servers. The tools that the prompt has no room for are reached by search."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from earsight.config.tools import McpSettings
from earsight.events import Bus
from earsight.problems import Problems
from earsight.toolkit.schema import ArgumentSchema
from earsight.toolkit.tool import MAX_OUTPUT, Effect, PlannedCall, Tool, tool
from earsight.tools.catalog import Catalog, best_matches
from earsight.tools.mcp.server import Server
from earsight.types import ToolError
from earsight.vision.frames import FitImage

MAX_DECLARED = 6_000
"""Characters of declarations, over all servers."""

_CALL = {
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
    "required": ["name"],
}


class Servers:
    """A `ToolSource`."""

    def __init__(
        self,
        settings: Mapping[str, McpSettings],
        catalog: Catalog,
        fit_image: FitImage,
        problems: Problems,
        bus: Bus,
    ) -> None:
        self._catalog = catalog
        self._finders = [
            tool(self.find_tools, Effect.NONE),
            Tool(
                "call_tool",
                "Call a tool that find_tools gave.",
                ArgumentSchema.of(_CALL),
                self._forward,
            ),
        ]
        reserved = {*catalog.names(), *(each.name for each in self._finders)}
        self.all = [
            Server(n, each, reserved, fit_image, problems, bus) for n, each in settings.items()
        ]

    def tools(self) -> list[Tool]:
        return [each for server in self.all for each in server.tools] + self._finders

    def declared(self) -> list[Tool]:
        shown, hidden = self._split()
        return [each for server in shown for each in server.tools] + self._finders * bool(hidden)

    def briefing(self) -> str:
        names = ", ".join(server.name for server in self._split()[1])
        return f"Call find_tools for: {names}" if names else ""

    async def find_tools(self, query: str) -> list[dict[str, Any]]:
        """Search for more tools by keywords."""
        tools = {each.name: each for server in self.all for each in self._allowed(server)}
        descriptions = {name: each.description for name, each in tools.items()}
        names = await asyncio.to_thread(best_matches, query, descriptions, 5)
        if not names:
            raise ToolError("No tool matches those words.", retry=True)
        found = [asdict(tools[name].declaration) for name in names]
        while len(found) > 1 and len(json.dumps(found)) > MAX_OUTPUT:
            found.pop()
        return found

    def _forward(self, arguments: dict[str, Any]) -> PlannedCall:
        """The plan is the other tool's own, and so are its policy and its read-back."""
        for each in (each for server in self.all for each in server.tools):
            if each.name == arguments["name"]:
                return each.intend(arguments.get("arguments", {}))
        raise ToolError("There is no such tool. Use find_tools.", retry=True)

    def _allowed(self, server: Server) -> list[Tool]:
        return [each for each in server.tools if not self._catalog.denies(each)]

    def _split(self) -> tuple[list[Server], list[Server]]:
        shown: list[Server] = []
        hidden: list[Server] = []
        room = MAX_DECLARED
        for server in self.all:
            if (size := self._size(server, room)) <= room:
                shown.append(server)
                room -= size
            else:
                hidden.append(server)
        return shown, hidden

    def _size(self, server: Server, room: int) -> int:
        """Of its declarations, counted only until they overflow."""
        size = 0
        for each in self._allowed(server):
            size += len(json.dumps(vars(each.declaration)))
            if size > room:
                break
        return size

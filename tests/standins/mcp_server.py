"""A real MCP server, from the `mcp` package, with the schemas and the faults that matter.

mcp_server.py [--http PORT_FILE] [--many N]
"""

import argparse
import os
import socket
import time
from pathlib import Path

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel
from starlette.responses import Response

TOKEN = "token-of-the-stand-in"
PNG = b"\x89PNG a chart"

server = MCPServer("house")


class Lamp(BaseModel):
    room: str
    level: int | None = None


@server.tool(name="set-lamps")
def set_lamps(lamps: list[Lamp], grid: list[list[int]] | None = None, extra: dict | None = None):
    """Dim or brighten lamps."""
    return repr([[(lamp.room, lamp.level) for lamp in lamps], grid, extra])


@server.tool()
def chart():
    """Draw a chart."""
    return [Image(data=PNG, format="png"), Image(data=b"broken", format="png")]


@server.tool()
def variable(name: str):
    """Read a variable."""
    return os.environ.get(name, "unset")


@server.tool()
def pid():
    """Tell the process id."""
    return str(os.getpid())


@server.tool()
def fail():
    """Fail."""
    raise ToolError("The fuse has blown.")


@server.tool()
def die():
    """Exit."""
    os._exit(1)


@server.tool()
async def hang():
    """Block the whole server."""
    time.sleep(600)


def serve_http(port_file):
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        known = (b"authorization", f"Bearer {TOKEN}".encode()) in scope.get("headers", ())
        handler = app if known or scope["type"] != "http" else Response(status_code=401)
        await handler(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    port_file.write_text(str(listener.getsockname()[1]))
    uvicorn.Server(uvicorn.Config(guarded, log_level="error")).run([listener])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--http", type=Path)
    parser.add_argument("--many", type=int, default=0)
    options = parser.parse_args()
    for number in range(options.many):
        server.add_tool(variable, f"sensor_{number}", description=f"Read sensor number {number}.")
    if options.http:
        serve_http(options.http)
    else:
        server.run()

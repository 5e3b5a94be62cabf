"""A real MCP server, from the `mcp` package, with the schemas and the faults that matter.

mcp_server.py [--http PORT_FILE [--sse PORT]] [--many N]

With `?old` in its address, it speaks only the protocol that has sessions, and drops a session when
it has served one call.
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
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel
from starlette.responses import Response

TOKEN = "token-of-the-fake"
PNG = b"\x89PNG a chart"

server = MCPServer("house", log_level="ERROR")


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
async def screenshot():  # a plain function would run in a thread that the fast clock cannot see
    """Take a large picture."""
    return Image(data=PNG + bytes(2_000_000), format="png")


@server.tool()
def refuse():
    """Give the error code that most servers give."""
    raise MCPError(-32000, "The door is locked.")


@server.tool()
def variable(name: str):
    """Read a variable."""
    return os.environ.get(name, "unset")


@server.tool()
async def pid():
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


def http_server(sse=False):
    app = server.sse_app() if sse else server.streamable_http_app()

    spent = set()

    async def guarded(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        old, session = scope.get("query_string") == b"old", headers.get(b"mcp-session-id")

        async def noting_calls():
            message = await receive()
            if session and b"tools/call" in message.get("body", b""):
                spent.add(session)
            return message

        handler = app
        if scope["type"] == "http" and headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            handler = Response(status_code=401)
        elif old and headers.get(b"mcp-protocol-version", b"") >= b"2026":
            handler = Response(status_code=400)
        elif session in spent:
            handler = Response(status_code=404)
        await handler(scope, noting_calls, send)

    return uvicorn.Server(uvicorn.Config(guarded, log_config=None))


def serve_http(port_file, sse_port):
    listener = socket.create_server(("127.0.0.1", sse_port or 0))
    port_file.write_text(str(listener.getsockname()[1]))
    http_server(sse=sse_port is not None).run([listener])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--http", type=Path)
    parser.add_argument("--sse", type=int, help="use the older transport, on this port")
    parser.add_argument("--many", type=int, default=0)
    options = parser.parse_args()
    for number in range(options.many):
        server.add_tool(variable, f"sensor_{number}", description=f"Read sensor number {number}.")
    if options.http:
        serve_http(options.http, options.sse)
    else:
        server.run()

"""The OpenClaw gateway's chat endpoint, and a way to run the real gateway with a scripted model."""

import asyncio
import json
import os
import signal
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer, unused_port

TOKEN = "token-of-the-gateway"


def _serve(handler):
    app = web.Application(client_max_size=20_000_000)
    app.router.add_post("/v1/chat/completions", handler)
    return TestServer(app)


class Gateway:
    def __init__(self):
        self.enabled = True
        self.requests = []
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.server = _serve(self._chat)

    @property
    def url(self):
        return str(self.server.make_url(""))

    async def _chat(self, request):
        if not self.enabled:
            raise web.HTTPNotFound
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            error = {"message": "Unauthorized", "type": "unauthorized"}
            return web.json_response({"error": error}, status=401)
        body = await request.json()
        if body["model"] not in ("openclaw", "openclaw/default"):
            raise web.HTTPBadRequest
        self.requests.append(body)
        await self.may_answer.wait()
        return web.json_response({"choices": [{"message": {"content": "Sent to Sam."}}]})


@asynccontextmanager
async def real_gateway(package, home, chat_enabled=True):
    """Yields its address, and the requests that it makes of its model. `node` must be on PATH."""
    requests = []

    async def model(request):
        requests.append(await request.text())
        deltas = ({"role": "assistant", "content": "Sent to Sam."}, None), ({}, "stop")
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": r}]} for d, r in deltas]
        events = "".join(f"data: {each}\n\n" for each in [*map(json.dumps, chunks), "[DONE]"])
        return web.Response(text=events, content_type="text/event-stream")

    async with _serve(model) as provider:
        port = unused_port()
        config = _config(port, provider.make_url("/v1"), home, chat_enabled)
        home.mkdir()
        (home / "openclaw.json").write_text(json.dumps(config))
        switches = "NO_AUTO_UPDATE", "DISABLE_BONJOUR", "NO_RESPAWN", "SKIP_CHANNELS"
        environment = {f"OPENCLAW_{each}": "1" for each in switches} | {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "DO_NOT_TRACK": "1",
            "OPENCLAW_STATE_DIR": str(home),
            "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
        }
        gateway = await asyncio.create_subprocess_exec(
            "node", package / "openclaw.mjs", "gateway", env=environment, start_new_session=True
        )
        try:
            await _until_ready(url := f"http://127.0.0.1:{port}", gateway)
            yield url, requests
        finally:
            with suppress(ProcessLookupError):
                os.killpg(gateway.pid, signal.SIGKILL)
            await gateway.wait()


async def _until_ready(url, gateway):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        while gateway.returncode is None:
            with suppress(aiohttp.ClientError):
                async with session.get(f"{url}/readyz"):
                    return
            await asyncio.sleep(0.5)
    raise RuntimeError("the gateway exited")


def _config(port, model_url, home, chat_enabled):
    off = {"enabled": False}
    model = {"id": "m", "name": "m", "input": ["text", "image"], "contextWindow": 200_000}
    provider = {"baseUrl": str(model_url), "apiKey": "x", "api": "openai-completions"}
    return {
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": TOKEN},
            "controlUi": off,
            "http": {"endpoints": {"chatCompletions": {"enabled": chat_enabled}}},
        },
        "update": {"checkOnStart": False},
        "telemetry": off,
        "discovery": {"mdns": {"mode": "off"}},
        "models": {"catalogRefresh": off, "providers": {"own": provider | {"models": [model]}}},
        "plugins": off,
        "browser": off,
        "memory": {"search": off},
        "agents": {
            "defaults": {
                "workspace": str(home / "workspace"),
                "model": {"primary": "own/m"},
                "heartbeat": {"every": "0m"},
            }
        },
    }

"""Large inputs through the installed command, and how long each holds up the event loop.

A timer is planted in the daemon's loop, due each millisecond. A stall is a gap between firings.
"""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.jobs import Jobs
from benchmarks.rig import Figure, fake_gemini, rss_mib
from tests.fakes.glasses import now
from tests.fakes.live import says
from tests.support import media
from tests.support.api import relay
from tests.support.installed import NO_DEVICES, daemon

MCP_SERVER = Path(__file__).parents[1] / "tests/fakes/mcp_server.py"
TICKER = """
import asyncio, os
class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        loop, gaps = super().new_event_loop(), open(os.environ["GAPS"], "a", buffering=1)
        def tick(last):
            if (at := loop.time()) - last > 0.003:
                print(at - last, file=gaps)
            loop.call_later(0.001, tick, at)
        loop.call_soon(tick, loop.time())
        return loop
asyncio.set_event_loop_policy(Policy())
"""


async def run():
    async with fake_gemini() as (folder, gemini), a_long_page() as page:
        gemini.setup_delay_s = gemini.model_delay_s = 0
        gemini.otherwise = says("Yes.", 0.01)
        home = folder / "home"
        furnish(home, page)
        (folder / "sitecustomize.py").write_text(TICKER)
        gaps, search = folder / "gaps", [str(folder), os.environ.get("PYTHONPATH", "")]
        env = {"GAPS": str(gaps), "PYTHONPATH": os.pathsep.join(filter(None, search))}
        began = now()
        devices = *NO_DEVICES[:4], "--camera", f"file:{home}/view.jpg"
        async with daemon(home, *devices, env=env, stderr=subprocess.DEVNULL) as client:
            figures = [Figure("Start with 400 skills and 100 MCP tools", now() - began, "s")]
            stalls, jobs = {}, Jobs(home, client, gemini, page)
            for name, work in jobs.all().items():
                await asyncio.sleep(
                    1.1 if "GET" not in name else 0.1
                )  # past the limit of one picture a second
                while (await client.get("/v1/status"))["state"] in ("thinking", "speaking"):
                    await asyncio.sleep(0.1)  # an announcement has the turn
                gaps.write_text("")
                began = now()
                await work()
                took_ms = (now() - began) * 1000
                await asyncio.sleep(0.05)  # what follows the answer counts too
                stalls[name] = 1000 * max(map(float, gaps.read_text().split()), default=0.003)
                if not name.startswith("("):
                    figures.append(Figure(name, took_ms, "ms", note=f"(stall {stalls[name]:.0f})"))
            await asyncio.sleep(20)
            worst = max(stalls, key=stalls.get)
            rest = await untimed(jobs, client, gemini)
            return [
                *figures,
                *await as_a_phone(folder / "phone"),
                Figure("Routes and tools that were not timed", len(rest), "", note=str(rest)),
                Figure("The longest stall", stalls[worst], "ms", 20, f"({worst})"),
                Figure("Memory after all this", rss_mib(client.process.pid), "MiB", 170),
            ]


def furnish(home, page):
    for number in range(400):
        (skill := home / f"skills/craft-{number}").mkdir(parents=True)
        head = f"name: craft-{number}\ndescription: Helps with craft number {number} at home."
        (skill / "SKILL.md").write_text(f"---\n{head}\n---\n" + "Do a step.\n" * 200)
    server = {
        "command": sys.executable,
        "args": [str(MCP_SERVER), "--many", "100"],
        "policy": "allow",
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in server.items()]
    allowed = ("fetch_url", "run_command", "forget", "delete_file")
    lines += [f'[tools.{tool}]\npolicy = "allow"' for tool in allowed]
    lines += [
        f'[fetch]\nprivate_hosts = ["{page.authority}"]',
        '[camera]\nsend = "request"',
        "[history]\npictures = true",
    ]
    lines += ['[control]\nphone_host = "127.0.0.1"']
    (home / "config.toml").write_text("\n".join(["[mcp.house]", *lines, "phone_port = 0"]))
    (home / "view.jpg").write_bytes(media.picture("MILK"))


@asynccontextmanager
async def a_long_page():
    async def page(_):
        return web.Response(text="<p>A line of the page.</p>" * 40_000, content_type="text/html")

    async with RawTestServer(page) as server:
        yield server.make_url("/")


async def as_a_phone(home):
    photo = media.picture("MILK", (4000, 3000))
    async with daemon(
        home, "--glasses", "phone", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as client:
        began = now()
        async with relay(client, camera=False):
            ready = now()
            assert (await client.request("POST", "/v1/phone/frame", data=photo))[0] == 200
            return [
                Figure("`GET /v1/phone/socket`, to `ready`", (ready - began) * 1000, "ms"),
                Figure("`POST /v1/phone/frame`, of 12 megapixels", (now() - ready) * 1000, "ms"),
            ]


async def untimed(jobs, client, gemini):
    paths = (await client.get("/openapi.json"))["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    timed_apart = {"GET /healthz", "GET /v1/phone/socket", "POST /v1/phone/frame"}
    _, setup = next(dial for dial in gemini.connects if dial[1].get("tools"))
    tools = {
        each["name"] for kind in setup["tools"] for each in kind.get("functionDeclarations", ())
    }
    return sorted(routes - jobs.routes - timed_apart) + sorted(tools - jobs.tools)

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

from benchmarks.features import Features, accounts
from benchmarks.jobs import Jobs
from benchmarks.rig import Figure, Room, fake_gemini, rss_mib
from earsight.cli import COMMANDS
from tests.fakes.glasses import now
from tests.fakes.live import says
from tests.support import media
from tests.support.api import relay
from tests.support.installed import NO_DEVICES, daemon

MCP_SERVER = Path(__file__).parents[1] / "tests/fakes/mcp_server.py"
TIMED_APART = {"GET /healthz", "GET /v1/phone/socket", "POST /v1/phone/frame", "run"}
NOT_TIMED = {"pair", "phone", "service", "models", "demo"}
"""They wait on hardware, a person, systemd or the network, or play a scene."""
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
    async with fake_gemini() as (folder, gemini):
        gemini.setup_delay_s = gemini.model_delay_s = 0
        gemini.otherwise = says("Yes.", 0.01)
        stopwatch = Stopwatch(folder)
        await with_many_tools(folder / "home", gemini, stopwatch)
        stopwatch.figures += await as_a_phone(folder / "phone")
        await with_every_feature(folder / "features", gemini, stopwatch)
    worst, rest = max(stopwatch.stalls, key=stopwatch.stalls.get), stopwatch.untimed()
    return [
        *stopwatch.figures,
        Figure("Routes, tools and commands that were not timed", len(rest), "", 0, str(rest)),
        Figure("The longest stall", stopwatch.stalls[worst], "ms", 20, f"({worst})"),
    ]


class Stopwatch:
    def __init__(self, folder):
        (folder / "sitecustomize.py").write_text(TICKER)
        self._gaps, search = folder / "gaps", [str(folder), os.environ.get("PYTHONPATH", "")]
        self.env = {"GAPS": str(self._gaps), "PYTHONPATH": os.pathsep.join(filter(None, search))}
        self.figures, self.stalls = [], {}
        self._offered, self._timed = set(COMMANDS), set(TIMED_APART | NOT_TIMED)

    async def time(self, jobs):
        paths = (await jobs.client.get("/openapi.json"))["paths"]
        for name, work in jobs.all().items():
            await asyncio.sleep(0.1 if "GET" in name else 1.1)  # one picture a second is the limit
            while (await jobs.client.get("/v1/status"))["state"] in ("thinking", "speaking"):
                await asyncio.sleep(0.1)  # an announcement has the turn
            self._gaps.write_text("")
            began = now()
            await work()
            took_ms = (now() - began) * 1000
            await asyncio.sleep(0.05)  # what follows the answer counts too
            self.stalls[name] = 1000 * max(
                map(float, self._gaps.read_text().split()), default=0.003
            )
            if not name.startswith("("):
                note = f"(stall {self.stalls[name]:.0f})"
                self.figures.append(Figure(name, took_ms, "ms", note=note))
        self._timed |= jobs.routes | jobs.tools | jobs.commands_run
        self._offered |= {f"{method.upper()} {path}" for path in paths for method in paths[path]}
        self._offered |= {
            tool["name"]
            for _, setup in jobs.gemini.connects
            for kind in setup.get("tools", ())
            for tool in kind.get("functionDeclarations", ())
        }

    def untimed(self):
        return sorted(self._offered - self._timed)


async def with_many_tools(home, gemini, stopwatch):
    async with a_long_page() as page:
        furnish(home, page)
        began, figures = now(), stopwatch.figures
        devices = *NO_DEVICES[:4], "--camera", f"file:{home}/view.jpg"
        async with daemon(home, *devices, env=stopwatch.env, stderr=subprocess.DEVNULL) as client:
            figures.append(Figure("Start with 400 skills and 100 MCP tools", now() - began, "s"))
            await stopwatch.time(Jobs(home, client, gemini, page))
            await asyncio.sleep(20)
            figures.append(Figure("Memory after all this", rss_mib(client.process.pid), "MiB", 170))


async def with_every_feature(home, gemini, stopwatch):
    home.mkdir()
    (view := home.with_name("view.jpg")).write_bytes(media.picture("OVEN", (1280, 720)))
    with accounts(home, gemini.environment["SSL_CERT_FILE"]) as variables:
        async with Room(home.parent) as room:
            devices, env = (*room.arguments, f"--camera=file:{view}"), stopwatch.env | variables
            async with daemon(home, *devices, env=env, stderr=subprocess.DEVNULL) as client:
                room.live = True
                await stopwatch.time(Features(home, client, gemini, room))
                await asyncio.sleep(20)
                mib = rss_mib(client.process.pid)
                stopwatch.figures.append(Figure("Memory after every feature", mib, "MiB", 170))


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

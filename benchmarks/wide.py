"""Large inputs through the installed command, and how long each holds up the event loop.

Another process keeps asking for `/healthz`. Its slowest answer bounds the longest stall.
"""

import asyncio
import base64
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.rig import Figure, rss_mib, stand_in
from tests import media
from tests.installed import NO_DEVICES, daemon, earsight
from tests.standins.interactions import answers
from tests.standins.live import calls, says
from tests.wearer import now

MCP_SERVER = Path(__file__).parents[1] / "tests/standins/mcp_server.py"
PROBE = """
import http.client, select, sys, time
to, worst = http.client.HTTPConnection(sys.argv[1]), 0
while True:
    began = time.perf_counter()
    to.request("GET", "/healthz")
    to.getresponse().read()
    worst = max(worst, time.perf_counter() - began)
    if select.select([sys.stdin], [], [], 0.002)[0]:
        if not sys.stdin.readline():
            break
        print(worst, flush=True)
        worst = 0
"""


async def run():
    async with stand_in() as (folder, gemini):
        gemini.setup_delay_s = gemini.model_delay_s = 0
        gemini.otherwise = says("Yes.", 0.01)
        home = folder / "home"
        furnish(home)
        began = now()
        async with daemon(home, *NO_DEVICES, stderr=subprocess.DEVNULL) as client:
            figures = [Figure("Start with 400 skills and 100 MCP tools", now() - began, "s")]
            pipe = asyncio.subprocess.PIPE
            address = (home / "address").read_text().removeprefix("http://")
            probe = await asyncio.create_subprocess_exec(
                sys.executable, "-c", PROBE, address, stdin=pipe, stdout=pipe
            )

            async def stall_ms():
                probe.stdin.write(b"\n")
                return float(await probe.stdout.readline()) * 1000

            stalls = {}
            for name, work in jobs(home, client, gemini).items():
                await asyncio.sleep(1.1)  # past the limit of one picture a second
                await stall_ms()
                began = now()
                await work()
                took_ms, stalls[name] = (now() - began) * 1000, await stall_ms()
                figures.append(Figure(name, took_ms, "ms", note=f"(stall {stalls[name]:.0f})"))
            probe.stdin.close()
            await probe.wait()
            await asyncio.sleep(20)
            worst = max(stalls, key=stalls.get)
            return [
                *figures,
                Figure("The longest stall", stalls[worst], "ms", 20, f"({worst})"),
                Figure("Memory after all this", rss_mib(client.process.pid), "MiB", 170),
            ]


def furnish(home):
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
    (home / "config.toml").write_text("\n".join(["[mcp.house]", *lines]))


def jobs(home, client, gemini):
    noise = np.random.default_rng(0).integers(0, 256, (750, 1000, 3), np.uint8)
    photo = cv2.imencode(".jpg", cv2.resize(noise, (4000, 3000)))[1].tobytes()
    speech = np.resize(media.speech("And then there is another thing."), 120 * media.RATE)

    def posts(path, **fields):
        body = {
            k: base64.b64encode(v).decode() if type(v) is bytes else v for k, v in fields.items()
        }
        data = json.dumps(body).encode()

        async def post():
            status, answer = await client.request("POST", path, data=data)
            assert status < 300, answer

        return post

    def tool(name, /, **arguments):
        async def call():
            gemini.script.append(calls(name, arguments, seconds=0.01))
            await client.type("Do it.")
            assert "output" in gemini.responses[-1]["response"], gemini.responses[-1]

        return call

    def command(*words):
        async def execute():
            assert (await earsight(home, *words)).status == 0

        return execute

    async def timers():
        for number in range(50):
            await tool("set_timer", seconds=3600 + number, label=f"timer {number}")()

    async def task():
        gemini.interactions.script.append(answers("Cheaper in Leeds. " * 58_000, seconds=0))
        await command("tasks", "start", "Find the best price.")()

    routes = "status config timers lists/shopping calls approvals tasks history usage receipt"
    return {
        "The first typed question": posts("/v1/ask", text="Hello."),
        "A typed question": posts("/v1/ask", text="Hello."),
        f"A 12-megapixel photo of {len(photo) / 1e6:.0f} MB": posts(
            "/v1/ask", text="?", image=photo
        ),
        "A two-minute question": posts("/v1/ask", audio=speech.tobytes()),
        "50 questions that each set a timer": timers,
        "`use_skill`, among 400": tool("use_skill", name="craft-399"),
        "`write_file` of 1 MB": tool("write_file", path="big.txt", content="word " * 199_000),
        "`read_file` of 1 MB": tool("read_file", path="big.txt"),
        "`remember`": tool("remember", text="I parked on level three."),
        "`recall`": tool("recall", query="where is the car"),
        "A task with a result of 1 MB": task,
        **{
            f"`GET {path}`": lambda path=path: client.get(path)
            for path in [*(f"/v1/{route}" for route in routes.split()), "/openapi.json"]
        },
        **{f"`earsight {name}`": command(name) for name in ("skills", "tasks", "history", "usage")},
    }

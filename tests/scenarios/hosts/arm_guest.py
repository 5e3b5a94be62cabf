"""Runs inside the guest of `test_arm.py`: speaks to the daemon, and prints what came of it."""

import asyncio
import json
import os
import platform
import re
import time
from pathlib import Path

import aiohttp

from tests.fakes.live import FakeLive, calls

HOME = Path("home").absolute()
CHUNK_S, CHUNK_BYTES = 0.1, 3200
SETTINGS = ("offline.models=/opt/models", "devices.mic_gated=true")


def kernel_figure(file, name):
    return int(re.search(rf"{name}:? +(\d+)", Path("/proc", file).read_text())[1])


class Room:
    """Feeds the microphone in real time, and watches the memory meanwhile."""

    def __init__(self):
        os.mkfifo("mic")
        self.sound = b""
        self.least_free_mib = 512

    async def run(self):
        with open("mic", "r+b", buffering=0) as mic:  # noqa: PTH123
            os.set_blocking(mic.fileno(), False)
            due = time.monotonic()
            while True:
                chunk, self.sound = self.sound[:CHUNK_BYTES], self.sound[CHUNK_BYTES:]
                mic.write(chunk.ljust(CHUNK_BYTES, b"\0"))
                free_mib = kernel_figure("meminfo", "MemAvailable") // 1024
                self.least_free_mib = min(self.least_free_mib, free_mib)
                await asyncio.sleep((due := due + CHUNK_S) - time.monotonic())


async def until(what, condition):
    began = time.monotonic()
    async with asyncio.timeout(180):
        while not await condition():
            await asyncio.sleep(0.5)
    print(f"{what} after {time.monotonic() - began:.0f} s of the guest's time")


async def converse(gemini, room):
    async def is_up():
        return (HOME / "address").exists() and (HOME / "address").read_text()

    async def get(path):
        headers = {"Authorization": f"Bearer {(HOME / 'token').read_text()}"}
        async with aiohttp.request("GET", await is_up() + path, headers=headers) as response:
            return await response.json()

    async def is_answered():
        return gemini.turns and gemini.turns[0].billed

    async def timers():
        return (await get("/v1/timers"))["items"]

    await until("Started", is_up)
    await asyncio.sleep(8)
    seen = {"machine": platform.machine(), "turns_before_wake_word": len(gemini.turns)}
    room.sound = Path("question.pcm").read_bytes()
    await until("Answered", is_answered)
    await asyncio.sleep(20)  # it falls asleep, and needs the wake word again
    seen["sent_s"], seen["frames"] = len(gemini.turns[0].audio) / 32_000, len(gemini.pictures)
    seen["list"] = [each["item"] for each in (await get("/v1/lists/shopping"))["items"]]
    seen["problems"] = (await get("/v1/status"))["problems"]
    print(seen)

    gemini.refuse_connections()
    gemini.forget()
    room.sound = Path("command.pcm").read_bytes()
    await until("Set the timer", timers)
    return seen | {"timers": len(await timers())}


async def main():
    room = Room()
    feeding = asyncio.create_task(room.run())
    async with FakeLive(Path.cwd()) as gemini:
        gemini.otherwise = calls("add_to_list", {"list": "shopping", "item": "milk"})
        daemon = await asyncio.create_subprocess_exec(
            *("earsight", "run", "--mic", "command:cat mic", "--speaker", "file:played.wav"),
            *("--camera", "file:view.png", *(f"--set={each}" for each in SETTINGS)),
            env=os.environ | gemini.environment | {"EARSIGHT_HOME": str(HOME)},
        )
        seen = await converse(gemini, room)
        daemon.terminate()
        seen["exit_status"] = await daemon.wait()
    feeding.cancel()
    seen["oom_kills"] = kernel_figure("vmstat", "oom_kill")
    print("RESULT", json.dumps(seen | {"least_free_mib": room.least_free_mib}))


if __name__ == "__main__":
    asyncio.run(main())

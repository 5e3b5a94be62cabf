"""The microphone, camera, speaker and tool that every peer shares. They cost next to nothing."""

import asyncio
import itertools
import os
from pathlib import Path
from time import monotonic as now

MEDIA = Path(os.environ["BENCH_MEDIA"])
BASE_URL = os.environ["GOOGLE_GEMINI_BASE_URL"]
KEY = os.environ["GEMINI_API_KEY"]
MODEL = "gemini-3.8-live"
PROMPT = "You are a helpful assistant."
PCM = "audio/pcm;rate=16000"
TOOL = {
    "name": "add_to_list",
    "description": "Add an item to a list.",
    "parameters": {
        "type": "object",
        "properties": {"list": {"type": "string"}, "item": {"type": "string"}},
        "required": ["list", "item"],
    },
}


async def _paced(items, period_s):
    start = now()
    for number, item in enumerate(items):
        await asyncio.sleep(start + number * period_s - now())
        yield item


def mic():
    track = (MEDIA / "track.pcm").read_bytes()
    return _paced((track[at : at + 640] for at in range(0, len(track), 640)), 0.02)


def camera(kind):
    return _paced(itertools.repeat((MEDIA / f"frame.{kind}").read_bytes()), 1)


async def add_to_list(list: str, item: str) -> dict:
    """Add an item to a list."""
    return {"output": f"Added {item} to {list}."}


class Speaker:
    """A 24 kHz device whose write blocks until 40 ms are left, and a queue for peers with none."""

    def __init__(self):
        self.ends, self.queue = 0.0, asyncio.Queue()

    async def write(self, pcm):
        self.ends = max(self.ends, now()) + len(pcm) / 48000
        await asyncio.sleep(self.ends - 0.04 - now())

    async def run(self):
        while True:
            await self.write(await self.queue.get())
            self.queue.task_done()

    def clear(self):
        while not self.queue.empty():
            self.queue.get_nowait()
            self.queue.task_done()

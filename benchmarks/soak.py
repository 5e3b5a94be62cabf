"""Thirty real minutes of the installed daemon, under faults.

It is killed several times in the first third, so that the rest can show growth.
"""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from benchmarks.life import Life, full_disk
from benchmarks.rig import Room, fake_gemini
from tests.fakes.glasses import now
from tests.support import media
from tests.support.installed import daemon
from tests.support.wearer import addressed

LIVES_S = (120, 120, 180, 180, 1200)


async def run():
    async with fake_gemini() as (folder, gemini), Room(folder) as room:
        gemini.frame_gap_s = 0.5  # in real time, two frames can arrive closer than they were sent
        (folder / "view.jpg").write_bytes(media.picture("MILK"))
        life = Life(folder, gemini)
        for seconds in LIVES_S:
            life.sizes.clear()
            async with worn(folder, room) as wearer:
                until_s, pid = now() + seconds, wearer.process.pid
                while now() < until_s:
                    await an_hour_in_brief(life, wearer, room)
                    life.measure(pid, len(list(Path(f"/proc/{pid}/task").iterdir())))
                if seconds == LIVES_S[-1]:
                    return await life.figures("30 minutes", wearer, "threads")
                await wearer.ask(life.next_question()[0])
                await asyncio.sleep(life.random.uniform(0.5, 1.6))
                wearer.process.kill()
                await wearer.process.wait()
    return []


async def an_hour_in_brief(life, wearer, room):
    chance = life.random.random()
    if chance < 0.1:  # the glasses go away, and come back
        room.live = False
        await asyncio.sleep(10)
        room.live = True
        await asyncio.sleep(15)
    with full_disk(wearer.process.pid) if chance > 0.9 else nullcontext():
        await life.question(wearer)
    await asyncio.sleep(2)


@asynccontextmanager
async def worn(folder, room):
    """A client that also speaks into the room, and follows the events."""

    async def follow():
        async with wearer.http.get("/v1/events", timeout=None) as stream:
            async for line in stream.content:
                event = json.loads(line[6:]) if line.startswith(b"data: ") else {"type": ""}
                if event["type"] == "state":
                    wearer.state = event["state"]
                elif event["type"] == "transcript" and event["speaker"] != "wearer":
                    wearer.words.append(event["text"])

    arguments = [*room.arguments, "--camera", f"file:{folder}/view.jpg"]
    async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as wearer:
        wearer.words, wearer.state = [], "asleep"
        wearer.ask = lambda question: room.say(addressed(question))
        following, room.live = asyncio.create_task(follow()), True
        await asyncio.sleep(8)
        yield wearer
        room.live = False
        following.cancel()
        await asyncio.gather(following, return_exceptions=True)

"""A spoken command with no key: how soon it is answered, and what the worker costs. 2 minutes."""

import asyncio
import os
import re
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.rig import Figure, Room, fake_gemini, family, median_ms
from tests.fakes.glasses import now
from tests.support import media
from tests.support.installed import daemon
from tests.support.wearer import until

COLD = ("What time is it?", "Set a timer for ten minutes.", "Add tomatoes to my shopping list.")
FOLLOW_UPS = ("How much battery is left?", "What is on my shopping list?", "Where did I park?")
NOTES = [
    f"Okay Nabu take a note {'the boiler is old and makes a noise at night so ' * n}"
    for n in (2, 5)
]
"""About the longest that both models hear, and that one does."""
SETTINGS = ("offline.recognition=true", "devices.speaker_worn=true", "listen.follow_up_s=2")


def worker_of(pid):
    running = {member: Path(f"/proc/{member}/cmdline").read_text() for member in family(pid)}
    return next((member for member, line in running.items() if "earsight.worker" in line), None)


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def answer_delay(room, samples):
    """To the start of the first sound that lasts long enough to be words, not a chime."""
    last_word = await room.say(samples)
    await until(lambda: room.arrivals and room.arrivals[-1][0] > last_word)
    while True:
        await until(lambda: now() > room.arrivals[-1][1] + 0.1)
        after = [(at, ends) for at, ends, _ in room.arrivals if at > last_word]
        starts = [at for at, _ in after if not any(a < at < ends + 0.1 for a, ends in after)]
        if after[-1][1] - starts[-1] > 0.9:
            return starts[-1] - last_word
        await until(lambda: now() < room.arrivals[-1][1])


async def run():
    cold, warm, long, exits, peaks = [], [], [], [], []
    async with fake_gemini() as (folder, _), Room(folder) as room:
        del os.environ["GEMINI_API_KEY"]
        arguments = [*room.arguments, "--camera", "none", *(f"--set={s}" for s in SETTINGS)]
        async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as client:
            room.live, pid = True, client.process.pid
            await client.type("Remember that I parked behind the station.")
            for command, follow_up in zip(COLD, FOLLOW_UPS, strict=True):
                await asyncio.sleep(2)
                await until(lambda: not worker_of(pid))
                await until(lambda: not room.arrivals or now() > room.arrivals[-1][1] + 1)
                breath = [media.speech("Okay Nabu"), media.silence(0.12), media.speech(command)]
                cold.append(await answer_delay(room, np.concatenate(breath)))
                await asyncio.sleep(0.5)
                warm.append(await answer_delay(room, media.speech(follow_up)))
                peaks.append(peak_mib(pid) + peak_mib(worker_of(pid)))
                while (await client.get("/v1/status"))["state"] != "asleep":
                    await asyncio.sleep(0.1)
                asleep_at = now()
                await until(lambda: not worker_of(pid))
                exits.append(now() - asleep_at)
            assert await client.items("shopping") == ["tomatoes"]
            for note in NOTES:
                long.append(await answer_delay(room, media.speech(note)))
                await asyncio.sleep(3)
            long_peak = peak_mib(pid) + peak_mib(worker_of(pid))
    return [
        median_ms("End of a command to its answer, from a cold start", cold, 1500),
        median_ms("The same for a follow-up", warm, 1500),
        median_ms("The same for notes of 6 and 13 s", long, 1500),
        Figure("Worker's exit after sleep", max(exits), "s", 15),
        Figure("Daemon's peak and worker's peak, added", max(peaks), "MiB", 420),
        Figure("The same after the notes", long_peak, "MiB", 420),
    ]

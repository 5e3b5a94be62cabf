"""The neural voice, in the whole daemon: how soon it sounds, and what it costs asleep. 90 s.

It needs the engine and the voice that `scripts/setup` installs.
"""

import asyncio
import os
import subprocess

from benchmarks.rig import Figure, Room, fake_gemini, family, median_ms, rss_mib
from earsight.audio import earcons, piper_voices
from earsight.config.settings import OfflineSettings
from earsight.events import Earcon
from earsight.worker.models import piper_voice
from earsight_drivers.types import SPEAKER_BYTES_PER_S
from tests.fakes.glasses import now
from tests.support.installed import daemon
from tests.support.wearer import until

VOICE = piper_voices.DEFAULT_VOICES["en"]
FIXED = ("Say that again.", "What lists do I have?", "What did I ask you to remember?")
"""Typed commands whose answers are fixed phrases."""
NEW = (
    "What time is it?",
    "Add tomatoes to my shopping list.",
    "Take a note that I should take 1-2 tablets with water every 4-6 hours unless told otherwise.",
    "What is the date?",
    "Read my notes.",
)


async def quiet(room):
    await until(lambda: now() > room.arrivals[-1][1] + 0.7)


async def first_sound(room, client, command, *, fixed):
    """From the request, so the time includes carrying out the command."""
    room.arrivals.clear()
    start = now()
    async with client.http.post("/v1/ask", json={"text": command, "speak": True}) as response:
        answer = (await response.json())["reply"]
    assert (answer in piper_voices.fixed_phrases(VOICE)) == fixed, answer
    await until(lambda: room.arrivals)
    await quiet(room)
    return room.arrivals[0][0] - start


async def alarm(room, client):
    """How long after it is due its tone begins, and the silence between that and its words."""
    room.arrivals.clear()
    due = now() + 1
    async with client.http.post("/v1/timers", json={"seconds": 1, "label": "tea"}) as response:
        timer = await response.json()
    tone_s = len(earcons.render(Earcon.ALARM)) / SPEAKER_BYTES_PER_S
    await until(lambda: room.arrivals and room.arrivals[-1][1] > room.arrivals[0][0] + tone_s + 1)
    tone_ends = room.arrivals[0][0] + tone_s
    words_at = next(at for at, ends, loud in room.arrivals if loud and ends > tone_ends + 0.02)
    await quiet(room)
    await client.http.delete(f"/v1/timers/{timer['id']}")
    return room.arrivals[0][0] - due, max(0, words_at - tone_ends)


def family_mib(client):
    return sum(map(rss_mib, family(client.process.pid)))


async def measure(neural):
    async with fake_gemini() as (folder, _), Room(folder) as room:
        del os.environ["GEMINI_API_KEY"]
        arguments = (
            *room.arguments,
            "--camera=none",
            "--set=listen.follow_up_s=0",
            f"--set=offline.neural_voice={neural}",
        )
        async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as client:
            room.live = True
            await client.type("What time is it?")  # in silence: the first command loads the grammar
            await asyncio.sleep(2)
            asleep = len(family(client.process.pid))
            fixed = [await first_sound(room, client, text, fixed=True) for text in FIXED]
            assert len(family(client.process.pid)) == asleep  # no worker has started
            late, gap = await alarm(room, client)
            new = [await first_sound(room, client, text, fixed=False) for text in NEW]
            awake_mib = family_mib(client)
            problems = (await client.get("/v1/status"))["problems"]
            assert not [each for each in problems if each["part"] == "piper"], problems
            await until(lambda: len(family(client.process.pid)) <= asleep)
            return fixed, new, late, gap, awake_mib, family_mib(client)


async def run():
    voice = piper_voice(VOICE)
    if not (piper_voices.engine_installed() and voice.find(OfflineSettings())):
        raise SystemExit("First run: scripts/setup")
    *_, espeak_late, _, _, espeak_mib = await measure("false")
    fixed, new, late, gap, awake_mib, asleep_mib = await measure("true")
    return [
        median_ms("First sound of a fixed phrase, with the voice not loaded", fixed, 100),
        median_ms("First sound of a new phrase, once it is loaded", new, 400),
        Figure(
            "An alarm's tone, later than with espeak-ng by", (late - espeak_late) * 1e3, "ms", 50
        ),
        Figure("Silence between that tone and its words, from cold", gap * 1000, "ms"),
        Figure("Memory with the voice loaded", awake_mib, "MiB"),
        Figure("Memory asleep, more than with espeak-ng by", asleep_mib - espeak_mib, "MiB", 2),
    ]

"""A conversation with the daemon held to a tenth of a core, standing in for a small Pi."""

import asyncio
import subprocess
import sys
from itertools import pairwise

from benchmarks.latency import spoken
from benchmarks.rig import Figure, Room, cpu_s, fake_gemini, median_ms, rss_mib
from tests.fakes.glasses import now
from tests.fakes.live import calls
from tests.support import media
from tests.support.installed import daemon
from tests.support.wearer import until

TURNS = 6
REPLY_S = 4
# Every 10 ms it earns 1 ms, and can save up 10 ms, as under a cgroup's default period of 100 ms.
THROTTLE = """
import os, signal, sys, time
pid = int(sys.argv[1])
def used(): return time.clock_gettime((~pid << 3) | 2)
credit, last, then, stopped = 0.0, used(), time.monotonic(), False
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    while True:
        time.sleep(0.001)
        now, spent = time.monotonic(), used()
        credit = min(0.01, credit + (now - then) / 10 - (spent - last))
        then, last = now, spent
        if stopped != (credit < 0):
            stopped = not stopped
            os.kill(pid, signal.SIGSTOP if stopped else signal.SIGCONT)
finally:
    os.kill(pid, signal.SIGCONT)
"""


async def run():
    async with fake_gemini() as (folder, gemini), Room(folder) as room:
        (folder / "view.jpg").write_bytes(media.picture("MILK"))
        arguments = [*room.arguments, "--camera", f"file:{folder}/view.jpg"]
        gemini.otherwise = calls("add_to_list", {"list": "a", "item": "milk"}, seconds=REPLY_S)
        async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as client:
            pid, room.live = client.process.pid, True
            throttle = subprocess.Popen([sys.executable, "-c", THROTTLE, str(pid)])
            try:
                await asyncio.sleep(3)
                began, cpu_before = now(), cpu_s(pid)
                await room.say(media.speech("Okay Nabu"))
                waits, gaps, memory = [], [], []
                for number in range(TURNS):
                    wait_s, gaps_in_reply = await one_turn(room, gemini, number)
                    waits.append(wait_s)
                    gaps += gaps_in_reply
                    memory.append(rss_mib(pid))
                share = 100 * (cpu_s(pid) - cpu_before) / (now() - began)
            finally:
                throttle.terminate()
                throttle.wait()
        sent = b"".join(turn.audio for turn in gemini.turns)
    lost = sum(not media.holds(sent, spoken(number)) for number in range(TURNS))
    longest = f"(the longest {max(gaps) * 1000:.0f} ms)" if gaps else ""
    return [
        Figure("On a tenth of a core: CPU used", share, "%"),
        Figure("On a tenth of a core: questions that lost sound", lost, f"of {TURNS}", 0),
        Figure("On a tenth of a core: gaps in playback", len(gaps), "", 0, longest),
        median_ms("On a tenth of a core: last word to `activityEnd`", waits),
        Figure("On a tenth of a core: growth after the first turn", memory[-1] - memory[0], "MiB"),
    ]


async def one_turn(room, gemini, number):
    last_word = await room.say(spoken(number))
    await until(lambda: gemini.turns and gemini.turns[-1].ended_at > last_word)
    chunks = len(gemini.audio_sent_at)
    await until(lambda: gemini.turns[-1].completed and now() > room.arrivals[-1][1] + 0.5)
    reply = [a for a in room.arrivals if a[0] > gemini.audio_sent_at[chunks + 1] and a[2] < 256]
    late = [at - plays_until for (_, plays_until, _), (at, _, _) in pairwise(reply)]
    return gemini.turns[-1].ended_at - last_word, [gap for gap in late[1:] if gap > 0.001]

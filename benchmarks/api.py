"""What 50 busy API clients add to the time from reply audio on the wire to the speaker."""

import asyncio
import multiprocessing
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import aiohttp
import numpy as np

from benchmarks.rig import Figure, Room, fake_gemini, rounded
from tests.fakes.glasses import now
from tests.fakes.live import says
from tests.support.installed import daemon

CLIENTS = 50
SPELL_S = 15
ROUNDS = 4
PATHS = ["status", "timers", "lists/shopping", "approvals", "tasks", "history", "usage", "config"]


async def run():
    quiet, busy, requests = [], [], 0
    spawn = multiprocessing.get_context("spawn")
    async with fake_gemini() as (folder, gemini), Room(folder) as room:
        gemini.otherwise, gemini.model_delay_s = says("Here.", 0.05), 0.02
        arguments = [*room.arguments, "--camera", "none", "--set", "budget.daily_usd=1000"]
        async with daemon(folder / "home", *arguments, stderr=subprocess.DEVNULL) as client:
            room.live = True
            where = (folder / "home/address").read_text(), dict(client.http.headers)
            # In a process of their own, or the clients would delay the stopwatch too.
            with ProcessPoolExecutor(1, spawn) as elsewhere:
                await asyncio.wrap_future(elsewhere.submit(crowd, *where, 1))
                for _ in range(ROUNDS):
                    quiet += await replies(client, room, gemini, asyncio.sleep(SPELL_S))
                    load = asyncio.wrap_future(elsewhere.submit(crowd, *where, SPELL_S))
                    busy += await replies(client, room, gemini, load)
                    requests += load.result()
    without, under = (np.percentile(delays, 99) * 1000 for delays in (quiet, busy))
    note = (
        f"({rounded(under)} against {rounded(without)}; {len(busy)} and {len(quiet)} replies; "
        f"{requests / ROUNDS / SPELL_S:.0f} requests a second)"
    )
    name = f"Added to reply audio by {CLIENTS} busy API clients, p99"
    return [Figure(name, under - without, "ms", 20, note)]


async def replies(client, room, gemini, meanwhile):
    delays, spell = [], asyncio.ensure_future(meanwhile)
    while not spell.done():
        chunks, arrivals = len(gemini.audio_sent_at), len(room.arrivals)
        status, answer = await client.type("Hello.", speak=True)
        assert (status, answer["answered_by"]) == (200, "live")
        sent = gemini.audio_sent_at[chunks]
        delays.append(next(at for at, _, _ in room.arrivals[arrivals:] if at > sent) - sent)
    return delays


def crowd(url, headers, seconds):
    """Each client follows the events, and asks again as soon as it is answered. Gives the count."""

    async def follow(http):
        async with http.get("/v1/events") as events:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    async for _ in events.content.iter_any():
                        pass
        return 0

    async def poll(http, first):
        count, end = 0, now() + seconds
        while now() < end:
            async with http.get(f"/v1/{PATHS[(first + count) % len(PATHS)]}") as response:
                await response.read()
            count += 1
        return count

    async def everybody():
        connector = aiohttp.TCPConnector(limit=0)
        options = {"headers": headers, "connector": connector, "raise_for_status": True}
        async with aiohttp.ClientSession(url, **options) as http:
            jobs = [job for n in range(CLIENTS) for job in (follow(http), poll(http, n))]
            return sum(await asyncio.gather(*jobs))

    return asyncio.run(everybody())

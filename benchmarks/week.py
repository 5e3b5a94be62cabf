"""A week on the fast clock: ten conversations a day, under faults.

The hours between them are skipped, as if the device were suspended. Restarts fall in the first
days, so that the rest can show growth. The fake shares the process, and its memory.
"""

import asyncio
import gc
import logging
import os
import re
from contextlib import nullcontext

import earsight
import earsight_drivers
from benchmarks.life import Life, full_disk
from benchmarks.rig import Figure, fake_gemini
from tests.fakes.glasses import Glasses
from tests.fakes.live import calls
from tests.support.fast_clock import FastClockLoop
from tests.support.wearer import wearing

LOOP = FastClockLoop
LIVES = (4, 3, 3, 60)  # conversations between restarts
OURS = (*earsight.__path__, *earsight_drivers.__path__)
GAP_S = 2.4 * 3600


async def run():
    logging.disable()
    async with fake_gemini() as (folder, gemini):
        life, rung = Life(folder, gemini), []
        timers = 0
        for conversations in LIVES:
            life.sizes.clear()
            async with wearing(folder / "home", glasses=Glasses()) as wearer:
                for _ in range(conversations):
                    rung += await conversation(life, wearer, timers := timers + 1)
                if conversations == LIVES[-1]:
                    figures = await life.figures("A week", wearer, "tasks")
                rung += wearer.told
    unrung = timers - len(set(re.findall(r"pot \d+", " ".join(rung))))
    return [*figures, Figure("A week: timers that never rang", unrung, f"of {timers}", 0)]


async def conversation(life, wearer, number):
    gemini, glasses, chance = life.gemini, wearer.glasses, life.random
    gemini.script.append(calls("set_timer", {"seconds": 5000, "label": f"pot {number}"}))
    await wearer.type("Set a timer.")
    for _ in range(2):
        with full_disk(os.getpid()) if chance.random() < 0.1 else nullcontext():
            await life.question(wearer)
    glasses.in_range = False
    await asyncio.sleep(10)
    told = wearer.told
    for record in (wearer.events, glasses.writes, glasses.captures):
        record.clear()
    gemini.forget()
    gc.collect()
    files = [task.get_coro().cr_code.co_filename for task in asyncio.all_tasks()]
    life.measure(os.getpid(), sum(file.startswith(OURS) for file in files))
    asyncio.get_running_loop().skip(GAP_S)
    if chance.random() < 0.2:
        asyncio.get_running_loop().host.step(chance.choice([-3600, 600, 3600]))
    glasses.put_on()
    await asyncio.sleep(60)
    return told

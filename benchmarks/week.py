"""A week on the fast clock: ten conversations a day, each with a mode, under faults.

The hours between them are skipped, as if the device were suspended. Restarts fall in the first
days, so that the rest can show growth. The fake shares the process, and its memory.
"""

import asyncio
import gc
import logging
import os
from contextlib import nullcontext

import earsight
import earsight_drivers
from benchmarks.life import TIMER, Life, full_disk
from benchmarks.rig import Figure, fake_gemini
from earsight.config.settings import OfflineSettings
from earsight.modes import notes
from earsight.speech.transcriber import Transcriber
from tests.fakes.glasses import Glasses
from tests.fakes.live import calls, says
from tests.fakes.watcher import finds
from tests.support.fast_clock import FastClockLoop
from tests.support.modes import modes_on, start
from tests.support.wearer import wearing

LOOP = FastClockLoop
LIVES = (4, 3, 3, 60)  # conversations between restarts
OURS = (*earsight.__path__, *earsight_drivers.__path__)
GAP_S = 2.4 * 3600
MODES = {  # what each is about, and how it tells of its end
    "guide": ("1. Boil the water. 2. Add the rice.", "guide has ended"),
    "notes": ("the stand-up", "stopped taking notes"),
    "watch": ("when it boils", "stopped watching"),
    "interpret": ("English and Spanish", "stopped interpreting"),
}


async def run():
    logging.disable()
    # Recognition is off, so that each question is Gemini's to answer. Notes get the real model.
    notes.Transcriber = lambda _, *parts: Transcriber(OfflineSettings(), *parts)
    async with fake_gemini() as (folder, gemini):
        life, rung = Life(folder, gemini), []
        timers, failed = 0, []
        for conversations in LIVES:
            life.sizes.clear()
            async with wearing(folder / "home", glasses=Glasses()) as wearer:
                for _ in range(conversations):
                    mode = [*MODES][(timers := timers + 1) % len(MODES)]
                    rung += await conversation(life, wearer, timers, mode)
                    if await modes_on(wearer) or MODES[mode][1] not in " ".join(wearer.told):
                        failed.append((timers, mode))
                if conversations == LIVES[-1]:
                    figures = await life.figures("A week", wearer, "tasks")
                rung += wearer.told
    unrung = timers - len(set(TIMER.findall(" ".join(rung))))
    among, which = f"of {timers}", str(failed or "")
    return [
        *figures,
        Figure("A week: timers that never rang", unrung, among, 0),
        Figure("A week: modes that overran, or ended in silence", len(failed), among, 0, which),
    ]


async def conversation(life, wearer, number, mode):
    gemini, glasses, chance = life.gemini, wearer.glasses, life.random
    gemini.script.append(calls("set_timer", {"seconds": 5000, "label": f"pot {number}"}))
    await wearer.type("Set a timer.")
    labels = [timer["label"] for timer in (await wearer.get("/v1/timers"))["items"]]
    life.doubled += len(labels) - len(set(labels))
    if mode == "guide":  # what the others may say meanwhile would pass for an answer
        await use(mode, gemini, wearer)
    for _ in range(2):
        with full_disk(os.getpid()) if chance.random() < 0.1 else nullcontext():
            await life.question(wearer)
    if mode != "guide":
        await use(mode, gemini, wearer)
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
    gemini.interactions.otherwise = None
    if await modes_on(wearer):  # a mode looks at its time limit once a minute
        await asyncio.sleep(30)
    return told


async def use(mode, gemini, wearer):
    """It is left on, for the lost glasses and its time limit."""
    if mode == "watch":
        gemini.interactions.otherwise = lambda _: finds("not_yet")
    await start(wearer, mode, MODES[mode][0], minutes=30)
    if mode == "interpret":
        gemini.script.append(says("Hierve el agua."))
    await asyncio.sleep(5)
    await wearer.say("The water is boiling.")
    await asyncio.sleep(8)

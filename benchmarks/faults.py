"""The sixteen faults of `tests/support/faults.py`, in real time, each in a process of its own."""

import asyncio
import logging
import sys

from benchmarks.rig import Figure, fake_gemini
from tests.support.faults import FAULTS, survives


async def run():
    slots = asyncio.Semaphore(4)

    async def loses_something(name):
        async with slots:
            child = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__, name)
            return await child.wait() != 0

    lossy = await asyncio.gather(*map(loses_something, FAULTS))
    return [Figure("Faults in which anything was lost", sum(lossy), f"of {len(FAULTS)}", 0)]


async def one(name):
    logging.disable()
    async with fake_gemini() as (folder, gemini):
        lost = await survives(name, gemini, folder / "home")
    return f"{name} lost: {', '.join(lost)}" if lost else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(one(sys.argv[1])))

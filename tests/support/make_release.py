"""`.venv/bin/python -m tests.support.make_release` keeps a database as this release makes it.

Run it once for each release, after its last migration. The older files stay as they are.
"""

import asyncio
import gzip
from importlib.metadata import version
from pathlib import Path

from benchmarks.rig import fake_gemini
from tests.fakes.interactions import answers
from tests.support.fast_clock import FastClockLoop
from tests.support.storage import chat, send, use
from tests.support.wearer import wearing

RELEASES = Path(__file__).with_name("releases")


async def make():
    async with fake_gemini() as (folder, gemini):
        gemini.interactions.script.append(answers("The kettle is cheapest at the market."))
        async with wearing(folder / "home", "listen.mode=push") as wearer:
            await chat(gemini, wearer, "What grows on Zanzibar?", "Cloves.")
            await use(gemini, wearer, "remember", text="I parked here")
            await use(gemini, wearer, "remember", text="Use metric units", preference=True)
            await use(gemini, wearer, "add_to_list", list="shopping", item="milk")
            await use(gemini, wearer, "set_timer", seconds=3600, label="bread")
            await send(wearer, "POST", "/v1/tasks", request="Find a kettle")
            await asyncio.sleep(40)
        return (folder / "home" / "earsight.db").read_bytes()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=FastClockLoop) as runner:
        content = gzip.compress(runner.run(make()), mtime=0)
    (path := RELEASES / f"{version('earsight')}.db.gz").write_bytes(content)
    print(path)

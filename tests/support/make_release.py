"""`.venv/bin/python -m tests.support.make_release` keeps what this release promises to go on with.

That is a database, a file with every setting, and the manual's `curl` lines. Run it once for each
release, after its last migration. The older files stay as they are.
"""

import asyncio
import gzip

import tomlkit

from benchmarks.rig import fake_gemini
from earsight import __version__
from earsight.config.settings import Settings
from tests.fakes.interactions import answers
from tests.support.docs import PAGES, shell_lines
from tests.support.fast_clock import FastClockLoop
from tests.support.storage import RELEASES, chat, send, use
from tests.support.wearer import wearing


async def database():
    async with fake_gemini() as (folder, gemini):
        gemini.interactions.script.append(answers("The kettle is cheapest at the market."))
        async with wearing(folder / "home", "listen.mode=push") as wearer:
            await chat(gemini, wearer, "What grows on Zanzibar?", "Cloves.")
            await use(gemini, wearer, "remember", text="I parked here")
            await use(gemini, wearer, "remember", text="Use metric units", preference=True)
            await use(gemini, wearer, "add_to_list", list="shopping", item="milk")
            await use(gemini, wearer, "set_timer", seconds=3600, label="bread")
            await send(wearer, "POST", "/v1/timers", kind="alarm", repeat="weekdays 07:00")
            await send(wearer, "POST", "/v1/lists/shopping", item="eggs")
            await send(wearer, "PATCH", "/v1/lists/shopping/2", done=True)
            await send(wearer, "POST", "/v1/tokens", name="doorbell", scope="say")
            await send(wearer, "POST", "/v1/tasks", request="Find a kettle")
            await asyncio.sleep(40)
        return (folder / "home" / "earsight.db").read_bytes()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=FastClockLoop) as runner:
        content = gzip.compress(runner.run(database()), mtime=0)
    settings = Settings().model_dump(mode="json", exclude_none=True)
    lines = [line for page in PAGES for line in shell_lines(page) if "Bearer $TOKEN" in line]
    (RELEASES / f"{__version__}.db.gz").write_bytes(content)
    (RELEASES / f"{__version__}.toml").write_text(tomlkit.dumps(settings))
    (RELEASES / f"{__version__}.sh").write_text("\n".join(lines) + "\n")

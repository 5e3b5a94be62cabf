"""The whole daemon, on a store that is killed, full or old."""

import asyncio
import json
import resource
import signal
from contextlib import contextmanager

import pytest

from earsight.problems import StartupError
from tests.support import installed
from tests.support.storage import chat, heard, memories, send, use
from tests.support.wearer import until

fast = pytest.mark.fast_clock


@contextmanager
def no_room():
    """No file can grow past 4 KiB, so the kernel itself refuses SQLite's writes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@fast
async def test_a_full_disk_is_announced_and_what_waited_is_written_later(quietly, gemini):
    async with quietly() as wearer:
        await use(gemini, wearer, "remember", asked="One.", text="Kept before")
        await asyncio.sleep(10)
        with no_room():
            assert (
                "Nothing can be saved" in (await use(gemini, wearer, "remember", text="x"))["error"]
            )
            await chat(gemini, wearer, "Still there?", "Yes.")
            await until(lambda: "You can still talk" in wearer.told[-1])
            assert "disk" in (await wearer.problems())["store"]["fix"]
        await asyncio.sleep(70)
        assert "store" not in await wearer.problems() and await memories(wearer) == ["Kept before"]
        assert await heard(wearer) == ["One.", "Do it.", "Still there?"]
        assert sum(text.startswith("Remembered") for text in wearer.told) == 1


@fast
async def test_it_starts_on_a_full_disk_and_recovers(quietly, gemini):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="Kept before")
    with no_room():
        wearer = await (session := quietly()).__aenter__()
    try:
        assert await memories(wearer) == ["Kept before"]
        await chat(gemini, wearer, "Hello.", "Hello.")
        assert await memories(wearer) == ["Kept before"]
    finally:
        await session.__aexit__(None, None, None)


@fast
async def test_a_second_daemon_on_the_folder_is_refused(quietly):
    async with quietly():
        with pytest.raises(StartupError, match="another earsight"):
            await quietly().__aenter__()


async def test_after_a_kill_all_that_was_confirmed_is_there_for_the_commands(gemini, home):
    async def script(turn):
        for number in range(1000):
            if "output" in await turn.call("remember", {"text": f"Fact {number}"}):
                confirmed.append(f"Fact {number}")

    async def command(*words):
        done = await installed.earsight(home, *words)
        assert (done.status, done.err) == (0, "")
        return done.out

    confirmed, arguments = [], (*installed.NO_DEVICES, "--set", "gemini.max_calls=256")
    async with installed.daemon(home, *arguments) as client:
        await chat(gemini, client, "What grows on Zanzibar?", "Cloves.\x1b[2J")
        gemini.script.append(script)
        asking = asyncio.create_task(client.type("Keep these."))
        await until(lambda: len(confirmed) >= 5)
        client.process.send_signal(signal.SIGKILL)
        await asyncio.gather(asking, client.process.wait(), return_exceptions=True)
    async with installed.daemon(home, *arguments):
        listed = json.loads(await command("memories", "list", "--limit", "1000", "--json"))
        assert set(confirmed) <= {each["text"] for each in listed["items"]}
        assert "Tea [preference]" in await command("memories", "edit", 1, "Tea", "--preference")
        assert r"earsight: Cloves.\x1b[2J" in await command("history", "search", "zanzibar")
        assert "**You:** What grows on Zanzibar?" in await command("history", "export")
        assert "Estimates" in await command("usage")
        assert "Google: conversation" in await command("usage", "--sent")
        assert "Already sent to Google" in await command("forget", "10m")
        assert await command("history") == "No conversation was found.\n"
        assert (await installed.earsight(home, "forget")).status == 2

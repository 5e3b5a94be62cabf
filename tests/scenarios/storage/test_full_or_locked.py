"""The whole daemon, on a real filesystem that is full, or beside another program."""

import asyncio
import os
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from earsight.clock import now
from earsight.config import paths as data_folder
from earsight.config.paths import Paths
from earsight.storage import connection
from tests.support.storage import (
    chat,
    damage,
    heard,
    memories,
    released_database,
    send,
    traces,
    use,
)
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock
SECRET = "zanzibar"


@pytest.fixture
def fill(home):
    """Makes the home a filesystem of 12 MB, and gives a function that uses up its room."""
    home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", home]
    if (done := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"a small filesystem cannot be mounted here: {done.stderr.strip()}")

    def fill():
        with (home / "filler").open("ab", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(4096))
        assert os.statvfs(home).f_bavail == 0

    yield fill
    subprocess.run(["umount", "--lazy", home], check=True)


async def spent(wearer):
    return (await wearer.get("/v1/usage"))["today_usd"]


async def test_started_on_a_full_disk_it_reads_rings_and_can_be_found(quietly, gemini, home, fill):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="Use metric units", preference=True)
        await use(gemini, wearer, "set_timer", seconds=120, label="bread")
        before = await spent(wearer)
    (home / "address").unlink()
    fill()
    async with quietly() as wearer:
        assert data_folder.running_address(Paths(home, home)) == wearer.url
        assert await spent(wearer) == before > 0
        await chat(gemini, wearer, "Hello.", "Hello.")
        assert "Use metric units" in gemini.session.instruction
        await until(lambda: any("bread" in text for text in wearer.told), 130)
        assert "the disk is full" in (await wearer.problems())["store"]["message"]
        after = await spent(wearer)
    async with quietly() as wearer:
        assert await spent(wearer) == after > before
        (home / "filler").unlink()
        await send(wearer, "POST", "/v1/memories", text="There is room again")


async def test_a_spend_that_could_not_be_written_counts_as_half(quietly, gemini, fill):
    async with quietly() as wearer:
        fill()
        await chat(gemini, wearer, "Hello.", "Hello.")
    async with quietly() as wearer:
        assert await spent(wearer) == 1
        assert "not known" in (await wearer.problems())["budget"]["message"]
        await until(lambda: any("half of the budget" in text for text in wearer.told))


async def test_a_database_with_no_room_to_migrate_is_still_read(quietly, home, fill):
    (home / "earsight.db").write_bytes(released_database("0.1.0"))
    (home / "token").write_text("a token")
    fill()
    async with quietly("history.keep_days=36500") as wearer:
        assert "I parked here" in await memories(wearer)


@pytest.mark.parametrize("how", ["forget", "delete"])
@pytest.mark.parametrize("spare", ["a reserve", "nothing"])
async def test_erasing_works_on_a_full_disk(quietly, gemini, home, fill, how, spare):
    async with quietly() as wearer:
        for number in range(40):
            await send(wearer, "POST", "/v1/memories", text=f"{number} " + "padding " * 200)
        memory = await send(wearer, "POST", "/v1/memories", text=f"The key is in {SECRET}")
    async with quietly() as wearer:
        if spare == "nothing":
            for file in home / "earsight.db-reserve", *home.glob("snapshots/*"):
                file.unlink()
        fill()
        assert (await wearer.request("POST", "/v1/memories", json={"text": "x"}))[0] == 507
        if how == "forget":
            answer = await send(wearer, "POST", "/v1/forget", minutes=60)
            assert answer["erased"]["memories"] == 41 and "Traces" not in answer["message"]
        else:
            await send(wearer, "DELETE", f"/v1/memories/{memory['id']}")
        assert traces(home, SECRET) == []
        assert len(await memories(wearer)) == (0 if how == "forget" else 40)


async def test_a_write_lock_delays_no_timer_and_no_reading(quietly, gemini, home):
    async with quietly() as wearer:
        await use(gemini, wearer, "set_timer", seconds=6, label="bread")
        began = now()
        with closing(sqlite3.connect(home / "earsight.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            await chat(gemini, wearer, "Hello.", "Hello.")
            for path in "history", "memories", "timers", "usage", "receipt":
                await wearer.get(f"/v1/{path}")
            await until(lambda: any("bread" in text for text in wearer.told))
            assert now() - began < 8
            await wearer.press("tap")
            await asyncio.sleep(30)
            assert "another program" in (await wearer.problems())["store"]["message"]
        await asyncio.sleep(70)
        assert (await wearer.get("/v1/timers"))["items"] == []
        assert (await heard(wearer))[-1] == "Hello."
        assert wearer.earcons.count("alarm") == 1


@pytest.mark.parametrize("restart", [False, True])
async def test_an_erasure_that_a_reader_holds_up_ends_once_it_lets_go(quietly, home, restart):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as other:
        async with quietly() as wearer:
            memory = await send(wearer, "POST", "/v1/memories", text=f"The key is in {SECRET}")
            other.execute("ATTACH ? AS theirs", [str(home / "earsight.db")])
            other.executescript("BEGIN; SELECT * FROM theirs.memories")
            await send(wearer, "DELETE", f"/v1/memories/{memory['id']}")
            await asyncio.sleep(1)
            assert await memories(wearer) == []
            assert "another program" in (await wearer.problems())["erasure"]["message"]
            if not restart:
                other.rollback()
                await asyncio.sleep(5)
                assert traces(home, SECRET) == [] and not await wearer.problems()
                return
        other.rollback()
        async with quietly():
            assert traces(home, SECRET) == []


async def test_damage_on_a_full_disk_leaves_the_rest_readable(quietly, home, fill, monkeypatch):
    monkeypatch.setattr(connection, "RECOVERY_GAP_S", 0)
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="Kept")
    damage(home / "earsight.db", "receipt")
    fill()
    async with quietly() as wearer:
        assert await memories(wearer) == ["Kept"]
        assert "damaged" in (await wearer.problems())["store"]["message"]
        (home / "filler").unlink()
        await asyncio.sleep(70)
        assert "receipt" in (await wearer.problems())["recovery"]["message"]
        await send(wearer, "POST", "/v1/memories", text="There is room again")

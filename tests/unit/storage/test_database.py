import asyncio
import random
import shutil
import sqlite3
import stat
import threading
import time
from contextlib import closing

import pytest

from earsight.problems import StartupError
from earsight.storage import connection, database, schema
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from tests.support.storage import VERSIONS, released_database

ADD = "INSERT INTO list_items (list, item, added_at) VALUES ('a', ?, 0)"


async def items(store):
    return [row["item"] for row in await store.execute("SELECT item FROM list_items")]


async def test_its_files_are_private_and_each_commit_reaches_the_disk(tmp_path):
    path = tmp_path / "new" / "earsight.db"
    async with Store.open(path) as store:
        await store.execute(ADD, "milk")
        modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in path.parent.iterdir()}
        assert modes == {"earsight.db": 0o600, "earsight.db-wal": 0o600, "earsight.db-shm": 0o600}
        assert (await store.execute("PRAGMA synchronous"))[0][0] == 2
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    async with Store.open(path) as store:
        assert await items(store) == ["milk"]


async def test_a_transaction_that_fails_changes_nothing(tmp_path):
    def add_two(db):
        db.execute(ADD, ["milk"])
        db.execute(ADD, [None])

    async with Store.open(tmp_path / "db") as store:
        with pytest.raises(StoreError):
            await store.transact(add_two)
        assert await items(store) == []


async def test_the_loop_goes_on_while_the_disk_is_slow(tmp_path):
    disk = threading.Event()
    async with Store.open(tmp_path / "db") as store:
        slow = asyncio.create_task(store.transact(lambda db: disk.wait(30)))
        await asyncio.sleep(0.01)
        disk.set()
        assert await slow is True


async def test_two_writers_take_turns_and_neither_fails(tmp_path):
    """As the daemon does with a demo beside it, from the very making of the database."""

    def count_on(db):
        (count,) = db.execute("SELECT count(*) FROM list_items").fetchone()
        time.sleep(0.001)
        db.execute(ADD, [str(count)])

    async def write(path):
        async with Store.open(path) as store:
            for _ in range(10):
                await store.transact(count_on, sync=False)

    for path in (tmp_path / f"{number}.db" for number in range(3)):
        await asyncio.gather(write(path), write(path))
        async with Store.open(path) as store:
            assert sorted(map(int, await items(store))) == list(range(20))


async def test_a_program_that_never_lets_go_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.01)
    async with Store.open(path := tmp_path / "db") as store:
        with closing(sqlite3.connect(path)) as other:
            other.execute(ADD, ["milk"])
            with pytest.raises(StoreError, match="another program"):
                await store.execute(ADD, "eggs")
        await store.execute(ADD, "tea")
        assert await items(store) == ["tea"]


@pytest.mark.fast_clock
async def test_reads_overtake_writes_that_wait_for_a_lock_and_writes_keep_their_order(tmp_path):
    async with Store.open(path := tmp_path / "db") as store:
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            first = asyncio.create_task(store.execute(ADD, "milk"))
            await asyncio.sleep(1.05)
            assert await items(store) == [] and not first.done()
        await store.execute(ADD, "eggs")
        assert first.done() and await items(store) == ["milk", "eggs"]


async def test_what_is_sound_can_still_be_read_once_damage_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CHECKED_BYTES", 0)
    async with Store.open(path := tmp_path / "db") as store:
        await store.execute(ADD, "milk")
        ((page,),) = await store.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'timers'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    async with Store.open(path, owner=False) as store:
        for sql, *values in ["SELECT * FROM timers"], [ADD, "eggs"]:
            with pytest.raises(StoreError, match="damaged"):
                await store.execute(sql, *values)
        assert await items(store) == ["milk"]


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """The file in which a later release would have its migration."""
    folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(schema, "MIGRATIONS", folder)
    return folder / "999_later.sql"


async def test_a_later_migration_runs_once_and_whole_or_not_at_all(tmp_path, next_release):
    async with Store.open(path := tmp_path / "db") as store:
        await store.execute(ADD, "milk")
    change = "UPDATE list_items SET item = 'oat ' || item;"
    next_release.write_text(f"{change} DROP TABLE absent;")
    await refused_untouched(path, "no such table")
    next_release.write_text(change)
    for _ in range(2):
        async with Store.open(path) as store:
            assert await items(store) == ["oat milk"]
    next_release.unlink()
    await refused_untouched(path, "newer release")


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_released_database_ends_up_with_the_schema_of_a_new_one(tmp_path, version):
    """This fails if a released migration is edited."""

    async def tables(path):
        async with Store.open(path) as store:
            return dict(map(tuple, await store.execute("SELECT name, sql FROM sqlite_schema")))

    (old := tmp_path / "old").write_bytes(released_database(version))
    assert await tables(old) == await tables(tmp_path / "new")


@pytest.mark.parametrize("offset", [0, 4096 * 3])
async def test_only_its_owner_touches_a_damaged_database(tmp_path, offset):
    path = tmp_path / "db"
    async with Store.open(path) as store:
        await store.execute(ADD, "milk")
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)
    before = path.read_bytes()
    async with Store.open(path, owner=False) as store:
        with pytest.raises(StoreError, match="damaged"):
            await store.execute(ADD, "eggs")
    assert path.read_bytes() == before


async def test_scrubbing_leaves_nothing_of_rows_that_had_moved_between_pages(tmp_path):
    def churn(db):
        chance = random.Random(0)
        for number in range(3000):
            word = f"secret{number}" if number % 3 == 0 else f"plain{number}"
            db.execute(ADD, [f"{word} {'x' * chance.randrange(300)}"])
            db.execute("DELETE FROM list_items WHERE id = ?", [chance.randrange(6000)])

    async with Store.open(tmp_path / "db") as store:
        await store.transact(churn)
        await store.execute("DELETE FROM list_items WHERE item LIKE 'secret%'")
        await store.scrub()
        left = b"".join(each.read_bytes() for each in tmp_path.iterdir())
    assert b"plain" in left and b"secret" not in left


async def test_a_path_that_cannot_hold_a_database_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StartupError, match=r"Cannot open the database .*file/db"):
        async with Store.open(tmp_path / "file" / "db"):
            pass


async def refused_untouched(path, reason):
    before = path.read_bytes()
    with pytest.raises(StartupError, match=reason):
        async with Store.open(path):
            pass
    assert path.read_bytes() == before

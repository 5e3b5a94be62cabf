"""Backups, snapshots, and recovery from damage."""

import asyncio
import os
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from earsight.app.backup import FORMAT, back_up, restore
from earsight.config.paths import Paths
from earsight.problems import StartupError
from earsight.storage.database import Store
from tests.fakes.interactions import answers
from tests.support import installed
from tests.support.storage import (
    chat,
    damage,
    heard,
    memories,
    overwrite,
    recalled,
    send,
    traces,
    use,
)
from tests.support.wearer import until

fast = pytest.mark.fast_clock
ADD = "INSERT INTO memories (at, text, told) VALUES (0, ?, 1)"


async def test_a_backup_of_a_running_daemon_moves_it_to_another_folder(gemini, home, tmp_path):
    file, other = tmp_path / "backup.zip", tmp_path / "other"
    (home / "skills/tea").mkdir(parents=True)
    (home / "skills/tea/brew").touch(mode=0o755)
    (home / "config.toml").write_text("[budget]\ndaily_usd = 7\n")
    async with installed.daemon(home, *installed.NO_DEVICES) as client:
        await send(client, "POST", "/v1/memories", text="Kept")
        (home / "workspace/né.txt").write_text("a note")
        (home / "workspace/link").symlink_to(home / "config.toml")
        assert (await installed.earsight(home, "backup", file)).status == 0
        assert "stop it first" in (await installed.earsight(home, "restore", file)).err
    assert file.stat().st_mode & 0o077 == 0
    assert (await installed.earsight(other, "restore", file)).status == 0
    assert [each.name for each in (other / "workspace").iterdir()] == ["né.txt"]
    assert os.access(other / "skills/tea/brew", os.X_OK)
    async with installed.daemon(other, *installed.NO_DEVICES) as client:
        assert await memories(client) == ["Kept"]
        assert (await client.get("/v1/usage"))["today_usd"] == 7 / 2


@fast
async def test_a_restore_sends_nothing_again_and_lifts_no_limit(quietly, gemini, home, tmp_path):
    paths, file = Paths(home, home), tmp_path / "backup.zip"
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="Before")
    async with Store.open(paths.database) as store:
        for sql in (
            """INSERT INTO tasks (at, spec) VALUES (0, '{"request": "Order tea"}')""",
            """INSERT INTO waiting_questions (id, asked_at, text, audio, effects)
               VALUES ('q', 0, 'Tell Ann', x'', '[]')""",
            """INSERT INTO schedules (spec, repeat, last_at)
               VALUES ('{"request": "News"}', 'daily 07:30', 0)""",
            "INSERT INTO phones VALUES (1, 'lost', x'00', 0, 0, NULL)",
        ):
            await store.execute(sql)
        back_up(paths, file)
        for table in "tasks", "waiting_questions", "schedules", "phones":
            await store.execute(f"DELETE FROM {table}")
    gemini.interactions.script.append(answers("Done."))
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="After")
        await chat(gemini, wearer, "Hello.", "Hello.")
        spent = (await wearer.get("/v1/usage"))["today_usd"]
    paths.token.write_text("a new token")
    restore(paths, file)
    async with quietly() as wearer:
        await asyncio.sleep(120)
        assert await memories(wearer) == ["Before"]
        assert (len(gemini.turns), gemini.interactions.created) == (1, [])
        assert [t["status"] for t in (await wearer.get("/v1/tasks"))["items"]] == ["unknown"]
        assert (await wearer.get("/v1/usage"))["days"][0]["usd"] == pytest.approx(spent, abs=1e-6)
        assert (await wearer.get("/v1/phones"))["items"] == []
    assert paths.token.read_text() == "a new token"


async def test_a_bad_file_is_refused_and_nothing_is_replaced(home, tmp_path):
    paths, good, bad = Paths(home, home), tmp_path / "good", tmp_path / "bad"
    async with Store.open(paths.database) as store:
        await store.execute(ADD, "Kept")
    back_up(paths, good)
    before, whole = paths.database.read_bytes(), good.read_bytes()
    shutil.copy(good, bad)
    with zipfile.ZipFile(bad, "a") as archive:
        archive.writestr("workspace/../../escaped", "x")
        archive.comment = FORMAT
    garbled = whole[:500] + bytes(64) + whole[564:]
    for content in bad.read_bytes(), b"", whole[:-200], garbled, before[:9000], b"a letter":
        bad.write_bytes(content)
        with pytest.raises(StartupError):
            restore(paths, bad)
    assert paths.database.read_bytes() == before and not list(home.glob("set-aside/*"))
    with pytest.raises(StartupError, match="not a backup"):
        back_up(paths, bad)


@fast
async def test_a_few_snapshots_are_kept_and_erasing_reaches_them(quietly, home):
    async with quietly() as wearer:
        secret = await send(wearer, "POST", "/v1/memories", text="It is in Zanzibar")
    damage(home / "earsight.db", "receipt")
    async with quietly() as wearer:
        for number in range(4):
            await send(wearer, "POST", "/v1/memories", text=f"Fact {number}")
            asyncio.get_running_loop().skip(3700)
            await asyncio.sleep(1)
        assert len(list(home.glob("snapshots/*"))) == 3 and list(home.glob("set-aside/*"))
        await send(wearer, "DELETE", f"/v1/memories/{secret['id']}")
        await asyncio.sleep(1)
        assert traces(home, "Zanzibar") == [] and list(home.glob("snapshots/*.db"))


@fast
async def test_an_idle_daemon_takes_no_more_snapshots(quietly, home):
    async def after_hours(count):
        for _ in range(count):
            asyncio.get_running_loop().skip(3700)
            await asyncio.sleep(1)
        return sorted(home.glob("snapshots/*"))

    async with quietly():
        settled = await after_hours(2)
        assert settled and await after_hours(3) == settled


@fast
async def test_damage_to_the_receipt_costs_no_memory(quietly, gemini, home):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="I parked on level two")
        await chat(gemini, wearer, "Hello.", "Hello.")
    shutil.rmtree(home / "snapshots")
    damage(path := home / "earsight.db", "receipt", 64)
    damaged = path.read_bytes()
    async with quietly() as wearer:
        await until(lambda: wearer.told)
        assert "part of the receipt. There was no snapshot" in wearer.told[0]
        assert await heard(wearer) == ["Hello."]
        assert await recalled(gemini, wearer, "parked") == ["I parked on level two"]
    assert [each.read_bytes() for each in home.glob("set-aside/*/earsight.db")] == [damaged]
    async with quietly() as wearer:
        await asyncio.sleep(5)
        assert "receipt" in (await wearer.problems())["recovery"]["message"] and not wearer.told


async def test_a_lost_voiceprint_is_not_reported_as_recovered(tmp_path):
    async with Store.open(path := tmp_path / "db") as store:
        await store.execute("INSERT INTO voiceprint VALUES (1, 0, x'00', 9)")
    damage(path, "voiceprint")
    async with Store.open(path):
        (report,) = tmp_path.glob("set-aside/*/report.txt")
    assert "voiceprint. There was no snapshot, so that is lost." in report.read_text()


@fast
@pytest.mark.parametrize("snapshot", [True, False])
async def test_a_file_cut_to_nothing_is_never_taken_for_new(quietly, gemini, home, snapshot):
    async with quietly() as wearer:
        await use(gemini, wearer, "add_to_list", list="shopping", item="milk")
        spent = (await wearer.get("/v1/usage"))["today_usd"]
    if not snapshot:
        shutil.rmtree(home / "snapshots")
        (home / "spend").unlink()
    os.truncate(home / "earsight.db", 0)
    async with quietly() as wearer:
        assert "None of it could be read" in (await wearer.problems())["recovery"]["message"]
        assert await wearer.items("shopping") == ["milk"] * snapshot
        assert (await wearer.get("/v1/usage"))["today_usd"] == (spent if snapshot else 1)


@fast
async def test_damage_that_is_met_while_it_runs_is_recovered_from(quietly, gemini, home):
    async with quietly() as wearer:
        await send(wearer, "POST", "/v1/memories", text="Kept before")
    with closing(sqlite3.connect(path := home / "earsight.db")) as db, db:
        db.execute("UPDATE memories SET picture = zeroblob(3000000)")
    damage(path, "conversations")
    async with quietly() as wearer:
        await chat(gemini, wearer, "Hello.", "Hello.")
        await until(lambda: wearer.told)
        assert "was damaged" in wearer.told[0] and await memories(wearer) == ["Kept before"]
        assert await heard(wearer) == ["Hello."]


async def test_one_bad_page_costs_at_most_its_own_rows_and_never_silently(tmp_path):
    facts, chance = {f"Fact {n} {'x' * 180}" for n in range(200)}, random.Random(0)
    async with Store.open(sound := tmp_path / "db") as store:
        await store.transact(lambda db: db.executemany(ADD, [[fact] for fact in facts]).rowcount)
        await store.snapshot()
    pages = sound.stat().st_size // 4096
    for page in [0, *chance.sample(range(pages - 40, pages), 10)]:
        (folder := tmp_path / str(page)).mkdir()
        path = shutil.copy(sound, folder / "db")
        if with_snapshot := page % 3 == 0:
            shutil.copytree(tmp_path / "snapshots", folder / "snapshots")
        overwrite(path, page * 4096, chance.randbytes(4096))
        async with Store.open(path) as store:
            left = {text for (text,) in await store.execute("SELECT text FROM memories")}
            await store.execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")
        assert left <= facts and len(facts - left) <= (0 if with_snapshot else 21), page
        (report,) = folder.glob("set-aside/*/report.txt")
        assert left == facts or "memories" in report.read_text()

"""The daemon dies at each step of a task's life: created at most once, never lost, and told."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from earsight.tasks.table import TaskChanged
from tests.fakes.interactions import answers, uses
from tests.support.installed import NO_DEVICES, daemon
from tests.support.tasks import PRICE, ended, reached, relayed, start
from tests.support.wearer import Wearer, until

# What each write of the task leaves in it, and how the task ends if that write was the last.
STEPS = [
    ("waiting", "", "completed"),
    ("waiting", "", "unknown"),  # about to send
    ("running", "", "completed"),
    ("running", "Comparing shops.", "completed"),
    ("running", "Using add_to_list.", "completed"),
    ("running", "Using add_to_list.", "unknown"),  # about to send the tool's result
    ("running", "", "completed"),
    ("running", "Comparing shops.", "completed"),
    ("completed", "", "completed"),
]


def copy(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.mark.fast_clock
@pytest.mark.parametrize("step", range(len(STEPS)))
async def test_death_after_each_write(quietly, gemini, google, home, monkeypatch, step):
    """At the moment of death the network is cut, and whatever is written later is thrown away."""
    database, at_death, on_event = home / "earsight.db", home / "at-death.db", Wearer.on_event

    def die_on_cue(wearer, event):
        on_event(wearer, event)
        if len(wearer.seen(TaskChanged)) == step + 1 and not at_death.exists():
            copy(database, at_death)
            gemini.refuse_connections()

    monkeypatch.setattr(Wearer, "on_event", die_on_cue)
    google.script.extend([uses("add_to_list", list="notes", item="milk"), answers(PRICE)])
    async with quietly() as wearer:
        id = await start(wearer)
        await until(at_death.exists)
    status, note, ending = STEPS[step]
    assert wearer.seen(TaskChanged)[step] == TaskChanged(id, status, note)
    copy(at_death, database)
    await gemini.listen()

    async with quietly() as wearer:
        assert (await ended(wearer, id))["status"] == ending
        await asyncio.sleep(12)
        items = await wearer.items("notes")
    told = relayed(gemini, PRICE) if ending == "completed" else len(wearer.told)
    openings = [held for held in google.created if held.text]
    assert told == 1 and len(openings) == 1 and len(google.created) <= 2
    assert items == ([] if step == 1 else ["milk"])

    async with quietly() as wearer:
        await asyncio.sleep(2)
    assert wearer.told == [] and relayed(gemini, PRICE) == (ending == "completed")


@pytest.mark.fast_clock
async def test_an_orderly_stop_waits_a_moment_for_the_id(quietly, google):
    google.script.append(work := answers(PRICE, fault="slow"))
    async with quietly() as wearer:
        id = await start(wearer)
        await until(lambda: google.created)
        asyncio.get_running_loop().call_later(1, work.release.set)
    async with quietly() as wearer:
        assert (await ended(wearer, id))["result"] == PRICE


async def test_kill_9_with_tasks_at_four_steps(gemini, google, home):
    in_doubt, running = answers("Lost.", fault="slow"), answers(PRICE, seconds=999)
    google.script.extend(
        [answers("Unheard.", seconds=0), running, in_doubt, answers("Late.", seconds=0)]
    )
    gemini.otherwise = lambda turn: asyncio.sleep(999)
    arguments = (*NO_DEVICES, "--set", "tasks.at_once=2")
    async with daemon(home, *arguments) as client:
        await ended(client, await start(client, "One."))
        await reached(client, await start(client, "Two."), lambda t: t["status"] == "running")
        await start(client, "Three.")
        await until(lambda: len(google.created) == 3)
        await start(client, "Four.")
        client.process.kill()
        await client.process.wait()

    running.seconds, gemini.otherwise = 0, lambda turn: turn.say("Done.", 0.1)
    gemini.turns.clear()
    async with daemon(home, *arguments) as client:
        endings = [(await ended(client, id))["status"] for id in (1, 2, 3, 4)]
        await until(lambda: all(relayed(gemini, text) for text in ("Unheard.", PRICE, "Late.")), 90)
    assert endings == ["completed", "completed", "unknown", "completed"]
    assert [held.text for held in google.created] == ["One.", "Two.", "Three.", "Four."]

import asyncio
import os
import signal
import time
from pathlib import Path

import pytest

from earsight.events import Bus, State, StateChanged
from earsight.worker.process import Worker, WorkerError
from earsight.worker.resident import ROOM_MIB, resident

pytestmark = pytest.mark.fast_clock


def lives(pid):
    return Path(f"/proc/{pid}").exists()


async def test_one_child_serves_every_job_and_ends_with_the_daemon():
    async with Worker.open(Bus()) as worker:
        pid, again, printed, large = await asyncio.gather(
            worker.run(os.getpid),
            worker.run(os.getpid),
            worker.run(os.write, 1, b"a library's chatter"),
            worker.run(bytes.upper, b"a" * 5_000_000),
        )
        assert pid == again != os.getpid()
        assert (printed, large) == (19, b"A" * 5_000_000)
    assert not lives(pid)
    with pytest.raises(WorkerError, match="stopping"):
        await worker.run(os.getpid)


async def test_it_stays_through_a_conversation_and_leaves_soon_after():
    bus = Bus()
    async with Worker.open(bus) as worker:
        bus.publish(StateChanged(State.LISTENING))
        pid = await worker.run(os.getpid)
        await asyncio.sleep(100)
        assert lives(pid)
        bus.publish(StateChanged(State.ASLEEP))
        await asyncio.sleep(15)
        assert not lives(pid)


async def test_a_failure_or_a_crash_costs_one_job_at_most():
    async with Worker.open(Bus()) as worker:
        with pytest.raises(WorkerError, match="ValueError"):
            await worker.run(int, "x")
        with pytest.raises(WorkerError, match="status 3"):
            await worker.run(os._exit, 3)
        pid = await worker.run(os.getpid)
        os.kill(pid, signal.SIGKILL)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert await worker.run(os.getpid) != pid


async def test_an_abandoned_job_neither_answers_the_next_nor_holds_up_the_end():
    async with Worker.open(Bus()) as worker:
        await worker.run(os.getpid)
        for seconds in 0.2, 1000:
            assert await worker.run(abs, -1) == 1
            job = asyncio.create_task(worker.run(time.sleep, seconds))
            await asyncio.to_thread(time.sleep, 0.05)
            job.cancel()


def test_models_are_kept_while_there_is_room():
    loaded = []
    load = resident(ROOM_MIB // 2)(lambda path: loaded.append(path))
    for path in "abacab":
        load(path)
    assert loaded == list("abcb")

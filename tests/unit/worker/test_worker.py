import asyncio
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from earsight.events import Bus, State, StateChanged
from earsight.worker import LONGEST_JOB_S
from earsight.worker.model_cache import ROOM_MIB, cached_model
from earsight.worker.process import SHORT_SLICE_S, SLICE_S, Worker, WorkerError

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


async def test_it_can_be_kept_alive_while_asleep():
    async with Worker.open(Bus()) as worker:
        with worker.kept_alive():
            pid = await worker.run(os.getpid)
            await asyncio.sleep(100)
            assert lives(pid)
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
    load = cached_model(ROOM_MIB // 2)(lambda path: loaded.append(path))
    for path in "abacab":
        load(path)
    assert loaded == list("abcb")


def hang_once(marker):
    """In a program of its own, as the text reader would."""
    if not marker.exists():
        os.system(f"echo $$ > {marker}.new; mv {marker}.new {marker}; exec sleep 1000")
    return "done"


async def hung(worker, marker, **options):
    job = asyncio.create_task(worker.run(hang_once, marker, **options))
    while not marker.exists():
        await asyncio.to_thread(time.sleep, 0.02)
    return job


async def after(seconds, work):
    task = asyncio.ensure_future(work)
    await asyncio.sleep(0)
    asyncio.get_running_loop().skip(seconds)
    return await task


@pytest.fixture
def marker(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))  # for the child to find this file
    return tmp_path / "pid"


@pytest.mark.parametrize(("urgent", "seconds"), [(True, SHORT_SLICE_S), (False, SLICE_S)])
async def test_a_hung_job_gives_way_and_is_run_again(marker, urgent, seconds):
    async with Worker.open(Bus()) as worker:
        job = await hung(worker, marker)
        assert await after(seconds, worker.run(abs, -1, urgent=urgent)) == 1
        assert await job == "done"
    program = Path(f"/proc/{marker.read_text().strip()}/cmdline")
    assert not (program.exists() and program.read_text())


async def test_a_hung_job_that_was_abandoned_gives_way_soon_however_urgent(marker):
    async with Worker.open(Bus()) as worker:
        (await hung(worker, marker, urgent=True)).cancel()
        assert await after(SHORT_SLICE_S, worker.run(abs, -1)) == 1


async def test_a_child_that_is_frozen_fails_its_job_in_the_end():
    async with Worker.open(Bus()) as worker:
        pid = await worker.run(os.getpid)
        job = asyncio.create_task(worker.run(signal.raise_signal, signal.SIGSTOP))
        await asyncio.to_thread(os.waitid, os.P_PID, pid, os.WSTOPPED | os.WNOWAIT)
        with pytest.raises(WorkerError, match="too long"):
            await after(LONGEST_JOB_S, job)
        assert await worker.run(abs, -1) == 1


async def test_work_that_runs_alone_has_no_child_beside_it():
    async with Worker.open(Bus()) as worker:
        pid = await worker.run(os.getpid)
        assert not await worker.run_exclusively(lambda: lives(pid))

"""One child process, which starts when it is wanted and takes its memory with it when it ends."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, TypeVarTuple, cast

from earsight.events import Bus, Event, State, StateChanged
from earsight.worker import LONGEST_JOB_S
from earsight.worker.model_cache import give_back_memory

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

Standby = tuple[Callable[[Path], None], Path]

LINGER_S = 10
SLICE_S = 20
"""How long a job may run while another waits."""
SHORT_SLICE_S = 3
"""The same, if the other is more urgent, or if nobody wants this one's result any more."""
MOST_PREEMPTIONS = 2
_REUSE_MEMORY = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
}
"""Or glibc keeps a heap for each thread, and maps a decoder's scratch memory for every token."""


class WorkerError(Exception):
    """The function raised or took too long, or the child died. The next job starts afresh."""

    def fix(self, folder: Path) -> str:
        """For the status. The model in `folder` may be damaged, but that is only one cause."""
        return f"Check that the host has memory and processor time to spare. ({self})"


class JobError(WorkerError):
    """The function raised. The message begins with the name of its exception."""

    @property
    def lacks_library(self) -> bool:
        return str(self).startswith(("ImportError", "ModuleNotFoundError"))

    def fix(self, folder: Path) -> str:
        if self.lacks_library:
            return f"Install the library that is missing. ({self})"
        return (
            f"It raised {self}. If the model is damaged, delete {folder}, and run: earsight models"
        )


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    urgent: bool
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    began_at: float = 0
    preemptions: int = 0
    killed: bool = False


class Worker:
    """Jobs run one at a time, the urgent first. One that holds up another is preempted.

    To preempt a job is to kill the child, and to run the job again later. So no job has an effect.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="worker")
        self._child: subprocess.Popen[bytes] | None = None
        self._waiting: list[_Job] = []
        self._running: _Job | None = None
        self._asleep = True
        self._keepers = 0
        self._closed = False
        self._standby: Standby | None = None
        self._standing_by = False
        self._timer: asyncio.TimerHandle | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, bus: Bus) -> AsyncIterator[Self]:
        worker = cls()
        try:
            with bus.subscribed(worker._on_event):
                yield worker
        finally:
            worker._closed = True
            worker._schedule()
            worker._kill_child()  # the thread may be waiting for it
            ended = worker._end_soon()
            worker._thread.shutdown(wait=False)
            await asyncio.shield(ended)

    async def run(self, function: Callable[[*Ts], T], *arguments: *Ts, urgent: bool = False) -> T:
        """Call a module's top-level function in the child, or raise `WorkerError`.

        Both processes import that module, so it imports large libraries inside its functions.
        """
        return cast(T, await self._submit(partial(self._exchange, function, arguments), urgent))

    async def run_exclusively(self, work: Callable[[], T]) -> T:
        """Do work of this process that needs the child's memory: the child is ended for it."""

        def exclusive() -> T:
            self._end()
            try:
                return work()
            finally:
                give_back_memory()

        return await self._submit(exclusive, urgent=True)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """For jobs that keep coming while asleep, each of which would load its model anew."""
        self._keepers += 1
        self._schedule()
        try:
            yield
        finally:
            self._keepers -= 1
            self._schedule()

    def stand_by(self, standby: Standby | None) -> None:
        """In place of ending, an idle child calls this, which keeps a folder's model ready."""
        if standby != self._standby:
            self._standby, self._standing_by = standby, False
            if standby and not self._running:
                self._on_idle()
            else:
                self._schedule()

    async def _submit(self, work: Callable[[], T], urgent: bool) -> T:
        self._waiting.append(job := _Job(work, urgent))
        self._standing_by = False
        self._schedule()
        try:
            result: T = await job.result
            return result
        finally:
            del job  # or its exception would hold this frame, and so its input, in a cycle
            self._schedule()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._asleep = event.state in (State.ASLEEP, State.PRIVATE)
            self._schedule()

    def _schedule(self) -> None:
        """Start the next job if none runs, and set the timer for the child's end."""
        if self._timer:
            self._timer.cancel()
        self._waiting = [job for job in self._waiting if not job.result.done()]
        if self._closed:
            for job in self._waiting:
                job.result.set_exception(WorkerError("the daemon is stopping"))
            return
        loop = asyncio.get_running_loop()
        if self._waiting and not self._running:
            job = min(self._waiting, key=lambda each: (each.preemptions, not each.urgent))
            self._waiting.remove(job)
            self._running, job.began_at, job.killed = job, loop.time(), False
            done = loop.run_in_executor(self._thread, job.work)
            done.add_done_callback(partial(self._finish, job))
        if running := self._running:
            limit_at = running.began_at + _time_limit_s(running, self._waiting)
            self._timer = loop.call_at(limit_at, self._preempt, running)
        elif self._asleep and not (self._keepers or self._standing_by):
            self._timer = loop.call_later(LINGER_S, self._on_idle)

    def _on_idle(self) -> None:
        if not self._standby:
            self._end_soon()
            return
        self._standing_by = True
        job = _Job(partial(self._exchange, self._standby[0], self._standby[1:]), urgent=False)
        job.result.add_done_callback(asyncio.Future.exception)  # a real job will report it
        self._waiting.append(job)
        self._schedule()

    def _preempt(self, job: _Job) -> None:
        job.killed = True
        self._kill_child()

    def _finish(self, job: _Job, done: asyncio.Future[Any]) -> None:
        self._running, error = None, done.exception()
        if job.result.cancelled():
            pass
        elif error is None:
            job.result.set_result(done.result())
        elif not (job.killed and isinstance(error, WorkerError)):
            job.result.set_exception(error)
        elif self._waiting and job.preemptions < MOST_PREEMPTIONS:
            job.preemptions += 1
            self._waiting.append(job)
        else:
            job.result.set_exception(WorkerError("it took too long"))
        self._schedule()

    def _end_soon(self) -> asyncio.Future[int | None]:
        return asyncio.get_running_loop().run_in_executor(self._thread, self._end)

    def _kill_child(self) -> None:
        """With any program that it has started."""
        if (child := self._child) and child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

    # The rest runs on the thread.

    def _exchange(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        job = pickle.dumps((function, arguments))
        try:
            child = self._living_child()
            assert child.stdin and child.stdout
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as broken:
            status = self._end()
            reason = f"the worker ended with status {status}" if status else str(broken)
            raise WorkerError(reason) from None
        if error:
            raise JobError(error)
        return result

    def _living_child(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise EOFError("the daemon is stopping")
        if not self._child or self._child.poll() is not None:
            self._end()
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "earsight.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _REUSE_MEMORY,
                start_new_session=True,  # Ctrl-C is for the daemon
            )
        return self._child

    def _end(self) -> int | None:
        if not (child := self._child):
            return None
        with suppress(BrokenPipeError), child:
            self._kill_child()
        self._child = None
        return child.wait()


def _time_limit_s(running: _Job, waiting: Sequence[_Job]) -> float:
    """A job that was preempted preempts none, or two slow ones would never let each other end."""
    contenders = [job for job in waiting if not job.preemptions]
    if not contenders:
        return LONGEST_JOB_S
    outranked = not running.urgent and any(job.urgent for job in contenders)
    return SHORT_SLICE_S if outranked or running.result.cancelled() else SLICE_S

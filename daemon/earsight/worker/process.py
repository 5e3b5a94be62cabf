"""One child process, which starts when it is wanted and takes its memory with it when it ends."""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeVar, TypeVarTuple, cast

from earsight.events import Bus, Event, State, StateChanged

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

LINGER_S = 10
_REUSE_MEMORY = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
}
"""Or glibc keeps a heap for each thread, and maps a decoder's scratch memory for every token."""


class WorkerError(Exception):
    """The function raised, or the child died. The next job starts afresh."""


class Worker:
    """Jobs run one at a time, in order."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="worker")
        self._child: subprocess.Popen[bytes] | None = None
        self._jobs = 0
        self._asleep = True
        self._closed = False
        self._leaving: asyncio.TimerHandle | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, bus: Bus) -> AsyncIterator[Self]:
        worker = cls()
        try:
            with bus.subscribed(worker._follow):
                yield worker
        finally:
            worker._closed = True
            worker._reconsider()
            if child := worker._child:
                child.kill()  # the thread may be waiting for it
            ended = worker._dismiss()
            worker._thread.shutdown(wait=False)
            await asyncio.shield(ended)

    async def run(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Call a module's top-level function in the child, or raise `WorkerError`.

        Both processes import that module, so it imports large libraries inside its functions.
        """
        if self._closed:
            raise WorkerError("the daemon is stopping")
        self._jobs += 1
        self._reconsider()
        try:
            loop = asyncio.get_running_loop()
            result = await loop.run_in_executor(self._thread, self._exchange, function, arguments)
            return cast(T, result)
        finally:
            self._jobs -= 1
            self._reconsider()

    def _follow(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._asleep = event.state in (State.ASLEEP, State.PRIVATE)
            self._reconsider()

    def _reconsider(self) -> None:
        if self._leaving:
            self._leaving.cancel()
        if self._asleep and not self._jobs and not self._closed:
            self._leaving = asyncio.get_running_loop().call_later(LINGER_S, self._dismiss)

    def _dismiss(self) -> asyncio.Future[int | None]:
        return asyncio.get_running_loop().run_in_executor(self._thread, self._end)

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
            raise WorkerError(error)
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
        child, self._child = self._child, None
        if not child:
            return None
        with suppress(BrokenPipeError), child:
            child.kill()
        return child.wait()

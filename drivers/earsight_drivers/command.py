"""Any program as a microphone, a speaker or a camera."""

import asyncio
import fcntl
import os
import sys
import termios
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from subprocess import DEVNULL

from earsight_drivers.pictures import MAX_BYTES, require_picture
from earsight_drivers.programs import FIX, Program, parse_command, running
from earsight_drivers.stall import STALL_S, StallDetector
from earsight_drivers.types import (
    MIC_BYTES_PER_S,
    MIC_RATE,
    SAMPLE_BYTES,
    SPEAKER_RATE,
    DeviceError,
    Frame,
    Parts,
    byte_count,
)

LEAST_SLEEP_S = 0.05
"""Sleeping through the program's small writes saves wake-ups, but can add one write's delay."""
ONE_WRITE_S = 0.04
"""After such a sleep, a read that is short by no more than this is not worth a second wake-up."""
CATCH_UP_S = 3
FASTEST = 1.05
"""A program that outruns real time by more, as `cat` does, is held back by its pipe."""


class CommandMic:
    def __init__(self, command: str) -> None:
        self._argv = parse_command(command)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        with _pipe() as (ours, theirs):
            os.set_blocking(ours, False)
            async with running(self._argv, stdout=theirs) as program:
                mic = _PipeMic(ours)

                async def watch() -> None:
                    ending = await program.ending()
                    for _ in range(CATCH_UP_S * 10):  # its last audio is still worth hearing
                        if _bytes_in(ours):
                            await asyncio.sleep(0.1)
                    raise ending

                try:
                    yield Parts(mic=mic, watch=watch)
                finally:
                    mic.close()


class _PipeMic:
    gated = False

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._closed = False
        self._readable = asyncio.Event()
        self._gathered = b""
        self._read_until = asyncio.get_running_loop().time() - 0.1

    @property
    def _gathered_s(self) -> float:
        return len(self._gathered) / MIC_BYTES_PER_S

    async def read(self, seconds: float) -> bytes:
        held_back = self._gather()
        if (missing_s := seconds - self._gathered_s) > LEAST_SLEEP_S:
            await asyncio.sleep(missing_s)
            held_back = self._gather()
            seconds -= ONE_WRITE_S
        while (missing_s := seconds - self._gathered_s) > 0:
            await (asyncio.sleep(max(missing_s, 0.001)) if held_back else self._wait_for_more())
            held_back = self._gather()
        whole = len(self._gathered) - len(self._gathered) % SAMPLE_BYTES
        pcm, self._gathered = self._gathered[:whole], self._gathered[whole:]
        return pcm

    def close(self) -> None:
        """End a read that is under way, before the pipe's number is given to something else."""
        self._closed = True
        self._readable.set()
        asyncio.get_running_loop().remove_reader(self._pipe)

    async def _wait_for_more(self) -> None:
        loop = asyncio.get_running_loop()
        self._readable.clear()
        loop.add_reader(self._pipe, self._readable.set)
        try:
            await self._readable.wait()
        finally:
            if not self._closed:
                loop.remove_reader(self._pipe)

    def _gather(self) -> bool:
        """Take what real time allows, and return whether that may have left some behind."""
        if self._closed:
            raise DeviceError("The microphone's program has ended.", FIX)
        now = asyncio.get_running_loop().time()
        self._read_until = max(self._read_until, now - CATCH_UP_S)
        allowed = byte_count((now - self._read_until) * FASTEST, MIC_RATE)
        try:
            pcm = os.read(self._pipe, allowed)
        except BlockingIOError:
            return False
        self._gathered += pcm
        self._read_until += len(pcm) / MIC_BYTES_PER_S / FASTEST
        return len(pcm) == allowed


class CommandSpeaker:
    def __init__(self, command: str) -> None:
        self._argv = parse_command(command)
        self._failed_before = False

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        must_prove_itself, self._failed_before = self._failed_before, True
        with _pipe() as (theirs, ours):
            os.set_blocking(ours, False)
            async with running(self._argv, stdin=theirs, stdout=DEVNULL) as program:
                speaker = _PipeSpeaker(ours, program)
                if must_prove_itself:
                    await speaker.prove()
                yield Parts(speaker=speaker, watch=speaker.watch)


class _PipeSpeaker:
    worn = False
    lead_s = 0.058  # what the program has taken cannot be called back

    def __init__(self, pipe: int, program: Program) -> None:
        self._pipe = pipe
        self._program = program
        self._stalled = DeviceError(f"{program.name} has stopped taking sound.", FIX)
        self._backlog = StallDetector(lambda: _bytes_in(pipe), self._stalled)

    def write(self, pcm: bytes) -> None:
        with suppress(BlockingIOError):
            if os.write(self._pipe, pcm) == len(pcm):
                self._backlog.add(len(pcm))
                return
        raise self._stalled

    def flush(self) -> None:
        pass

    async def prove(self) -> None:
        """Have it take a moment of silence, so that no real audio goes to one that still fails."""
        self.write(bytes(byte_count(0.01, SPEAKER_RATE)))
        for _ in range(STALL_S * 10):
            await asyncio.sleep(0.1)
            if self._program.exited.is_set():
                raise await self._program.ending()
            if not _bytes_in(self._pipe):
                return
        raise self._stalled

    async def watch(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._watch_backlog())
            raise await self._program.ending()

    async def _watch_backlog(self) -> None:
        while True:
            await self._backlog.until_idle()


class CommandCamera:
    def __init__(self, command: str) -> None:
        self._argv = parse_command(command)
        self.delay_s = 3.0  # a guess, until a photo has been timed

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        yield Parts(camera=self)

    async def capture(self) -> Frame:
        loop = asyncio.get_running_loop()
        began = loop.time()
        async with running(self._argv, limit=MAX_BYTES) as program:
            await program.done.wait()
            if program.status:
                raise await program.ending()
        data = bytes(program.output)
        await asyncio.to_thread(require_picture, data, program.name)
        self.delay_s = loop.time() - began
        return Frame(data, began)  # the shutter fell no earlier than this


@contextmanager
def _pipe() -> Iterator[tuple[int, int]]:
    """Both ends stay open here, so the program's exit is the one sign that it is over."""
    ends = os.pipe()
    try:
        yield ends
    finally:
        for end in ends:
            os.close(end)


def _bytes_in(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)

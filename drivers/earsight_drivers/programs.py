"""A child process that is always reaped, and whose last line on stderr explains its end."""

import asyncio
import os
import re
import shlex
import shutil
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from earsight_drivers.types import BadDevice, DeviceError

GRACE_S = 0.5
FIX = "Run the command in a terminal to see what it needs."


def parse_command(text: str) -> list[str]:
    try:
        argv = shlex.split(text)
    except ValueError as error:
        raise BadDevice(f"the command cannot be split into words: {error}") from None
    if not argv:
        raise BadDevice("command: needs a program to run")
    argv[0] = os.path.expanduser(argv[0])  # noqa: PTH111 (an unknown `~user` must not raise)
    if not shutil.which(argv[0]):
        raise BadDevice(f"the program {argv[0]!r} was not found, or is not executable")
    return argv


class Program(asyncio.SubprocessProtocol):
    """Keeps no more than `limit` bytes of its output."""

    def __init__(self, argv: Sequence[str], limit: int) -> None:
        self.name = Path(argv[0]).name
        self.output = bytearray()
        self.exited = asyncio.Event()
        self.done = asyncio.Event()
        """All of its output is in, or more than the limit."""
        self._arguments = argv[1:]
        self._limit = limit
        self._stderr = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-8192:]
        elif len(self.output) <= self._limit:
            self.output += data
        else:
            self.done.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.done.set()

    @property
    def status(self) -> int | None:
        return self._transport.get_returncode()

    async def ending(self) -> DeviceError:
        """Wait until it has ended, and say how."""
        await self.exited.wait()
        await _briefly(self.done)
        return DeviceError(
            f"{self.name} ended with status {self.status}{self._last_error_line()}.", FIX
        )

    def _last_error_line(self) -> str:
        lines = self._stderr.decode(errors="replace").strip().splitlines()
        if not lines:
            return ""
        # Programs repeat their arguments when they complain, and those may hold a password.
        words = re.sub(r"\w+://\S+", "...", lines[-1])
        for argument in self._arguments:
            for piece in re.findall(r"[^\s=:]{6,}", argument):
                words = words.replace(piece, "...")
        return ": " + "".join(filter(str.isprintable, words))[:200].rstrip(".")


@asynccontextmanager
async def running(
    argv: Sequence[str],
    *,
    stdin: int = DEVNULL,
    stdout: int = PIPE,
    limit: int = 1_000_000,
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[Program]:
    """Run it in a session of its own, so that a wrapper script's children end with it."""
    program = Program(argv, limit)
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: program, *argv, stdin=stdin, stdout=stdout, env=env, start_new_session=True
        )
    except OSError as error:
        raise DeviceError(f"{program.name} cannot be run: {error.strerror}.", FIX) from None
    try:
        yield program
    finally:
        try:
            _signal_group(transport.get_pid(), signal.SIGTERM)
            await _briefly(program.exited)
        finally:
            _signal_group(transport.get_pid(), signal.SIGKILL)
            await _briefly(program.exited)
            transport.close()


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


async def _briefly(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(GRACE_S):
            await event.wait()

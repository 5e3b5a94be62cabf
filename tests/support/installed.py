"""The installed `earsight` command, as a child process."""

import asyncio
import os
import signal
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from tests.support.wearer import Client, until

COMMAND = Path(sys.executable).with_name("earsight")
NO_DEVICES = ("--mic", "none", "--speaker", "none", "--camera", "none")
NO_RECOGNITION = {"EARSIGHT_OFFLINE__RECOGNITION": "false"}  # a test that wants it uses --set
ESPEAK = {"EARSIGHT_OFFLINE__NEURAL_VOICE": "false"}


@dataclass
class Finished:
    status: int
    out: str
    err: str


def start(home, *arguments, env=(), **options):
    env = os.environ | {"EARSIGHT_HOME": str(home)} | NO_RECOGNITION | ESPEAK | dict(env)
    return asyncio.create_subprocess_exec(COMMAND, *map(str, arguments), env=env, **options)


async def earsight(home, *arguments, env=()):
    pipe = asyncio.subprocess.PIPE
    process = await start(home, *arguments, env=env, stdout=pipe, stderr=pipe)
    try:
        out, err = await asyncio.wait_for(process.communicate(), 90)
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())


@asynccontextmanager
async def daemon(home, *arguments, env=(), **options):
    """Gives a client of the running daemon, whose `process` is stopped at the end."""
    address = home / "address"
    address.unlink(missing_ok=True)
    process = await start(home, "run", "--set", "control.port=0", *arguments, env=env, **options)
    try:
        await until(lambda: process.returncode or (address.exists() and address.read_text()), 90)
        assert process.returncode is None
        headers = {"Authorization": f"Bearer {(home / 'token').read_text()}"}
        async with aiohttp.ClientSession(address.read_text(), headers=headers) as http:
            client = Client()
            client.http, client.process = http, process
            yield client
        if process.returncode is None:
            process.send_signal(signal.SIGTERM)
            assert await asyncio.wait_for(process.wait(), 30) == 0
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()

"""Asks PulseAudio, or PipeWire in its place, which devices there are and where our streams run.

PortAudio sees none of this: when a device vanishes, the server moves its streams to another one
without a word.
"""

import asyncio
import json
import os
import re
import shutil
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from earsight_drivers.programs import Program, running
from earsight_drivers.types import DeviceError

ANSWER_S = 5
PLACEHOLDER = "auto_null"
"""What the server makes up when it has no device at all."""
NEEDED_BY_HEADSET = (
    "A headset needs a sound server, and none is running.",
    "Install pipewire-audio and pulseaudio-utils, and run earsight without sudo.",
)


@dataclass(frozen=True)
class Direction:
    noun: str
    device: str
    stream: str


RECORDING = Direction("microphone", "source", "source-output")
PLAYBACK = Direction("speaker", "sink", "sink-input")


@dataclass(frozen=True)
class Endpoint:
    index: int
    name: str
    description: str

    @property
    def is_monitor(self) -> bool:
        return self.name.endswith(".monitor")


def has_client() -> bool:
    return shutil.which("pactl") is not None


async def endpoints(direction: Direction) -> list[Endpoint] | None:
    """The server's devices, or None if there is no server."""
    listed = await _list(direction.device) if has_client() else None
    if listed is None:
        return None
    return [
        Endpoint(item["index"], item["name"], item["description"] or "")
        for item in listed
        if not item["name"].startswith(PLACEHOLDER)
    ]


async def cards() -> list[dict[str, Any]] | None:
    """The server's cards with their profiles, or None if there is no server."""
    return await _list("card") if has_client() else None


async def set_profile(card: str, profile: str) -> None:
    await _ask("set-card-profile", card, profile)


async def default_name(direction: Direction) -> str:
    chosen = os.environ.get(f"PULSE_{direction.device.upper()}")
    return chosen or (await _ask(f"get-default-{direction.device}") or "").strip()


@asynccontextmanager
async def guarding(
    direction: Direction, endpoint: Endpoint
) -> AsyncIterator[Callable[[], Coroutine[None, None, None]]]:
    """Gives a watch that raises as soon as our stream is no longer on `endpoint`."""
    gone = DeviceError(
        f"The {direction.noun} {endpoint.name} was disconnected.", "Connect it again."
    )

    async def check() -> None:
        for stream in await _list(direction.stream) or ():
            ours = stream["properties"].get("application.process.id") == str(os.getpid())
            if ours and stream[direction.device] != endpoint.index:
                raise gone

    async def follow(events: Program) -> None:
        if endpoint not in (await endpoints(direction) or ()):  # it left before we subscribed
            raise gone
        await check()
        while True:
            news = await events.next_lines()
            if re.search(rf"'remove' on {direction.device} #{endpoint.index}\b", news):
                raise gone
            if re.search(rf"'(new|change)' on {direction.stream} ", news):
                await check()

    async with running(["pactl", "subscribe"], env=_environment()) as events:

        async def watch() -> None:
            async with asyncio.TaskGroup() as group:
                group.create_task(follow(events))
                await events.exited.wait()
                raise DeviceError("The sound server has stopped.", "Start PipeWire or PulseAudio.")

        yield watch


async def _list(what: str) -> list[dict[str, Any]] | None:
    answer = await _ask("--format=json", "list", f"{what}s")
    return None if answer is None else list(json.loads(answer or "[]", strict=False))


async def _ask(*arguments: str) -> str | None:
    try:
        async with (
            asyncio.timeout(ANSWER_S),
            running(["pactl", *arguments], env=_environment()) as pactl,
        ):
            await pactl.done.wait()
    except TimeoutError:
        raise DeviceError("The sound server does not answer.", "Restart it.") from None
    return None if pactl.status else pactl.output.decode(errors="replace")


def _environment() -> dict[str, str]:
    return {**os.environ, "LC_ALL": "C"}  # its words are translated otherwise

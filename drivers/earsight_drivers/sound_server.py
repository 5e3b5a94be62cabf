"""Asks PulseAudio, or PipeWire in its place, which devices there are and where our streams run.

PortAudio sees none of this: when a device vanishes, the server moves its streams to another one
without a word.
"""

import asyncio
import json
import math
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from earsight_drivers.libpulse import Facility, Subscription
from earsight_drivers.programs import running
from earsight_drivers.types import DeviceError

ANSWER_S = 5
PLACEHOLDER = "auto_null"
"""What the server makes up when it has no device at all."""
_NOT_LINKED = 2**32 - 1
"""The device of a stream that PipeWire has yet to connect."""
_FULL_VOLUME = 0x10000
NEEDED_BY_HEADSET = (
    "A headset needs a sound server, and none is running.",
    "Install pipewire-audio and pulseaudio-utils, and run earsight without sudo.",
)
_NO_ANSWER = ("The sound server does not answer.", "Restart it.")
_STOPPED = ("The sound server has stopped.", "Start PipeWire or PulseAudio.")


@dataclass(frozen=True)
class Direction:
    noun: str
    device: str
    stream: str
    facilities: tuple[Facility, Facility]
    """What events call its devices and its streams."""


RECORDING = Direction(
    "microphone", "source", "source-output", (Facility.SOURCE, Facility.SOURCE_OUTPUT)
)


PLAYBACK = Direction("speaker", "sink", "sink-input", (Facility.SINK, Facility.SINK_INPUT))


@dataclass(frozen=True)
class SoundDevice:
    index: int
    name: str
    description: str

    @property
    def is_monitor(self) -> bool:
        return self.name.endswith(".monitor")


def has_client() -> bool:
    return shutil.which("pactl") is not None


async def endpoints(direction: Direction) -> list[SoundDevice] | None:
    """The server's devices, or None if there is no server."""
    listed = await _list(direction.device) if has_client() else None
    if listed is None:
        return None
    return [
        SoundDevice(item["index"], item["name"], item["description"] or "")
        for item in listed
        if not item["name"].startswith(PLACEHOLDER)
    ]


async def cards() -> list[dict[str, Any]] | None:
    """The server's cards with their profiles, or None if there is no server."""
    return await _list("card") if has_client() else None


async def set_profile(card: str, profile: str) -> None:
    await _ask("set-card-profile", card, profile)


async def volume(sink: str) -> float | None:
    """That of its loudest channel, or None if it is gone.

    After a change of profile, PipeWire may go on listing a headset at 100% while its node has the
    real volume. One step down from the listed volume would then be a leap up.
    """
    listed = await _listed_volume(sink)
    if listed and sink.startswith("bluez_") and shutil.which("pw-dump"):
        node = await _run("pw-dump", "--no-colors", sink) or ""
        if found := re.search(r'"channelVolumes": (\[[^]]+\])', node):
            return min(listed, math.cbrt(max(json.loads(found[1]))))
    return listed


async def _listed_volume(sink: str) -> float | None:
    for item in await _list("sink") or ():
        if item["name"] == sink:
            loudest = max(int(channel["value"]) for channel in item["volume"].values())
            return loudest / _FULL_VOLUME
    return None


async def set_volume(sink: str, wanted: float) -> None:
    """By a factor, which keeps the balance: an absolute volume would unmute a silenced ear."""
    now = await _listed_volume(sink)
    if now == wanted:  # the server would skip it, though the listed volume may be out of date
        wanted *= 0.999
    # The server's scale is cubic, and pactl takes a signed number of decibels as a factor.
    change = f"{60 * math.log10(wanted / now):+.3f}dB" if now else f"{wanted:.0%}"
    if await _ask("--", "set-sink-volume", sink, change) is None:
        raise DeviceError("The speaker's volume cannot be set.", "Check that it is connected.")


def name_in_environment(direction: Direction) -> str:
    return os.environ.get(f"PULSE_{direction.device.upper()}", "")


async def default_name(direction: Direction) -> str:
    return (await _ask(f"get-default-{direction.device}") or "").strip()


async def until_changed(direction: Direction, known: list[SoundDevice]) -> None:
    """Return once the server's devices are no longer the `known` ones."""
    changed = asyncio.Event()

    def on_event(facility: Facility, index: int, removed: bool) -> None:
        if facility is direction.facilities[0]:
            changed.set()

    async with _subscribed(Subscription(on_event)):
        while (await endpoints(direction) or []) == known:
            await changed.wait()
            changed.clear()


class RouteGuard:
    """Knows whether our stream is still on its device."""

    def __init__(self, direction: Direction, endpoint: SoundDevice) -> None:
        self._direction = direction
        self._endpoint = endpoint
        self._events = Subscription(self._on_event)
        self._unverified = asyncio.Event()
        self._in_place = asyncio.Event()
        self._removed = False

    def opened(self) -> AbstractAsyncContextManager[None]:
        return _subscribed(self._events)

    async def confirm(self) -> None:
        """Return once all that the stream has carried so far is known to be this device's."""
        self._events.catch_up()
        await self._in_place.wait()

    async def watch(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._verify_route())
            await self._events.ended.wait()
            raise DeviceError(*_STOPPED)

    def _on_event(self, facility: Facility, index: int, removed: bool) -> None:
        device, stream = self._direction.facilities
        self._removed |= removed and (facility, index) == (device, self._endpoint.index)
        if self._removed or (facility is stream and not removed):
            self._in_place.clear()
            self._unverified.set()

    async def _verify_route(self) -> None:
        present = await endpoints(self._direction) or ()  # it may have left before we subscribed
        while self._endpoint in present and not self._removed:
            self._unverified.clear()
            if await self._has_moved():
                break
            if not self._unverified.is_set():
                self._in_place.set()
            await self._unverified.wait()
        what = f"{self._direction.noun} {self._endpoint.name}"
        raise DeviceError(f"The {what} was disconnected.", "Connect it again.")

    async def _has_moved(self) -> bool:
        streams = await _list(self._direction.stream)
        if streams is None:
            raise DeviceError(*_STOPPED)
        return any(
            stream[self._direction.device] not in (self._endpoint.index, _NOT_LINKED)
            for stream in streams
            if stream["properties"].get("application.process.id") == str(os.getpid())
        )


@asynccontextmanager
async def _subscribed(events: Subscription) -> AsyncIterator[None]:
    with events.opened():
        try:
            async with asyncio.timeout(ANSWER_S):
                await events.settled.wait()
        except TimeoutError:
            raise DeviceError(*_NO_ANSWER) from None
        yield


async def _list(what: str) -> list[dict[str, Any]] | None:
    answer = await _ask("--format=json", "list", f"{what}s")
    return None if answer is None else list(json.loads(answer or "[]", strict=False))


async def _ask(*arguments: str) -> str | None:
    return await _run("pactl", *arguments)


async def _run(*command: str) -> str | None:
    try:
        async with (
            asyncio.timeout(ANSWER_S),
            running([*command], env=os.environ | {"LC_ALL": "C"}) as program,
        ):
            await program.done.wait()
    except TimeoutError:
        raise DeviceError(*_NO_ANSWER) from None
    return None if program.status else program.output.decode(errors="replace")

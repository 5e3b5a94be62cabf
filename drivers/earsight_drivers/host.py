"""The host's own microphone and speaker."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from earsight_drivers import sound_server
from earsight_drivers.portaudio import Client, Stream, Target, not_found
from earsight_drivers.sound import Converter
from earsight_drivers.sound_server import PLAYBACK, RECORDING, Direction, RouteGuard, SoundDevice
from earsight_drivers.stall import STALL_S, StallDetector
from earsight_drivers.threads import call_from_thread, together
from earsight_drivers.types import MIC_RATE, SAMPLE_BYTES, SPEAKER_RATE, DeviceError, Parts

KEEP_S = 5
LEAST_BLOCKS_TO_SLEEP = 3
"""Through a read of so many blocks, the callback's thread sleeps."""


class HostMic:
    def __init__(self, name: str) -> None:
        self._route = _Route(RECORDING, name)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        mic = _Recorder()
        async with self._route.open(mic) as opened:
            mic.attach(opened)
            yield Parts(mic=mic, watch=opened.watch)


class HostSpeaker:
    def __init__(self, name: str, *, worn: bool = False) -> None:
        self._route = _Route(PLAYBACK, name)
        self._worn = worn

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        speaker = _Player(self._worn)
        async with self._route.open(speaker) as opened:
            await speaker.attach(opened)
            watch = partial(together, speaker.rest_between_sounds, opened.watch)
            yield Parts(speaker=speaker, watch=watch)


@dataclass(frozen=True)
class _Opened:
    stream: Stream
    ended: asyncio.Future[Exception | None]
    endpoint: SoundDevice | None
    guard: RouteGuard | None
    """Only a sound server moves streams."""

    async def watch(self) -> None:
        async with asyncio.TaskGroup() as group:
            if self.guard:
                group.create_task(self.guard.watch())
            raise await asyncio.shield(self.ended) or asyncio.CancelledError


class _Route:
    """Finds the device that a name means, and keeps a stream on it and on no other."""

    def __init__(self, direction: Direction, name: str) -> None:
        self._direction = direction
        self._name = name
        self._pinned: SoundDevice | None = None
        self._pinned_card = ""

    @asynccontextmanager
    async def open(self, client: Client) -> AsyncIterator[_Opened]:
        endpoint = await self._find()
        name = endpoint.name if endpoint else self._name or self._pinned_card
        stream = Stream(Target(self._direction, name, on_server=bool(endpoint)), client)
        async with AsyncExitStack() as stack:
            if guard := RouteGuard(self._direction, endpoint) if endpoint else None:
                await stack.enter_async_context(guard.opened())
            ended = await stack.enter_async_context(stream.opened())
            if self._direction is RECORDING and not endpoint:
                self._pinned_card = stream.card
            yield _Opened(stream, ended, endpoint, guard)

    async def _find(self) -> SoundDevice | None:
        """The sound server's device, or None to go straight to ALSA."""
        present = await sound_server.endpoints(self._direction)
        if "hw:" in self._name or (present is None and not self._pinned):
            return None
        has_server, present = present is not None, present or []
        name = self._name
        if self._pinned:
            name = self._pinned.name
        elif name in ("", "default", "pulse", "pipewire"):
            name = await self._default(present)
        elif matches := _matches(name, present):
            name = matches[0].name
        endpoint = next((each for each in present if each.name == name), None)
        if not endpoint:
            names = [each.name for each in present if not each.is_monitor]
            absent = not_found(self._direction, name, names)
            if has_server:
                absent.until_worth_retrying = partial(
                    sound_server.until_changed, self._direction, present
                )
            raise absent
        if self._direction is RECORDING:
            self._pinned = endpoint
        return endpoint

    async def _default(self, present: list[SoundDevice]) -> str:
        """Never a monitor, which the server makes the default when it has no microphone.

        A monitor carries all that the host plays: a video could give commands, or a call be sent.
        """
        if name := sound_server.name_in_environment(self._direction):
            return name
        name = await sound_server.default_name(self._direction)
        real = [each.name for each in present if not each.is_monitor]
        return name if name in real else next(iter(real), "")


class _Recorder:
    """Gathers blocks in PortAudio's thread, and wakes the loop only when a read is complete."""

    gated = False
    rate = MIC_RATE
    block_s = 0.032

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._blocks: deque[bytes] = deque(maxlen=round(KEEP_S / self.block_s))
        self._wanted: int | None = None
        self._complete = asyncio.Event()
        self._hurry = threading.Event()
        self._woke_at = 0.0

    def adapt(self, rate: int, channels: int) -> None:
        self._convert = Converter((rate, channels), (MIC_RATE, 1))

    def attach(self, opened: _Opened) -> None:
        self._guard = opened.guard
        self._may_sleep = opened.stream.keeps_backlog

    def exchange(self, recorded: bytes | None, frames: int) -> None:
        self._blocks.append(self._convert(recorded or b""))
        if (wanted := self._wanted) is not None and len(self._blocks) >= wanted:
            self._wanted = None
            self._hurry.clear()
            call_from_thread(self._loop, self._complete.set)
            if self._may_sleep and wanted >= LEAST_BLOCKS_TO_SLEEP:
                self._sleep(wanted - 1)

    def _sleep(self, blocks: int) -> None:
        """Waking costs more than a block does, so sleep through most of the next long read."""
        caught_up = time.monotonic() - self._woke_at > self.block_s / 8
        if caught_up:
            self._hurry.wait(blocks * self.block_s)
        self._woke_at = time.monotonic()

    async def read(self, seconds: float) -> bytes:
        wanted = max(round(seconds / self.block_s), 1 if seconds else 0)
        if wanted < LEAST_BLOCKS_TO_SLEEP:
            self._hurry.set()
        while True:
            self._complete.clear()
            self._wanted = wanted  # before counting, so that no block can slip in unannounced
            if (count := len(self._blocks)) >= wanted:
                break
            await self._complete.wait()
        self._wanted = None
        if self._guard:
            await self._guard.confirm()
        return b"".join([self._blocks.popleft() for _ in range(count)])


class _Player:
    """Its stream runs only while there is sound, since every block costs a wake-up."""

    lead_s = 0.2
    rate = SPEAKER_RATE
    block_s = 0.02

    def __init__(self, worn: bool) -> None:
        self.worn = worn
        self._queued = bytearray()
        self._lock = threading.Lock()
        self._pulled = threading.Event()
        self._running = True
        self._stalled = DeviceError("The speaker has stopped taking sound.", "Connect it again.")
        self._backlog = StallDetector(lambda: len(self._queued), self._stalled)

    def adapt(self, rate: int, channels: int) -> None:
        self._convert = Converter((SPEAKER_RATE, 1), (rate, channels))
        self._frame_bytes = channels * SAMPLE_BYTES

    def exchange(self, recorded: bytes | None, frames: int) -> bytes:
        self._pulled.set()
        size = frames * self._frame_bytes
        with self._lock:
            block = bytes(self._queued[:size])
            del self._queued[:size]
        return block.ljust(size, b"\0")

    async def attach(self, opened: _Opened) -> None:
        self._stream, self._sink = opened.stream, opened.endpoint
        if not await asyncio.to_thread(self._pulled.wait, STALL_S):
            raise self._stalled

    async def volume(self) -> float | None:
        return await sound_server.volume(self._sink.name) if self._sink else None

    async def set_volume(self, volume: float) -> None:
        if self._sink:
            await sound_server.set_volume(self._sink.name, volume)

    def write(self, pcm: bytes) -> None:
        converted = self._convert(pcm)
        with self._lock:
            self._queued += converted
        self._backlog.add(len(converted))
        if not self._running:
            self._running = True
            self._stream.set_running(True)

    def flush(self) -> None:
        with self._lock:
            self._backlog.add(-len(self._queued))
            self._queued.clear()

    async def rest_between_sounds(self) -> None:
        self._backlog.add(0)
        while True:
            await self._backlog.until_idle()
            self._running = False
            self._stream.set_running(False)


def _matches(name: str, present: list[SoundDevice]) -> list[SoundDevice]:
    exact = [each for each in present if name in (each.name, each.description)]
    return exact or [
        each
        for each in present
        if name.casefold() in f"{each.name}\n{each.description}".casefold()
        and not each.is_monitor  # a headset's monitor must not be taken for its microphone
    ]

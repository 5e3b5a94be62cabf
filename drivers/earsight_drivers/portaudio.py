"""One PyAudio stream in callback mode. A thread owns it, since any call on it may hang."""

import asyncio
import ctypes
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Protocol

import pyaudio

from earsight_drivers import sound_server
from earsight_drivers.sound_server import RECORDING, Direction
from earsight_drivers.threads import call_from_thread, own_thread, silence_c_libraries
from earsight_drivers.types import DeviceError

OPEN_S = 10
SERVER_PLUGINS = ("pulse", "pipewire")
_STAY_PUT = {
    "PULSE_PROP": "node.dont-reconnect=true",
    "PIPEWIRE_PROPS": "{ node.dont-reconnect=true }",
}
"""PipeWire then ends a stream whose device has gone. PulseAudio always moves it to another."""

_LIBRARY = threading.Lock()
"""PortAudio is not thread-safe, and neither is the environment that steers it."""


class Client(Protocol):
    """The microphone or speaker that a stream serves."""

    rate: int
    block_s: float

    def adapt(self, rate: int, channels: int) -> None:
        """Learn the format that the device runs in, before the first exchange."""

    def exchange(self, recorded: bytes | None, frames: int) -> bytes | None:
        """Take a block or give one. This runs in PortAudio's thread."""


@dataclass(frozen=True)
class Target:
    direction: Direction
    name: str
    on_server: bool
    """Else `name` is a part of an ALSA device's name, or empty for the default one."""

    @property
    def side(self) -> str:
        return "input" if self.direction is RECORDING else "output"


class Stream:
    def __init__(self, target: Target, client: Client) -> None:
        self._target = target
        self._client = client
        self._commands: SimpleQueue[bool | None] = SimpleQueue()
        self.card = ""
        """Once open, its ALSA device, without the number that changes when it is plugged in."""

    @property
    def keeps_backlog(self) -> bool:
        """Audio that the callback is late for waits in libpulse. Elsewhere it would be lost."""
        return self.card == "pulse"

    def set_running(self, running: bool) -> None:
        self._commands.put(running)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[asyncio.Future[Exception | None]]:
        """Open and start it. The future gives the error that ends it."""
        loop = asyncio.get_running_loop()
        ready: asyncio.Future[Any] = loop.create_future()
        work = partial(self._own, lambda: call_from_thread(loop, partial(ready.set_result, None)))
        async with own_thread(work, lambda: self._commands.put(None)) as ended:
            await asyncio.wait([ready, ended], timeout=OPEN_S, return_when=asyncio.FIRST_COMPLETED)
            if not ready.done():
                raise (ended.done() and ended.result()) or self._fault("it does not answer")
            yield ended

    def _own(self, on_ready: Callable[[], None]) -> None:
        # Waiting for ever behind a call that hung would leave one more thread with each try.
        if not _LIBRARY.acquire(timeout=OPEN_S):
            return
        with ExitStack() as cleanup:
            try:
                try:
                    silence_c_libraries()
                    audio = pyaudio.PyAudio()  # anew, because it lists devices only at its start
                    cleanup.callback(_terminate, audio)
                    _unload_probed_plugins()
                    stream = self._open(audio)
                    cleanup.callback(_abort, stream)
                finally:
                    _LIBRARY.release()
                stream.start_stream()  # without the lock: a start that fails can hang for good
                on_ready()
                while (running := self._commands.get()) is not None:
                    stream.start_stream() if running else stream.stop_stream()
            except OSError as error:
                raise self._fault(str(error.strerror or error)) from None

    def _open(self, audio: pyaudio.PyAudio) -> "pyaudio.Stream":
        """Ask for our own format. A bare sound card may refuse, and then we convert."""
        device = self._find(audio)
        self.card = device["name"].partition(" (hw:")[0]
        side = self._target.side
        most = int(device[f"max{side.title()}Channels"])
        rates = (self._client.rate, int(device["defaultSampleRate"]))
        refusal = OSError("it has no channels")
        for rate, channels in dict.fromkeys((r, c) for r in rates for c in (1, min(2, most), most)):
            self._client.adapt(rate, channels)
            where: dict[str, Any] = {side: True, f"{side}_device_index": device["index"]}
            try:
                with _environment(self._steering()):
                    return audio.open(
                        rate,
                        channels,
                        pyaudio.paInt16,
                        frames_per_buffer=round(rate * self._client.block_s),
                        stream_callback=self._callback,
                        start=False,
                        **where,
                    )
            except OSError as error:
                refusal = error
        raise refusal

    def _callback(self, recorded: bytes | None, frames: int, *_: Any) -> tuple[bytes | None, int]:
        return self._client.exchange(recorded, frames), pyaudio.paContinue

    def _find(self, audio: pyaudio.PyAudio) -> Mapping[str, Any]:
        target = self._target
        listed = map(audio.get_device_info_by_index, range(audio.get_device_count()))
        devices = {str(d["name"]): d for d in listed if d[f"max{target.side.title()}Channels"]}
        plugin = next((name for name in SERVER_PLUGINS if name in devices), None)
        if target.on_server:
            if not plugin:
                raise self._fault("ALSA cannot reach the server", "Install libasound2-plugins.")
            return devices[plugin]
        if plugin and not sound_server.has_client():
            raise self._fault("pactl is needed to watch over it", "Install pulseaudio-utils.")
        if devices and not target.name:
            default: Mapping[str, Any] = getattr(audio, f"get_default_{target.side}_device_info")()
            return default
        for name in sorted(devices, key=len):
            if target.name.casefold() in name.casefold():
                return devices[name]
        raise not_found(target.direction, target.name, list(devices))

    def _steering(self) -> dict[str, str]:
        """PortAudio lists only the server's ALSA plugin, which reads the device from here."""
        if not self._target.on_server:
            return {}
        steering = {
            f"PULSE_{self._target.direction.device.upper()}": self._target.name,
            "PIPEWIRE_NODE": self._target.name,
        }
        return steering | _STAY_PUT

    def _fault(self, reason: str, fix: str = "Check that it is connected.") -> DeviceError:
        return DeviceError(f"The {self._target.direction.noun} cannot be used: {reason}.", fix)


def not_found(direction: Direction, name: str, present: list[str]) -> DeviceError:
    return DeviceError(
        f"The {direction.noun} {name} was not found." if name else f"There is no {direction.noun}.",
        f"Connect it, or choose another with host:NAME. Present: {', '.join(present) or 'none'}.",
    )


def _unload_probed_plugins() -> None:
    """Listing the devices loads every ALSA plugin, and one of them brings 11 MiB of FFmpeg."""
    with suppress(OSError):  # there is no ALSA
        ctypes.CDLL("libasound.so.2").snd_config_update_free_global()


def _abort(stream: Any) -> None:
    """Before the lock is taken to close it, so that a stream which hangs holds up no other.

    PortAudio's thread can loop for ever if the device dies just as the stream starts.
    """
    with suppress(OSError):
        pyaudio.pa.abort_stream(stream._stream)  # type: ignore[attr-defined]


def _terminate(audio: pyaudio.PyAudio) -> None:
    with _LIBRARY:
        audio.terminate()


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    """For C alone: other threads may be going through `os.environ`."""
    for name, value in changes.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        for name in changes:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)

"""The glasses do nothing until the host runs a program on them. Only Halo has a speaker."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.resources import files

from earsight_drivers.bluetooth.brilliant import lc3, protocol
from earsight_drivers.bluetooth.brilliant.lua import RESTART_THEM, Lua
from earsight_drivers.bluetooth.link import Finder, Gatt
from earsight_drivers.bluetooth.packets import Uploads, photos_damaged, upright
from earsight_drivers.bluetooth.parts import (
    NARROW_RATE,
    PcmDecoder,
    PushedButtons,
    PushedMic,
    PushedVitals,
)
from earsight_drivers.kinds import BRILLIANT_SERVICE
from earsight_drivers.sound import Converter
from earsight_drivers.types import SPEAKER_RATE, DeviceError, Frame, Parts, byte_count

OVER_AFTER_S = 0.12
"""With no more by then, the audio is over, and its last samples must be pushed out."""
PUSH_S = 0.06
MOST_FRAMES = 300

QUARTER_TURNS = 3
PHOTO_TRIES = 3


class HaloSpeaker:
    worn = True
    lead_s = 0.2

    def __init__(self, gatt: Gatt, codec: lc3.Lc3 | None) -> None:
        self._gatt = gatt
        self._codec = codec
        self._rate = lc3.RATE if codec else NARROW_RATE
        # Halo reads 480 bytes at a time and drops a partial frame, so only whole ones are sent.
        self._pcm_bytes = lc3.PCM_BYTES if codec else 80
        self._frames_per_write = gatt.room(protocol.SPEAKER) // (lc3.FRAME_BYTES if codec else 80)
        self._activity = asyncio.Event()
        self.flush()

    def write(self, pcm: bytes) -> None:
        self._queued += self._convert(pcm)
        self._holds_back = True
        self._activity.set()
        if len(self._queued) > MOST_FRAMES * self._pcm_bytes:
            raise DeviceError("The speaker has stopped taking sound.", "Bring the glasses nearer.")

    def flush(self) -> None:
        self._convert = Converter((SPEAKER_RATE, 1), (self._rate, 1))
        self._queued = bytearray()
        self._holds_back = False

    async def pump(self) -> None:
        while True:
            try:
                async with asyncio.timeout(OVER_AFTER_S if self._holds_back else None):
                    await self._activity.wait()
            except TimeoutError:
                self._queued += self._convert(bytes(byte_count(PUSH_S, SPEAKER_RATE)))
                self._holds_back = False
            self._activity.clear()
            while packet := self._next_packet():
                await self._gatt.write(protocol.SPEAKER, packet, response=False)

    def _next_packet(self) -> bytes:
        size = self._pcm_bytes
        count = min(self._frames_per_write, len(self._queued) // size)
        frames = [bytes(self._queued[at * size : (at + 1) * size]) for at in range(count)]
        del self._queued[: count * size]
        return b"".join(map(self._codec.encode, frames) if self._codec else frames)


class Brilliant:
    def __init__(self, address: str) -> None:
        self._finder = Finder("brilliant", BRILLIANT_SERVICE, address, bond=True)
        self._source = protocol.compact((files(__package__) / "program.lua").read_bytes())
        self._liblc3 = lc3.find_library()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with self._finder.connect() as gatt:
            halo = gatt.has(protocol.SPEAKER)
            codec = lc3.Lc3(self._liblc3) if halo and self._liblc3 else None
            vitals, buttons = PushedVitals(), PushedButtons()
            lua = Lua(gatt, vitals.note_battery)
            lua.listeners[b"g"] = lambda kind: buttons.push(protocol.GESTURES.get(kind))
            mic = PushedMic(codec.decode if codec else PcmDecoder(), vitals, gated=False)
            speaker = HaloSpeaker(gatt, codec) if halo else None

            async def start_mic() -> None:
                frames = protocol.MicFrames(lc3.FRAME_BYTES if codec else None)
                lua.listeners[b"m"] = lambda packet: mic.push(frames.feed(packet))
                await lua.command(b"m")

            listen = partial(mic.switch, start_mic, partial(lua.command, b"r"))
            loops = (lua.watch, lua.keep_alive, listen, speaker.pump if speaker else None)
            async with lua.running(self._source, protocol.launch(halo=halo, lc3=bool(codec))):
                yield Parts(
                    mic=mic,
                    speaker=speaker,
                    camera=_Camera(lua),
                    buttons=buttons,
                    display=_Display(lua, halo=halo),
                    vitals=vitals,
                    rest_mic=mic.rest,
                    watch=partial(gatt.hold, *loops),
                )


class _Camera:
    def __init__(self, lua: Lua) -> None:
        self.delay_s = 3.0  # a guess, until a photo has been timed
        self._lua = lua
        self._uploads = Uploads()
        self._shutter_at = 0.0
        lua.listeners |= {b"s": self._on_shutter, b"p": self._take, b"e": self._failed}

    async def capture(self) -> Frame:
        loop = asyncio.get_running_loop()
        for _ in range(PHOTO_TRIES):
            began = loop.time()
            self._uploads.forget()
            await self._lua.command(b"p")
            data = (await self._uploads.next()).data
            if data and (jpeg := upright(data, QUARTER_TURNS)):
                self.delay_s = loop.time() - began
                return Frame(jpeg, self._shutter_at)
        raise photos_damaged()

    def _on_shutter(self, _: bytes) -> None:
        self._shutter_at = asyncio.get_running_loop().time()

    def _take(self, packet: bytes) -> None:
        self._uploads.feed(packet)

    def _failed(self, why: bytes) -> None:
        words = why.decode(errors="replace").rstrip(".")
        self._uploads.fail(DeviceError(f"The camera failed ({words}).", RESTART_THEM))


class _Display:
    columns = 24

    def __init__(self, lua: Lua, *, halo: bool) -> None:
        self.rows = 12 if halo else 8
        self._lua = lua
        self._accents = not halo

    def spell(self, text: str) -> str:
        return protocol.spell(text, accents=self._accents)

    async def show(self, text: str) -> None:
        for command in protocol.drawing(text, self._lua.room):
            await self._lua.command(command)

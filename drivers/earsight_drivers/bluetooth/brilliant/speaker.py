"""Halo's speaker. What it has been sent cannot be called back."""

import asyncio

from earsight_drivers.bluetooth.brilliant import lc3, protocol
from earsight_drivers.bluetooth.link import Gatt
from earsight_drivers.bluetooth.pcm import NARROW_RATE
from earsight_drivers.sound import Converter
from earsight_drivers.types import SPEAKER_RATE, DeviceError, byte_count

OVER_AFTER_S = 0.12
"""With no more by then, the sound is over, and its last samples must be pushed out."""
PUSH_S = 0.06
MOST_FRAMES = 300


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
        self._stirred = asyncio.Event()
        self.flush()

    def write(self, pcm: bytes) -> None:
        self._queued += self._convert(pcm)
        self._holds_back = True
        self._stirred.set()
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
                    await self._stirred.wait()
            except TimeoutError:
                self._queued += self._convert(bytes(byte_count(PUSH_S, SPEAKER_RATE)))
                self._holds_back = False
            self._stirred.clear()
            while packet := self._next_packet():
                await self._gatt.write(protocol.SPEAKER, packet, response=False)

    def _next_packet(self) -> bytes:
        size = self._pcm_bytes
        count = min(self._frames_per_write, len(self._queued) // size)
        frames = [bytes(self._queued[at * size : (at + 1) * size]) for at in range(count)]
        del self._queued[: count * size]
        return b"".join(map(self._codec.encode, frames) if self._codec else frames)

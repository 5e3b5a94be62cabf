"""Parts whose data is pushed to them by notifications, and the decoder for plain PCM."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from earsight_drivers.sound import Converter
from earsight_drivers.threads import Work
from earsight_drivers.types import MIC_BYTES_PER_S, MIC_RATE, Gesture, byte_count

KEEP_BYTES = 5 * MIC_BYTES_PER_S
LONGEST_CONCEALED_S = 0.3
"""Over a longer gap the daemon has filled in silence already."""
LOSS_WINDOW = 1500
"""Frames: about half a minute of audio."""

Decode = Callable[[bytes | None], bytes]
"""From one frame to 16 kHz audio. For None, which is a lost frame, it makes up a likely one."""

NARROW_RATE = 8000


class PushedVitals:
    """`types.Vitals`."""

    def __init__(self) -> None:
        self.battery: int | None = None
        self._frames = self._lost = 0.0
        self._arrived = asyncio.Event()

    @property
    def loss(self) -> float | None:
        return self._lost / self._frames if self._frames else None

    def note_battery(self, percent: int | None) -> None:
        if percent != self.battery and (percent or 0) <= 100:
            self.battery = percent
            self._arrived.set()

    def note_frame(self, *, lost: bool) -> None:
        kept = 1 - 1 / LOSS_WINDOW
        self._frames = self._frames * kept + 1
        self._lost = self._lost * kept + lost

    async def battery_changed(self) -> None:
        await self._arrived.wait()
        self._arrived.clear()


class PushedMic:
    """`types.Microphone`. The glasses send audio only from a read until a `rest`."""

    def __init__(self, decode: Decode, vitals: PushedVitals, *, gated: bool) -> None:
        self.gated = gated
        self._wanted, self._unwanted = asyncio.Event(), asyncio.Event()
        self._decode = decode
        self._vitals = vitals
        self._pcm = bytearray()
        self._size = 0
        self._enough = asyncio.Event()

    async def switch(self, on: Work, off: Work) -> None:
        while True:
            await self._wanted.wait()
            await on()
            await self._unwanted.wait()
            await off()

    def rest(self) -> None:
        self._wanted.clear()
        self._unwanted.set()
        self._pcm.clear()

    def push(self, frames: Iterable[bytes | None]) -> None:
        if not self._wanted.is_set():
            return
        may_conceal = byte_count(LONGEST_CONCEALED_S, MIC_RATE)
        for frame in frames:
            self._vitals.note_frame(lost=frame is None)
            if frame is None and may_conceal <= 0:
                continue
            pcm = self._decode(frame)
            may_conceal -= len(pcm) if frame is None else 0
            self._pcm += pcm
        del self._pcm[:-KEEP_BYTES]
        if len(self._pcm) >= self._size:
            self._enough.set()

    async def read(self, seconds: float) -> bytes:
        self._wanted.set()
        self._unwanted.clear()
        self._size = byte_count(seconds, MIC_RATE)
        while len(self._pcm) < self._size:
            self._enough.clear()
            await self._enough.wait()
        pcm, self._pcm = bytes(self._pcm), bytearray()
        return pcm


class PushedButtons:
    """`types.Buttons`."""

    def __init__(self) -> None:
        self._gestures: asyncio.Queue[Gesture] = asyncio.Queue(8)

    def push(self, gesture: Gesture | None) -> None:
        if gesture:
            with suppress(asyncio.QueueFull):  # nobody listens to these buttons
                self._gestures.put_nowait(gesture)

    async def next_gesture(self) -> Gesture:
        return await self._gestures.get()


class PcmDecoder:
    """A `Decode`. A lost frame is the one before it at half its loudness."""

    def __init__(self, rate: int = NARROW_RATE, *, mu_law: bool = False) -> None:
        self._mu_law = mu_law
        self._convert = Converter((rate, 1), (MIC_RATE, 1))
        self._last = np.zeros(0, "<i2")

    def __call__(self, frame: bytes | None) -> bytes:
        if frame is None:
            self._last = self._last // 2
        elif self._mu_law:
            self._last = _expanded(np.frombuffer(frame, np.uint8))
        else:
            self._last = np.frombuffer(frame, "<i2", len(frame) // 2)
        return self._convert(self._last.tobytes())


def _expanded(codes: np.ndarray) -> np.ndarray:
    """G.711: a sign, a three-bit exponent and a four-bit mantissa, all inverted."""
    bits = (~codes).astype(np.int32)
    size = ((((bits & 0x0F) << 3) + 0x84) << ((bits >> 4) & 7)) - 0x84
    return np.array(np.where(bits & 0x80, -size, size), "<i2")

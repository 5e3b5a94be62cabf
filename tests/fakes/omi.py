"""Omi's devices, as their firmware behaves. `room` is a `glasses.Glasses` to hear and see."""

import asyncio
import io
import struct
from collections import deque

import numpy as np
import opuslib_next
import soxr
from PIL import Image

from tests.fakes.bluez import Error, Peripheral

SERVICE, AUDIO, CODEC, PHOTO, CONTROL, UPDATE = (
    f"19b1{number:04x}-e8f2-537e-4f6c-d104768a1214" for number in (0, 1, 2, 5, 6, 0x11)
)
BATTERY = "00002a19-0000-1000-8000-00805f9b34fb"
BUTTON = "23ba7925-0000-1000-7450-346eac492e92"
HAPTIC = "cab1ab96-2ea5-4f4d-bb56-874b72cfc984"


def as_sensor_sees(view, degrees_to_right_it):
    """A JPEG that must be turned clockwise by so much."""
    out = io.BytesIO()
    Image.open(io.BytesIO(view)).rotate(degrees_to_right_it, expand=True).save(out, "JPEG")
    return out.getvalue()


class _Omi(Peripheral):
    advertised = (SERVICE,)
    codec = 21
    burst = 1

    def __init__(self, room, address="C0:11:22:33:44:55"):
        super().__init__(address)
        self.room = room
        self.battery = 80
        self.counter = 0xFFFF - 150  # so that every test sees it wrap
        self.loses = lambda counter: False
        self._opus = opuslib_next.Encoder(16_000, 1, "voip")
        self._opus.bitrate, self._opus.complexity = 32_000, 1

    def read(self, uuid):
        return bytes([{CODEC: self.codec, BATTERY: self.battery}[uuid]])

    def drain(self, percent):
        self.battery = percent
        self.notify(BATTERY, bytes([percent]))

    async def connected(self):
        pending = b""
        async with self.room.connect():
            while True:
                pending += await self.room.read(0.02 * self.burst)
                while len(pending) >= 640:
                    self.send(pending[:640])
                    pending = pending[640:]

    def send(self, pcm):
        self.transmit(self.encode(pcm))

    def transmit(self, frame):
        size = self.mtu - 6
        for fragment, start in enumerate(range(0, len(frame), size)):
            if not self.loses(self.counter):
                header = struct.pack("<HB", self.counter, fragment)
                self.notify(AUDIO, header + frame[start : start + size])
            self.counter = (self.counter + 1) % 0x10000

    def encode(self, pcm):
        return self._opus.encode(pcm, 320)


class Pendant(_Omi):
    name = "Omi"
    characteristics = (AUDIO, CODEC, UPDATE, BATTERY, BUTTON, HAPTIC)

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.buzzes = []
        self._quiet_s = 0

    def write(self, uuid, data):
        assert uuid == HAPTIC
        self.buzzes.append({b"\1": 100, b"\2": 300, b"\3": 500}[data])

    def click(self, *codes):
        for code in codes:
            self.notify(BUTTON, struct.pack("<ii", code, 0))

    def send(self, pcm):
        self._quiet_s = 0 if np.frombuffer(pcm, "<i2").max() > 100 else self._quiet_s + 0.02
        if self._quiet_s < 10:
            super().send(pcm)


class Glass(_Omi):
    name = "OMI Glass"
    characteristics = (AUDIO, CODEC, PHOTO, CONTROL, UPDATE, BATTERY)
    burst = 5
    orientation, degrees = b"\2", 180
    upload_s = 2

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.uploads = 0
        self.spoils = 0
        """So many uploads will lack a chunk."""
        self.camera_works = True
        self._repeats = self._due = True
        self._buffer = self.room.view
        self._unsent = deque()

    def send(self, pcm):
        frame = self.encode(pcm)
        if sum(len(each) + 2 for each in (*self._unsent, frame)) < 16 * 162:  # else it is full
            self._unsent.append(frame)
        while self._unsent and AUDIO in self.subscribed:
            self.transmit(self._unsent.popleft())

    def write(self, uuid, data):
        assert uuid == CONTROL and data in (b"\0", b"\xff")
        if self.camera_works is None:
            raise Error("Failed", "Operation failed with ATT error: 0x0e")
        self._repeats, self._due = False, data == b"\xff"

    async def connected(self):
        await asyncio.gather(super().connected(), self._shoot())

    async def _shoot(self):
        while True:
            await asyncio.sleep(0.1)
            if self._due and self.camera_works:
                self._due = self._repeats
                await self._upload(self.orientation + as_sensor_sees(self._buffer, self.degrees))
                self._buffer = self.room.view

    async def _upload(self, data):
        self.uploads += 1
        spoiled, self.spoils = self.spoils > 0, self.spoils - 1
        for index, start in enumerate(range(0, len(data), 200)):
            if not (spoiled and index == 7):
                self.notify(PHOTO, struct.pack("<H", index) + data[start : start + 200])
            await asyncio.sleep(self.upload_s * 200 / len(data))
        self.notify(PHOTO, b"\xff\xff")


class OpenGlass(Glass):
    name = "OpenGlass"
    codec, burst = 1, 1
    orientation, degrees = b"", 270

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._halve = soxr.ResampleStream(16_000, 8000, 1, "int16", "LQ")
        self._pending = b""

    def send(self, pcm):
        self._pending += self._halve.resample_chunk(np.frombuffer(pcm, "<i2")).tobytes()
        while len(self._pending) >= 160:
            super().send(self._pending[:160])
            self._pending = self._pending[160:]

    def encode(self, pcm):
        return pcm

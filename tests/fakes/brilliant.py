"""Halo and Frame: the maker's emulator runs the Lua, and this adds the radio and a camera.

Lua runs as a coroutine that `frame.sleep` suspends, so it keeps the test's clock. The emulator is
of Halo; Frame is made from it by the differences in its firmware.
"""

import asyncio

import numpy as np
import pytest
import soxr

from earsight_drivers.bluetooth.brilliant import lc3
from tests.fakes.bluez import Peripheral
from tests.fakes.glasses import now
from tests.fakes.omi import as_sensor_sees

SERVICE, WRITE, NOTIFY, SPEAKER = (
    f"7a23000{number}-5475-a6a4-654c-8431f6ad49c4" for number in (1, 2, 3, 5)
)
OWNERS_APP = "print('my app') while true do frame.sleep(0.1) end"

_FIRMWARE = """
local host, is_halo = ...
function frame.sleep(seconds)
  assert(seconds > 0, 'that would switch it off')
  if coroutine.yield(seconds) then error('interrupted') end
  frame['yield']()
end
-- What may raise gets no table: lupa would release it, with the traceback, after its coroutine.
frame.camera = { capture = function(wanted) host.camera_capture(wanted.resolution) end }
for _, name in ipairs({'image_ready', 'read', 'power_save'}) do
  frame.camera[name] = host['camera_' .. name]
end
frame.bluetooth.send, frame.bluetooth.is_connected = host.send, host.is_connected
frame.bluetooth.max_length = host.max_length
local function spy(library, name, tell)
  local real = library[name]
  library[name] = function(...) tell(...) return real(...) end
end
spy(frame.microphone, 'start', function(w)
  host.mic_started(w.encoder, w.sample_rate, w.bit_depth, w.bitrate, w.duration)
end)
spy(frame.microphone, 'stop', host.mic_stopped)
spy(frame.speaker, 'start', host.speaker_started)
spy(frame.display, 'text', host.drew)
spy(frame.display, 'clear', host.cleared)
if not is_halo then
  frame.button, frame.speaker, frame.camera.auto = nil, nil, host.camera_auto
  frame.display = { text = host.drew, show = host.flipped }
end
-- lupa releases a value through the coroutine that passed it, so none may be collected.
KEPT_COROUTINES = {}
return function(line)
  return coroutine.wrap(function()
    table.insert(KEPT_COROUTINES, (coroutine.running()))
    local ran, why = pcall(function() assert(load(line))() end)
    if not ran then print(why) end
  end)
end
"""


class Halo(Peripheral):
    name = "Halo 7F"
    advertised = (SERVICE,)
    characteristics = (WRITE, NOTIFY, SPEAKER)
    needs_bond = True

    def __init__(self, room, folder, address="D0:11:22:33:44:7F"):
        super().__init__(address)
        emulator = pytest.importorskip("halo_emulator").HaloEmulator
        self.emulator = emulator(folder, print_handler=self._print)
        (folder / "main.lua").write_text(OWNERS_APP)
        self.room = room
        self.printed, self.screens, self.lines = [], [], []
        self.played = bytearray()
        self.shots = self.misses = 0
        self.camera_works = self.camera_asleep = True
        self.mic_format = self.speaker_format = self._running = None
        self._codec = lc3.Lc3(library) if (library := lc3.find_library()) else None
        self._photo, self._ready_at, self._plays_until, self._radio_free_at = b"", 0, 0, 0
        self._wanted = []
        self._interrupted = False
        self._restart()

    def write(self, uuid, data):
        if uuid == SPEAKER:
            self._play(data)
        elif data[0] == 1:
            self.misses -= 1
            if self.misses < 0:
                self.emulator.inject_bluetooth_data(data[1:])
        elif data == b"\3":
            self._interrupted = bool(self._running)
        elif data == b"\4":
            self._restart()
        else:
            assert data[0] > 7 and b"\n" not in data, f"{data} is not one line of Lua"
            self._wanted.append(data.decode())

    async def connected(self):
        try:
            await asyncio.gather(self._think(), self._hear())
        finally:
            self._step()  # Lua outlives the link

    def _restart(self):
        self.emulator.connect()
        prepare = self.emulator.execute_lua(f"return function(...) {_FIRMWARE} end")
        self._prepare = prepare(self, SPEAKER in self.characteristics)
        self._running, self._wanted = None, ["require('main')"]

    def _step(self):
        if not self._running and self._wanted:
            self._running = self._prepare(self._wanted.pop(0))
        interrupted, self._interrupted = self._interrupted, False
        if self._running and not (sleep_s := self._running(interrupted)):
            self._running = None
        return sleep_s if self._running else 0.02

    async def _think(self):
        while True:
            await asyncio.sleep(self._step())

    async def _hear(self):
        halve, pending = soxr.ResampleStream(16_000, 8000, 1, "int16", "LQ"), b""
        async with self.room.connect():
            while True:
                pcm = await self.room.read(0.02)
                if self.mic_format == ("lc3", 16_000):
                    pending += pcm
                    while len(pending) >= 320:
                        self.emulator.inject_microphone_data(self._codec.encode(pending[:320]))
                        pending = pending[320:]
                elif self.mic_format == ("pcm", 8000):
                    narrow = halve.resample_chunk(np.frombuffer(pcm, "<i2"))
                    self.emulator.inject_microphone_data(narrow.tobytes())

    def _play(self, data):
        if self.speaker_format == ("lc3", 16_000):
            assert len(data) % 40 == 0, "a partial frame"
            pcm = b"".join(self._codec.decode(data[at : at + 40]) for at in range(0, len(data), 40))
            bytes_per_s = 4000
        else:
            assert self.speaker_format == ("pcm", 8000)
            pcm, bytes_per_s = data, 16_000
        self._plays_until = max(self._plays_until, now()) + len(data) / bytes_per_s
        assert (self._plays_until - now()) * bytes_per_s <= 8192, "the speaker's buffer overflowed"
        self.played += pcm

    def _print(self, text):
        self.printed.append(text)
        self.notify(NOTIFY, text.encode("latin-1"))

    # What the firmware offers to Lua

    def is_connected(self):
        return self.life is not None

    def max_length(self):
        return self.mtu - 4

    def send(self, message):
        assert len(message) <= self.max_length()
        if self._radio_free_at > now() + 0.05:
            raise RuntimeError("bluetooth is busy")
        self._radio_free_at = max(self._radio_free_at, now()) + len(message) / 40_000
        self.notify(NOTIFY, b"\1" + message.encode("latin-1"))

    def mic_started(self, encoder, sample_rate, bit_depth, bitrate, duration):
        assert encoder != "lc3" or (bitrate, duration) == (32_000, 1000)
        self.mic_format = (encoder or "pcm", sample_rate)

    def mic_stopped(self):
        self.mic_format = None

    def speaker_started(self, wanted):
        self.speaker_format = (wanted.encoder, wanted.sample_rate)

    def drew(self, text, x, y, *_):
        for corner in x, x + 8 * len(text.rstrip()):
            assert np.hypot(corner - 129, abs(y + 4 - 129) + 4) <= 128, "off the round display"
        self.screens[-1].append(text.strip())

    def cleared(self, _):
        self.screens.append([])

    def camera_power_save(self, asleep):
        self.camera_asleep = asleep

    def camera_capture(self, resolution):
        assert not self.camera_asleep and resolution == 640
        if not self.camera_works:
            raise RuntimeError("Capture error occurred")
        self.shots += 1
        self._photo, self._ready_at = as_sensor_sees(self.room.view, 270), now() + 0.3

    def camera_image_ready(self):
        return now() >= self._ready_at

    def camera_read(self, size):
        assert now() >= self._ready_at
        chunk, self._photo = self._photo[:size], self._photo[size:]
        return chunk.decode("latin-1") or None


class Frame(Halo):
    name = "Frame 7F"
    characteristics = (WRITE, NOTIFY)
    exposures = 0

    def mic_started(self, encoder, sample_rate, bit_depth, *lc3_options):
        if self.mic_format:
            raise RuntimeError("already started")
        assert bit_depth == 16 and not encoder
        super().mic_started(encoder, sample_rate, bit_depth, *lc3_options)

    def camera_auto(self, _):
        self.exposures += 1

    def drew(self, text, x, y):
        assert x >= 1 and 1 <= y <= 400 - 48
        self.lines.append(text.encode("latin-1").decode().strip())

    def flipped(self):
        self.screens.append(self.lines)
        self.lines = []

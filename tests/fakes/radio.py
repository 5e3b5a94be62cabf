"""A Bluetooth headset for the real Bluetooth plugin of PipeWire, with no radio.

`AudioBlueZ` takes the plugin's registrations, as bluetoothd does. The headset's control channel
(RFCOMM) is a socket pair, and its voice link (SCO) a Unix socket, by way of `sco_shim.c`. It has
A2DP, and HFP with the 8 kHz codec.
"""

import asyncio
import socket
import threading
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import numpy as np
from dbus_fast import Message, Variant

from tests.fakes.bluez import ADAPTER, HCI, BlueZ, Error, Peripheral
from tests.fakes.pipewire import PipeWire

A2DP_SOURCE, A2DP_SINK, HANDS_FREE, AUDIO_GATEWAY = (
    f"0000{short}-0000-1000-8000-00805f9b34fb" for short in ("110a", "110b", "111e", "111f")
)
RATE = 8000
PACKET_BYTES = 48
"""The only size that PipeWire 0.3.65 takes."""

_HANDSHAKE = ("AT+BRSF=20", "AT+CIND=?", "AT+CIND?", "AT+CMER=3,0,0,1", "AT+VGS=15", "AT+VGM=15")
_SBC_ENDPOINT = "/MediaEndpoint/A2DPSource/sbc"
_SBC_48_KHZ_STEREO = bytes([0x11, 0x15, 2, 53])


class AudioBlueZ(BlueZ):
    unix_fds = True

    def __init__(self):
        super().__init__()
        self.gateway = self.media_owner = None

    def offer_audio(self):
        self.publish("/org/bluez", "org.bluez.ProfileManager1")
        self.publish(HCI, "org.bluez.Media1")
        self.change(HCI, ADAPTER, UUIDs=[A2DP_SOURCE, AUDIO_GATEWAY])

    async def _do_registerprofile(self, call, _, path, uuid, options):
        if uuid == AUDIO_GATEWAY:
            self.gateway = call.sender, path

    async def _do_registerapplication(self, call, _, path, options):
        if _SBC_ENDPOINT.startswith(f"{path}/"):
            self.media_owner = call.sender

    async def _do_getall(self, call, _, interface):
        return "a{sv}", self.objects[call.path].get(interface, {})

    async def _do_connect(self, call, device):
        if not (self.gateway and self.media_owner):
            raise Error("Failed", "br-connection-profile-unavailable")
        self.link_up(device)

    async def _do_connectprofile(self, call, device, uuid):
        await self._do_connect(call, device)

    async def _do_acquire(self, call, device):
        self.refusals.append("sound was played in the A2DP profile")
        raise Error("Failed", "Not supported")


class HandsFreeHeadset(Peripheral):
    name = "Smart Glasses"
    advertised = (A2DP_SINK, HANDS_FREE)
    device_class = 0x240404

    def __init__(self, voice):
        super().__init__("00:1A:7D:DA:71:13")
        self.voice = voice
        self.told = []
        """Each line from the host since the handshake."""
        self._rfcomm = None

    @property
    def gains(self):
        """Each volume that the host has set, from 0 to 15."""
        return [int(line[5:]) for line in self.told if line.startswith("+VGS")]

    @property
    def in_call(self):
        calls = [line for line in self.told if line.startswith("+CIEV: 2,")]
        return calls[-1:] == ["+CIEV: 2,1"]

    def send(self, command):
        self._rfcomm.write(f"{command}\r".encode())

    async def connected(self):
        async with self._a2dp():
            ours, theirs = socket.socketpair()
            with theirs:
                offer = Message(
                    *(*self.bluez.gateway, "org.bluez.Profile1", "NewConnection"),
                    signature="oha{sv}",
                    body=[self.path, 0, {}],
                    unix_fds=[theirs.fileno()],
                )
                await self.bluez.bus.call(offer)
            lines, self._rfcomm = await asyncio.open_connection(sock=ours)
            try:
                await self._converse(lines)
            finally:
                self.voice.drop()
                self._rfcomm.close()

    async def _converse(self, lines):
        for command in _HANDSHAKE:
            self.send(command)
            while (await lines.readuntil()).strip() not in (b"OK", b"ERROR"):
                pass
        async for line in lines:
            self.told += filter(None, [line.decode().strip()])

    @asynccontextmanager
    async def _a2dp(self):
        """The profile that a host prefers. It has no microphone, and nothing is played on it."""
        bluez, path, interface = self.bluez, f"{self.path}/fd0", "org.bluez.MediaTransport1"
        about = {"Device": self.path, "UUID": A2DP_SOURCE, "State": "idle"}
        bluez.publish(path, interface, Configuration=_SBC_48_KHZ_STEREO, **about)
        transport = bluez.objects[path][interface] | {"Codec": Variant("y", 0)}
        endpoint = bluez.media_owner, _SBC_ENDPOINT, "org.bluez.MediaEndpoint1"
        await bluez.bus.call(
            Message(*endpoint, "SetConfiguration", signature="oa{sv}", body=[path, transport])
        )
        try:
            yield
        finally:
            bluez.bus.send(Message(*endpoint, "ClearConfiguration", signature="o", body=[path]))
            bluez.remove(path)


class VoiceLink:
    """The headset's end of SCO. A thread keeps its pace, whatever the event loop is busy with."""

    def __init__(self):
        self.played = bytearray()
        """All that the wearer has heard, as s16le at `RATE`."""
        self.connections = 0
        noise = np.random.default_rng(0).integers(-20, 20, 3 * RATE, dtype="<i2")
        self.background = noise.tobytes()
        """What the microphone sends, in a loop, while nothing is said."""
        self._speech = bytearray()
        self._link = None

    @property
    def is_up(self):
        return self._link is not None

    @property
    def speaking(self):
        return bool(self._speech)

    def say(self, pcm):
        self._speech += pcm

    def drop(self):
        if link := self._link:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def listening(self, path):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
            server.bind(str(path))
            server.listen()
            (thread := threading.Thread(target=self._serve, args=[server], daemon=True)).start()
            try:
                yield self
            finally:
                server.shutdown(socket.SHUT_RDWR)
                self.drop()
                thread.join()

    def _serve(self, server):
        with suppress(OSError):
            while True:
                with server.accept()[0] as self._link, suppress(OSError):
                    self.connections += 1
                    self._exchange(self._link)
                self._link = None

    def _exchange(self, link):
        link.setblocking(False)
        began, sent = time.monotonic(), 0
        while True:
            time.sleep(0.009)
            while sent < (time.monotonic() - began) * RATE * 2:
                at = sent % len(self.background)
                packet = self._speech[:PACKET_BYTES] or self.background[at : at + PACKET_BYTES]
                del self._speech[:PACKET_BYTES]
                sent += PACKET_BYTES
                with suppress(BlockingIOError):  # nobody records
                    link.send(packet.ljust(PACKET_BYTES, b"\0"))
            with suppress(BlockingIOError):
                while packet := link.recv(1024):
                    self.played += packet
                return


@asynccontextmanager
async def paired_headset(monkeypatch):
    """A headset that this process, and its children, can connect. `server` is its PipeWire."""
    async with AudioBlueZ() as bluez:
        bluez.offer_audio()
        headset = bluez.add(HandsFreeHeadset(VoiceLink()), paired=True)
        headset.server = server = PipeWire(bluez.address)
        await asyncio.to_thread(server.__enter__)  # WirePlumber waits for BlueZ, on this loop
        try:
            for name, value in (server.env | {"DBUS_SYSTEM_BUS_ADDRESS": bluez.address}).items():
                monkeypatch.setenv(name, value)
            with headset.voice.listening(server.sco_socket):
                yield headset
        finally:
            if life := headset.life:
                headset.drop()
                await asyncio.wait([life])
            server.__exit__()
    assert bluez.refusals == []

"""BlueZ on a private D-Bus, for the unmodified bleak. What it refuses is kept in `refusals`."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest
from dbus_fast import Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from tests.support.fast_clock import FastClockLoop

HCI = "/org/bluez/hci0"
ADAPTER, DEVICE = "org.bluez.Adapter1", "org.bluez.Device1"
CHARACTERISTIC = "org.bluez.GattCharacteristic1"
OBJECTS, PROPERTIES = "org.freedesktop.DBus.ObjectManager", "org.freedesktop.DBus.Properties"
BUS = "org.freedesktop.DBus"
HOP_S = 0.01

_SIGNATURES = {bool: "b", str: "s", bytes: "ay", list: "as"}
_SPECIAL = {"RSSI": "n", "MTU": "q", "Class": "u", "Percentage": "y"}
_CONFIG = """<busconfig><listen>unix:path={0}</listen><servicedir>{0.parent}</servicedir>
<auth>EXTERNAL</auth><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


def private_bus_command(socket_path):
    """The bus prints a line once it listens. It starts only the services beside its socket."""
    (config := Path(f"{socket_path}.conf")).write_text(_CONFIG.format(Path(socket_path)))
    return ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]


class Error(Exception):
    """An `org.bluez.Error`: its last name, and its text."""


class Peripheral:
    name = ""
    advertised = ()
    characteristics = ()
    device_class = 0
    needs_bond = False
    mtu = 247

    def __init__(self, address):
        self.address = address
        self.path = f"{HCI}/dev_{address.replace(':', '_')}"
        self.in_range = self.pairable = True
        self.bonded = False
        self.connections = 0
        self.subscribed = set()
        self.life = None

    def path_of(self, uuid):
        return f"{self.path}/service0010/char{0x11 + self.characteristics.index(uuid):04x}"

    def notify(self, uuid, data):
        if uuid in self.subscribed:  # the radio cuts what is too long, without a word
            self.bluez.change(self.path_of(uuid), CHARACTERISTIC, Value=data[: self.mtu - 3])

    def drop(self):
        if self.life:
            self.life.cancel()
            self.life = None
            self.subscribed.clear()
            self.bluez.change(self.path, DEVICE, ServicesResolved=False, Connected=False)

    def leave(self):
        self.in_range = False
        self.drop()

    async def connected(self):
        """Runs for as long as the link is up."""


class BlueZ:
    unix_fds = False

    def __init__(self):
        self.objects = {}
        self.peripherals = []
        self.refusals, self.agents, self.players = [], {}, {}
        self.scanners = set()
        self.aborts = 0
        self._tasks = set()

    async def __aenter__(self):
        if not shutil.which("dbus-daemon"):
            pytest.skip("needs dbus-daemon")
        async with AsyncExitStack() as stack:
            self._socket = f"{stack.enter_context(tempfile.TemporaryDirectory())}/bus"
            self.address = f"unix:path={self._socket}"
            argv = private_bus_command(self._socket)
            daemon = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(daemon)
            stack.callback(daemon.kill)
            assert daemon.stdout.readline()
            self.bus = await MessageBus(self.address, negotiate_unix_fd=self.unix_fds).connect()
            stack.push_async_callback(self._stop)
            self.bus.add_message_handler(self._take)
            await self.start()
            self.publish(HCI, ADAPTER, Powered=True, Roles=["central"], Address="00:00:00:00:00:01")
            self._spawn(self._advertise())
            if isinstance(asyncio.get_running_loop(), FastClockLoop):
                self._spawn(self._hold_the_clock())
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._cleanup.aclose()

    async def start(self):
        await self.bus.request_name("org.bluez")

    async def crash(self):
        """It says nothing of the links that die with it."""
        await self.bus.release_name("org.bluez")

    async def fail_to_start(self):
        """It is installed, but the bus cannot start it, as on a host with no adapter."""
        service = Path(self._socket).with_name("org.bluez.service")
        service.write_text("[D-BUS Service]\nName=org.bluez\nExec=/bin/false\n")
        await self.bus.call(Message(BUS, "/", BUS, "ReloadConfig"))
        await self.crash()

    async def clients(self):
        reply = await self.bus.call(Message(BUS, "/", BUS, "ListNames"))
        return sum(name.startswith(":") for name in reply.body[0])

    def add(self, peripheral, *, paired=False):
        peripheral.bluez = self
        self.peripherals.append(peripheral)
        if paired:
            self._discover(peripheral)
            peripheral.bonded = True
            self.change(peripheral.path, DEVICE, Paired=True, Trusted=True)
        return peripheral

    def publish(self, path, interface, **properties):
        self.objects.setdefault(path, {})[interface] = wrapped = _variants(properties)
        self._signal("/", OBJECTS, "InterfacesAdded", "oa{sa{sv}}", path, {interface: wrapped})

    def remove(self, path):
        for each in sorted((p for p in self.objects if p.startswith(path)), reverse=True):
            self._signal("/", OBJECTS, "InterfacesRemoved", "oas", each, [*self.objects.pop(each)])

    def change(self, path, interface, **properties):
        self.objects[path][interface].update(changed := _variants(properties))
        self._signal(path, PROPERTIES, "PropertiesChanged", "sa{sv}as", interface, changed, [])

    def get(self, peripheral, name):
        return self.objects[peripheral.path][DEVICE][name].value

    async def press(self, key):
        """A media key reaches the player only if that said it can take it."""
        owner, (path, abilities) = [*self.players.items()][-1]
        assert abilities["CanControl"] and abilities["CanGoNext" if key == "Next" else f"Can{key}"]
        await self.bus.call(Message(owner, path, "org.mpris.MediaPlayer2.Player", key))

    def link_up(self, device):
        if not device.in_range:
            raise Error("Failed", "br-connection-page-timeout")
        if device.life:
            return
        self.change(device.path, DEVICE, Connected=True)
        service = f"{device.path}/service0010"
        if device.characteristics and service not in self.objects:
            about = {"UUID": device.advertised[0], "Device": device.path, "Primary": True}
            self.publish(service, "org.bluez.GattService1", **about)
            for uuid in device.characteristics:
                about = {"UUID": uuid, "Service": service, "MTU": device.mtu, "Value": b""}
                flags = ["read", "write", "write-without-response", "notify"]
                self.publish(device.path_of(uuid), CHARACTERISTIC, Flags=flags, **about)
        self.change(device.path, DEVICE, ServicesResolved=True)
        device.connections += 1
        device.life = self._spawn(device.connected())

    def _take(self, message):
        if message.message_type is MessageType.METHOD_CALL:
            self._spawn(self._answer(message))
            return True
        return None

    async def _answer(self, call):
        device = next((p for p in self.peripherals if call.path.startswith(p.path)), None)
        try:
            if call.path not in ("/", "/org/bluez", *self.objects):
                reply = Message.new_error(call, f"{BUS}.Error.UnknownObject", "no such object")
            else:
                method = getattr(self, f"_do_{call.member.lower()}")
                signature, *body = await method(call, device, *unpack_variants(call.body)) or [""]
                reply = Message.new_method_return(call, signature, body)
        except Error as error:
            reply = Message.new_error(call, f"org.bluez.Error.{error.args[0]}", error.args[1])
        self.bus.send(reply)

    async def _do_getmanagedobjects(self, call, _):
        return "a{oa{sa{sv}}}", self.objects

    async def _do_set(self, call, _, interface, name, value):
        self.change(call.path, interface, **{name: value})

    async def _do_setdiscoveryfilter(self, call, _, wanted):
        pass

    async def _do_startdiscovery(self, call, _):
        self.scanners.add(call.sender)

    async def _do_stopdiscovery(self, call, _):
        self.scanners.discard(call.sender)

    async def _do_removedevice(self, call, _, path):
        next(p for p in self.peripherals if p.path == path).drop()
        self.remove(path)

    async def _do_registeragent(self, call, _, path, capability):
        self.agents[call.sender] = path

    async def _do_registerplayer(self, call, _, path, properties):
        self.players[call.sender] = path, properties

    async def _do_connect(self, call, device):
        self.link_up(device)
        if self.aborts:  # as a busy radio does, most of all a Pi's
            self.aborts -= 1
            asyncio.get_running_loop().call_later(0.1, device.drop)
            raise Error("Failed", "le-connection-abort-by-local")

    async def _do_disconnect(self, call, device):
        device.drop()

    async def _do_pair(self, call, device):
        if self.get(device, "Paired"):
            raise Error("AlreadyExists", "Already Exists")
        agreed = device.pairable and device.in_range
        if agreed and device.device_class:  # classic pairing asks the caller's agent
            agreed = await self.ask_agent(call.sender, device.path)
        if not agreed:
            raise Error("AuthenticationFailed", "Authentication Failed")
        self.link_up(device)
        device.bonded = True
        self.change(device.path, DEVICE, Paired=True)

    async def ask_agent(self, owner, path):
        if owner not in self.agents:
            return False
        question = (owner, self.agents[owner], "org.bluez.Agent1", "RequestConfirmation")
        reply = await self.bus.call(Message(*question, signature="ou", body=[path, 123456]))
        return reply.message_type is MessageType.METHOD_RETURN

    async def _do_startnotify(self, call, device):
        device.subscribed.add(self._usable(call, device))

    async def _do_stopnotify(self, call, device):
        device.subscribed.remove(self._usable(call, device))

    async def _do_readvalue(self, call, device, options):
        return "ay", device.read(self._usable(call, device))

    async def _do_writevalue(self, call, device, data, options):
        if len(data) > device.mtu - 3:
            self.refusals.append(f"a write of {len(data)} bytes")
            raise Error("InvalidValueLength", "Invalid Length")
        device.write(self._usable(call, device), bytes(data))

    def _usable(self, call, device):
        if not device.life:
            raise Error("Failed", "Not connected")
        if device.needs_bond and not device.bonded:
            raise Error("NotPermitted", "Not paired")
        return self.objects[call.path][CHARACTERISTIC]["UUID"].value

    def _discover(self, device):
        flags = dict.fromkeys(("Connected", "Paired", "Trusted", "ServicesResolved"), False)
        about = {"Address": device.address, "Name": device.name, "Alias": device.name}
        more = {"UUIDs": [*device.advertised], "Class": device.device_class, "Adapter": HCI}
        self.publish(device.path, DEVICE, **flags, **about, **more)

    async def _advertise(self):
        while True:
            await asyncio.sleep(0.05)
            for device in self.peripherals:
                if self.scanners and device.in_range and not device.life:
                    if device.path not in self.objects:
                        self._discover(device)
                    self.change(device.path, DEVICE, RSSI=-60)

    async def _hold_the_clock(self):
        """The fast clock cannot see into dbus-daemon. So it may jump only a hop at a time, and
        only once the daemon has answered, and has therefore passed on what it was holding."""
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(self._socket)
            line.sendall(b"\0AUTH EXTERNAL %s\r\n" % str(os.getuid()).encode().hex().encode())
            line.recv(4096)
            line.sendall(b"BEGIN\r\n" + Message(BUS, "/", BUS, "Hello", serial=1)._marshall(False))
            greeting = b""
            while b"NameAcquired" not in greeting:
                greeting += line.recv(4096)
            ping = Message(BUS, "/", BUS, "GetId", serial=2)._marshall(False)
            while True:
                line.sendall(ping)
                line.recv(4096)
                await asyncio.sleep(HOP_S)

    def _signal(self, path, interface, member, signature, *body):
        self.bus.send(Message.new_signal(path, interface, member, signature, [*body]))

    def _spawn(self, work):
        def done(task):
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.refusals.append(repr(task.exception()))

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(done)
        return task

    async def _stop(self):
        for task in (tasks := [*self._tasks]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.bus.disconnect()
        with suppress(Exception):
            await self.bus.wait_for_disconnect()


def _variants(properties):
    def signature(name, value):
        is_path = isinstance(value, str) and value.startswith("/")
        return "o" if is_path else _SPECIAL.get(name) or _SIGNATURES[type(value)]

    return {name: Variant(signature(name, value), value) for name, value in properties.items()}

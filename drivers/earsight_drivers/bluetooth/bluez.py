"""What bleak does not ask of BlueZ: adapters, bonds, classic devices, and whether it still runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from dbus_fast import BusType, Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus
from dbus_fast.errors import DBusFastError
from dbus_fast.service import ServiceInterface

from earsight_drivers.kinds import NOUNS, Properties, kind_of
from earsight_drivers.types import DeviceError

ADAPTER = "org.bluez.Adapter1"
DEVICE = "org.bluez.Device1"
PROPERTIES = "org.freedesktop.DBus.Properties"
_BUS = "org.freedesktop.DBus"

OUT_OF_REACH = "Switch them on, bring them near, and disconnect them from any phone."
PAIR_THEM = "Put the glasses in pairing mode, and run: earsight pair"
_NO_BLUEZ = (
    "Bluetooth is not running.",
    "It needs an adapter and the bluez package. Then run: sudo systemctl enable --now bluetooth",
)
_DENIED = ("This user may not use Bluetooth.", "Run: sudo adduser $USER bluetooth, and reboot.")


class BluezError(DeviceError):
    """BlueZ answered a call with an error."""

    def __init__(self, name: str, detail: str) -> None:
        super().__init__(f"The glasses cannot be reached ({detail or name}).", OUT_OF_REACH)
        self.name = name


@dataclass(frozen=True)
class BluezDevice:
    """A device that BlueZ has seen or remembers."""

    path: str
    interfaces: dict[str, Properties]

    def __getitem__(self, name: str) -> Any:
        return self.interfaces[DEVICE].get(name)

    @property
    def kind(self) -> str | None:
        return kind_of(self.interfaces[DEVICE])


class Bluez:
    def __init__(self, bus: MessageBus) -> None:
        self._bus = bus

    @classmethod
    @asynccontextmanager
    async def open(cls) -> AsyncIterator[Self]:
        bus = None
        try:
            try:
                bus = MessageBus(bus_type=BusType.SYSTEM)
                await bus.connect()
            except (OSError, EOFError, DBusFastError) as error:
                raise DeviceError(
                    "There is no Bluetooth here: the system's D-Bus cannot be reached.",
                    "Bluetooth glasses need a Linux host that runs dbus and bluez.",
                ) from error
            yield cls(bus)
        finally:
            if bus:
                bus.disconnect()

    async def call(
        self,
        path: str,
        interface: str,
        member: str,
        signature: str = "",
        *body: Any,
        destination: str = "org.bluez",
    ) -> list[Any]:
        message = Message(destination, path, interface, member, signature=signature, body=[*body])
        try:
            reply = await self._bus.call(message)
        except (OSError, EOFError):
            reply = None
        if reply is None:
            raise DeviceError(*_NO_BLUEZ)
        if reply.message_type is not MessageType.ERROR:
            return list(unpack_variants(reply.body))
        name = (reply.error_name or "").rpartition(".")[2]
        if reply.sender == _BUS:  # the bus answers for a service that it cannot start or reach
            raise DeviceError(*(_DENIED if name == "AccessDenied" else _NO_BLUEZ))
        raise BluezError(name, str(reply.body[0]) if reply.body else "")

    async def switch_on(self, path: str, interface: str, name: str) -> None:
        await self.call(path, PROPERTIES, "Set", "ssv", interface, name, Variant("b", True))

    def offer(self, path: str, interface: ServiceInterface) -> None:
        self._bus.export(path, interface)

    async def adapter(self, *, power_on: bool = False) -> str:
        """The path of the first adapter that is on."""
        adapters = await self._having(ADAPTER)
        if not adapters:
            raise DeviceError(
                "There is no Bluetooth adapter.",
                "Plug one in, or on a Pi remove dtoverlay=disable-bt from config.txt.",
            )
        for path, interfaces in adapters.items():
            if interfaces[ADAPTER]["Powered"]:
                return path
        if power_on:
            with suppress(BluezError):
                await self.switch_on(first := next(iter(adapters)), ADAPTER, "Powered")
                return first
        raise DeviceError(
            "Bluetooth is switched off.",
            "Run: sudo rfkill unblock bluetooth; bluetoothctl power on",
        )

    async def devices(self) -> list[BluezDevice]:
        return [BluezDevice(*each) for each in (await self._having(DEVICE)).items()]

    async def device(self, path: str) -> BluezDevice | None:
        return next((each for each in await self.devices() if each.path == path), None)

    async def paired(self, kind: str) -> str:
        """The address of the owner's glasses. Never a guess: any others may be a stranger's."""
        # Omi has no pairing, so `earsight pair` only marks it as trusted.
        ours = [d for d in await self.devices() if d.kind == kind and (d["Paired"] or d["Trusted"])]
        addresses = sorted({device["Address"] for device in ours})
        if len(addresses) > 1:
            message = f"There is more than one {NOUNS[kind]}: {', '.join(addresses)}."
            raise DeviceError(message, "Choose one with: earsight pair")
        if not addresses:
            raise DeviceError(f"No {NOUNS[kind]} is paired.", PAIR_THEM)
        return str(addresses[0])

    async def follow(self, path: str) -> AsyncIterator[BluezDevice]:
        """The device, now and after each change. It raises once that is no longer connected."""
        changed = asyncio.Event()
        self._bus.add_message_handler(
            lambda message: changed.set() if message.message_type is MessageType.SIGNAL else None
        )
        for rule in (
            f"sender='org.bluez',path='{path}'",
            f"sender='org.bluez',path='/',arg0path='{path}'",
            "member='NameOwnerChanged',arg0='org.bluez'",
        ):
            await self.call("/", _BUS, "AddMatch", "s", f"type='signal',{rule}", destination=_BUS)
        while (device := await self.device(path)) and device["Connected"]:
            yield device
            await changed.wait()
            changed.clear()
        raise disconnected()

    async def _having(self, interface: str) -> dict[str, dict[str, Properties]]:
        [objects] = await self.call("/", "org.freedesktop.DBus.ObjectManager", "GetManagedObjects")
        return {path: objects[path] for path in sorted(objects) if interface in objects[path]}


def disconnected() -> DeviceError:
    return DeviceError("The glasses were disconnected.", OUT_OF_REACH)

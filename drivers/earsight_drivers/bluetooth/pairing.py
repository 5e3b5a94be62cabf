"""Looks for glasses of every kind, and pairs with them."""

import asyncio
from contextlib import suppress

from dbus_fast import DBusError
from dbus_fast.annotations import DBusObjectPath, DBusStr, DBusUInt32
from dbus_fast.service import ServiceInterface, dbus_method

from earsight_drivers.bluetooth.bluez import ADAPTER, DEVICE, Bluez, BluezDevice, BluezError
from earsight_drivers.types import DeviceError

SCAN_S = 12
"""A classic inquiry alone takes ten seconds."""
PAIR_S = 60
AGENT = "/org/earsight/agent"

_PAIRING_MODE = "Put them in pairing mode, away from any phone, and try again."


class _Agent(ServiceInterface):
    """With no screen and no keys, all that it can do is agree, and it does so for one device."""

    def __init__(self, device: str) -> None:
        super().__init__("org.bluez.Agent1")
        self._device = device

    @dbus_method("RequestPinCode")
    def request_pin_code(self, device: DBusObjectPath) -> DBusStr:
        self._agree(device)
        return "0000"

    @dbus_method("RequestConfirmation")
    def request_confirmation(self, device: DBusObjectPath, passkey: DBusUInt32) -> None:
        self._agree(device)

    @dbus_method("RequestAuthorization")
    def request_authorization(self, device: DBusObjectPath) -> None:
        self._agree(device)

    def _agree(self, device: str) -> None:
        if device != self._device:
            raise DBusError("org.bluez.Error.Rejected", "earsight is pairing with another device")


class Pairing:
    def __init__(self, bluez: Bluez) -> None:
        self._bluez = bluez

    async def scan(self, address: str) -> list[BluezDevice]:
        """What is in range. With an address, that device only, as soon as its kind is known."""
        adapter = await self._bluez.adapter(power_on=True)
        await self._bluez.call(adapter, ADAPTER, "StartDiscovery")
        try:
            for _ in range(2 * SCAN_S):  # looked at meanwhile: BlueZ forgets RSSI once it stops
                await asyncio.sleep(0.5)
                near = [d for d in await self._bluez.devices() if d["RSSI"] or d["Connected"]]
                found = [device for device in near if address in ("", device["Address"])]
                if address and found and found[0].kind:
                    break
        finally:
            with suppress(BluezError):
                await self._bluez.call(adapter, ADAPTER, "StopDiscovery")
        return found

    async def forget(self, device: BluezDevice) -> None:
        await self._bluez.call(device["Adapter"], ADAPTER, "RemoveDevice", "o", device.path)

    async def pair(self, device: BluezDevice, *, bond: bool) -> str:
        """Return its lasting address, which pairing may only now have revealed."""
        if bond and not device["Paired"]:
            await self._bond(device)
        await self._bluez.switch_on(device.path, DEVICE, "Trusted")
        return str((await self._bluez.device(device.path) or device)["Address"])

    async def _bond(self, device: BluezDevice) -> None:
        self._bluez.offer(AGENT, _Agent(device.path))
        manager = ("/org/bluez", "org.bluez.AgentManager1")
        await self._bluez.call(*manager, "RegisterAgent", "os", AGENT, "NoInputNoOutput")
        try:
            async with asyncio.timeout(PAIR_S):
                await self._bluez.call(device.path, DEVICE, "Pair")
        except (BluezError, TimeoutError) as error:
            why = error.name if isinstance(error, BluezError) else "no answer"
            raise DeviceError(f"The glasses would not pair ({why}).", _PAIRING_MODE) from None

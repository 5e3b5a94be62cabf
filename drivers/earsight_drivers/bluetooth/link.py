"""The link to Bluetooth LE glasses: it finds them, connects, and always cleans up after itself."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from bleak import BleakAdapter, BleakClient, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.exc import BleakError

from earsight_drivers.bluetooth.bluez import OUT_OF_REACH, Bluez, disconnected
from earsight_drivers.kinds import NOUNS, parse_address
from earsight_drivers.threads import Work, together
from earsight_drivers.types import DeviceError

SCAN_S = 8
CONNECT_S = 12
ANSWER_S = 8
DISCONNECT_S = 3


class Finder:
    """With no address, it takes the glasses that were paired, and stays with those."""

    def __init__(self, kind: str, service: str, address: str, *, bond: bool) -> None:
        self._kind = kind
        self._service = service
        self._address = parse_address(address)
        self._bond = bond

    @asynccontextmanager
    async def connect(self) -> AsyncIterator["Gatt"]:
        async with Bluez.open() as bluez:
            await bluez.adapter()
            self._address = self._address or await bluez.paired(self._kind)
            with _faults():
                device = await self._still_connected() or await self._scan()
            dropped = asyncio.Event()
            client = BleakClient(
                device, lambda _: dropped.set(), pair=self._bond, timeout=CONNECT_S
            )
            try:
                with _faults():
                    await client.connect()
                dropped.clear()  # bleak also reports a first try that failed, which it made again
                if not client.services.get_service(self._service):
                    raise DeviceError(
                        f"{client.address} is no {NOUNS[self._kind]}.", "Run: earsight pair"
                    )
                yield Gatt(client, device, bluez, dropped)
            finally:
                # Even after a drop, or bleak would leak a connection to D-Bus each time.
                with suppress(BleakError, OSError, EOFError):
                    async with asyncio.timeout(DISCONNECT_S):
                        await client.disconnect()

    async def _still_connected(self) -> BLEDevice | None:
        """BlueZ keeps a link when its user crashes, and such glasses do not advertise."""
        connected = await (await BleakAdapter.get()).get_connected_devices([self._service])
        return next((each for each in connected if each.address == self._address), None)

    async def _scan(self) -> BLEDevice:
        device = await BleakScanner.find_device_by_address(
            self._address, SCAN_S, service_uuids=[self._service]
        )
        if not device:
            raise DeviceError(f"No {NOUNS[self._kind]} {self._address} is in range.", OUT_OF_REACH)
        return device


class Gatt:
    """One connection. Every call raises `DeviceError`, and none waits for ever."""

    def __init__(
        self, client: BleakClient, device: BLEDevice, bluez: Bluez, dropped: asyncio.Event
    ) -> None:
        self.name = device.name or ""
        self._client = client
        self._path = device.details["path"]
        self._bluez = bluez
        self._dropped = dropped
        self._characteristics = {
            each.uuid: each for each in client.services.characteristics.values()
        }

    def has(self, uuid: str) -> bool:
        return uuid in self._characteristics

    def room(self, uuid: str) -> int:
        """The most bytes that one write or notification carries."""
        return self._characteristics[uuid].max_write_without_response_size

    async def read(self, uuid: str) -> bytes:
        async with _answered():
            return bytes(await self._client.read_gatt_char(uuid))

    async def write(self, uuid: str, data: bytes, *, response: bool = True) -> None:
        async with _answered():
            await self._client.write_gatt_char(uuid, data, response)

    async def subscribe(self, uuid: str, take: Callable[[bytes], None]) -> None:
        async with _answered():
            await self._client.start_notify(uuid, lambda _, data: take(bytes(data)))

    async def unsubscribe(self, uuid: str) -> None:
        async with _answered():
            await self._client.stop_notify(uuid)

    async def hold(self, *works: Work | None) -> None:
        """Run the driver's works until one fails, or the link is lost."""

        async def follow() -> None:  # bleak does not notice when BlueZ itself dies
            async for _ in self._bluez.follow(self._path):
                pass

        async def dropped() -> None:
            await self._dropped.wait()
            raise disconnected()

        await together(dropped, follow, *works)


def too_narrow(room: int) -> DeviceError:
    return DeviceError(
        f"The Bluetooth link carries only {room} bytes at a time, which is too few.",
        "Use BlueZ 5.62 or later, with ExchangeMTU left at its default in main.conf.",
    )


@asynccontextmanager
async def _answered() -> AsyncIterator[None]:
    with _faults():
        async with asyncio.timeout(ANSWER_S):
            yield


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise DeviceError("The glasses do not answer.", OUT_OF_REACH) from None
    except (BleakError, OSError, EOFError) as error:
        words = [word for word in error.args if word and isinstance(word, str)]
        raise DeviceError(
            f"The Bluetooth link failed ({': '.join(words).rstrip('.') or 'it was closed'}).",
            f"{OUT_OF_REACH} If they were reset, run: earsight pair --again",
        ) from error

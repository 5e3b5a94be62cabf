"""Our program on the glasses: started from memory, given commands, and ended."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from earsight_drivers.bluetooth.brilliant import protocol
from earsight_drivers.bluetooth.link import Gatt, too_narrow
from earsight_drivers.types import DeviceError

SETTLE_S = 0.2
REPLY_S = 2
TRIES = 3
HAND_BACK_S = 1.5
KEEP_ALIVE_S = 10
"""The program ends after 30 s without a command."""

RESTART_THEM = "Restart the glasses, and update their firmware."


class Lua:
    def __init__(self, gatt: Gatt, note_battery: Callable[[int], None]) -> None:
        self.room = gatt.room(protocol.WRITE)
        self.listeners: dict[bytes, Callable[[bytes], None]] = {b"a": self._acknowledged}
        """For each message of the program, by its first byte."""
        self._gatt = gatt
        self._note_battery = note_battery
        self._printed: asyncio.Queue[str] = asyncio.Queue(16)
        self._number = 0
        self._done = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()  # a second command can overwrite an unread first

    @asynccontextmanager
    async def running(self, source: bytes, launch: bytes) -> AsyncIterator[None]:
        if self.room < protocol.LEAST_ROOM:
            raise too_narrow(self.room)
        await self._gatt.subscribe(protocol.NOTIFY, self._take)
        try:
            await self._take_over()
            for line, reply in (*protocol.upload(source, self.room), (launch, "serving")):
                await self._run(line, reply)
            yield
        finally:
            with suppress(DeviceError, TimeoutError):
                async with asyncio.timeout(HAND_BACK_S):
                    await self._hand_back()

    async def command(self, command: bytes) -> None:
        async with self._one_at_a_time:
            self._number = (self._number + 1) % 256
            self._done.clear()
            for _ in range(TRIES):  # on Halo, a tap at the same instant can make it miss one
                await self._write(protocol.DATA + bytes([self._number]) + command)
                with suppress(TimeoutError):
                    async with asyncio.timeout(REPLY_S):
                        await self._done.wait()
                    return
        raise DeviceError("The program on the glasses does not answer.", RESTART_THEM)

    async def keep_alive(self) -> None:
        while True:
            await self.command(b"b")
            await asyncio.sleep(KEEP_ALIVE_S)

    async def watch(self) -> None:
        """The program prints only as it ends."""
        why = (await self._printed.get()).rstrip(".")
        raise DeviceError(f"The program on the glasses has stopped ({why}).", RESTART_THEM)

    async def _take_over(self) -> None:
        """Stop the owner's app, and restart Lua to be rid of whatever that left behind."""
        for signal in protocol.INTERRUPT, protocol.RESTART:
            await self._write(signal)
            await asyncio.sleep(SETTLE_S)
        for _ in range(TRIES - 1):  # the restart runs it again, and it may take a while to load
            with suppress(DeviceError):
                await self._interrupt()
                return
        await self._interrupt()

    async def _interrupt(self) -> None:
        await self._write(protocol.INTERRUPT)
        await asyncio.sleep(SETTLE_S)
        await self._run(protocol.HELLO, "hello")

    async def _hand_back(self) -> None:
        await self._write(protocol.DATA + bytes([(self._number + 1) % 256]) + b"q")
        await asyncio.sleep(SETTLE_S)
        await self._write(protocol.RESTART)

    async def _run(self, line: bytes, reply: str) -> None:
        await self._write(line)
        printed = "no reply"
        with suppress(TimeoutError):
            async with asyncio.timeout(REPLY_S):
                while (printed := await self._printed.get()) != reply:
                    pass
                return
        raise DeviceError(f"The glasses would not start our program ({printed}).", RESTART_THEM)

    async def _write(self, data: bytes) -> None:
        await self._gatt.write(protocol.WRITE, data)

    def _take(self, packet: bytes) -> None:
        if packet.startswith(protocol.DATA):
            if listener := self.listeners.get(packet[1:2]):
                listener(packet[2:])
        elif text := packet.decode(errors="replace").strip():
            if self._printed.full():
                self._printed.get_nowait()
            self._printed.put_nowait(text)

    def _acknowledged(self, message: bytes) -> None:
        if len(message) == 2 and message[0] == self._number:
            self._done.set()
            self._note_battery(message[1])

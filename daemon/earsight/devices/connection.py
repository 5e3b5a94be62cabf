"""One device's connection: opens it, serves its parts, and reconnects when it fails."""

import asyncio
from collections.abc import Collection, Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, Protocol

from earsight.clock import now
from earsight.devices.health import NOUNS, BatteryMonitor, DeviceHealth, Reconnect, as_fault
from earsight.devices.speaker import SpeakerProxy
from earsight.i18n import msg
from earsight.waits import backoff_s, raise_if_cancelled
from earsight_drivers.types import Device, DeviceError, Parts

CONNECT_S = 30
LONGEST_WAIT_S = 5
STABLE_S = 20
"""A connection that lasted this long was a good one, so the next try comes at once."""

ESSENTIALS = ("mic", "speaker", "camera")
"""A lost link is reported for these. The other parts would only say the same again."""

CAPTURING = {"mic", "camera"}

LACKS = {
    "speaker": "They have no speaker, so answers are only shown. Choose one with --speaker.",
    "camera": "They have no camera, so nothing is seen. Choose one with --camera.",
    "buttons": "They have no button, so use the wake word, and `earsight approve` for actions.",
}
SPEAKER_ELSEWHERE = "They have no speaker, so answers play on the host's."


class PartProxy(Protocol):
    """The daemon's end of one part, into which a connected device is plugged."""

    async def serve(self, part: Any, /) -> None:
        """Use the part until cancelled. Raising ends the connection."""


class DeviceConnection:
    def __init__(
        self,
        device: Device,
        proxies: Mapping[str, PartProxy],
        health: DeviceHealth,
        battery: BatteryMonitor,
        defaulted: Collection[str],
    ) -> None:
        """`defaulted` are the parts that the user did not name, and so cannot miss."""
        self._device = device
        self._proxies = proxies
        self._health = health
        self._battery = battery
        self._defaulted = defaulted
        self._connected = False
        self._notes: list[str] = []
        self._private, self._public = asyncio.Event(), asyncio.Event()
        self._public.set()
        self.tried = asyncio.Event()
        self.lacks: set[str] = set()
        """Defaulted parts that this model turned out not to have."""

    def status(self) -> dict[str, Any]:
        about = {"parts": self.parts, "connected": self._connected, "notes": self._notes}
        return about | self._battery.figures()

    @property
    def parts(self) -> list[str]:
        return [name for name in self._proxies if name not in self.lacks]

    def set_private(self, private: bool) -> None:
        (self._private if private else self._public).set()
        (self._public if private else self._private).clear()

    async def run(self) -> None:
        failures = 0
        while True:
            if self._private.is_set() and self._only_captures:
                self.tried.set()
                await self._public.wait()
            began, fault = now(), None
            try:
                async with AsyncExitStack() as connection:
                    async with asyncio.timeout(CONNECT_S):
                        parts = await connection.enter_async_context(self._device.connect())
                    await self._serve(parts)
            except Reconnect:
                failures = 0
            except Exception as error:
                essentials = [name for name in self.parts if name in ESSENTIALS]
                self._health.failed(essentials or self.parts, fault := as_fault(error))
                self.tried.set()
            raise_if_cancelled()
            failures = 1 if now() - began >= STABLE_S else failures + 1
            await _wait_to_retry(fault, backoff_s(failures, longest_s=LONGEST_WAIT_S))

    async def _serve(self, parts: Parts) -> None:
        jobs = [asyncio.ensure_future(parts.watch())] if parts.watch else []
        if parts.vitals:  # it is worn
            jobs.append(asyncio.create_task(self._battery.serve(parts.vitals)))
            self._notes = self._notes_on(parts)
        self.lacks.clear()
        for name, proxy in self._proxies.items():
            if (part := getattr(parts, name)) is not None:
                work = self._capture(name, parts) if name in CAPTURING else proxy.serve(part)
                jobs.append(asyncio.create_task(work))
            elif self._may_lack(name):
                self.lacks.add(name)
                if isinstance(proxy, SpeakerProxy):
                    proxy.do_without()
            else:
                message = msg("The chosen device has no {name}.", name=NOUNS.get(name, name))
                self._health.failed([name], DeviceError(message, f"Choose one with --{name}."))
            if name in self.lacks or name not in ESSENTIALS:
                self._health.works(name)
        self._connected = True
        asyncio.get_running_loop().call_soon(self.tried.set)  # after each job's first step
        try:
            await asyncio.gather(*jobs)
            await asyncio.Future()
        finally:
            self._connected = False
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

    @property
    def _only_captures(self) -> bool:
        return self._proxies.keys() <= CAPTURING

    async def _capture(self, name: str, parts: Parts) -> None:
        """Serve the part, except while the wearer wants privacy."""
        while True:
            if not self._private.is_set():
                await _until(self._private, self._proxies[name].serve(getattr(parts, name)))
            if self._only_captures:
                raise Reconnect  # so that it stays closed altogether until privacy ends
            if name == "mic" and parts.rest_mic:
                parts.rest_mic()
            await self._public.wait()

    def _may_lack(self, name: str) -> bool:
        return name in self._defaulted or name not in ESSENTIALS

    def _notes_on(self, parts: Parts) -> list[str]:
        if "buttons" not in self._proxies:  # it serves one part, and is not the glasses
            return []
        lacks = LACKS if "speaker" in self._proxies else LACKS | {"speaker": SPEAKER_ELSEWHERE}
        return [
            note
            for name, note in lacks.items()
            if getattr(parts, name) is None and self._may_lack(name)
        ]


async def _wait_to_retry(fault: DeviceError | None, longest_s: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(longest_s):
            with suppress(DeviceError):  # the next try reports it
                if fault and fault.until_worth_retrying:
                    await fault.until_worth_retrying()
                    return
            await asyncio.Future()


async def _until(event: asyncio.Event, work: Coroutine[Any, Any, None]) -> None:
    """The work runs in this very task, so that its first step is not put off."""

    async def stop() -> None:
        await event.wait()
        limit.reschedule(0)

    stopping = asyncio.create_task(stop())
    try:
        async with asyncio.timeout(None) as limit:
            await work
    except TimeoutError:
        if not limit.expired():
            raise
    finally:
        stopping.cancel()

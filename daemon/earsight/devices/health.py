"""Tells the status and the wearer of outages, a low battery and a stuck driver."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterable
from typing import Any

from earsight.clock import now
from earsight.events import Earcon
from earsight.i18n import listed, msg, plural, sentences
from earsight.problems import Problems
from earsight.types import Announcement
from earsight_drivers.types import DeviceError, Vitals

log = logging.getLogger(__name__)

STEADY_S = 60
"""A part that fails again sooner than this is flapping, and still in the same outage."""

NOUNS = {
    "mic": msg("microphone"),
    "speaker": msg("speaker"),
    "camera": msg("camera"),
    "buttons": msg("button"),
    "display": msg("display"),
    "haptics": msg("vibration"),
}

WARN_AT = (20, 10)
CHARGED_AT = 30
"""Well above the warning, since a battery's reading wanders with its load."""

STUCK_S = 30
STUCK_PART = "driver"
"""Its name among the problems of the status."""
_STUCK = msg("A device's driver is stuck, and may be draining the battery.")
_RESTARTING = msg("earsight is about to restart by itself.")


class Reconnect(Exception):
    """Ends a connection that has no known fault, so nothing is reported."""


class DeviceHealth:
    """Announces each outage once. `post` queues an announcement."""

    def __init__(self, problems: Problems, post: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._post = post
        self._down: set[str] = set()
        self._have_worked: set[str] = set()
        self._back_at: dict[str, float] = {}

    def failed(self, parts: Iterable[str], fault: DeviceError) -> None:
        newly_failed = []
        for part in parts:
            self._problems.report(part, fault.message, fault.fix)
            if part not in self._down and now() - self._back_at.get(part, -math.inf) >= STEADY_S:
                newly_failed.append(part)
            self._down.add(part)
        # Glasses that are put on after the start have not stopped working.
        if newly_failed and ("speaker" not in newly_failed or "speaker" in self._have_worked):
            self._post(Announcement(_in_words(newly_failed), Earcon.ERROR))

    def fault(self, part: str) -> DeviceError | None:
        faults = (DeviceError(p.message, p.fix) for p in self._problems.current if p.part == part)
        return next(faults, None)

    def works(self, part: str) -> None:
        self._have_worked.add(part)
        if part in self._down:
            self._down.remove(part)
            self._back_at[part] = now()
            self._problems.clear(part)


def as_fault(error: BaseException) -> DeviceError:
    """Whatever a driver raised, as a fault of its device: a bug there must not end the daemon."""
    if isinstance(error, BaseExceptionGroup):
        return as_fault(error.exceptions[0])
    if isinstance(error, DeviceError):
        return error
    if isinstance(error, TimeoutError):
        return DeviceError(
            msg("The device did not answer in time."), "Check that it is on and near."
        )
    log.debug("A driver failed", exc_info=error)
    return DeviceError(
        msg("The device's driver failed with {error}.", error=type(error).__name__),
        "Run with log_level = debug to see where.",
    )


class BatteryMonitor:
    """It outlives each connection, so that coming back into range repeats no warning."""

    def __init__(self, problems: Problems, post: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._post = post
        self._vitals: Vitals | None = None
        self._warnings = 0

    def figures(self) -> dict[str, float | None]:
        battery, loss = (self._vitals.battery, self._vitals.loss) if self._vitals else (None, None)
        return {"battery_percent": battery, "loss_percent": loss and round(100 * loss, 1)}

    async def serve(self, vitals: Vitals) -> None:
        self._vitals = vitals
        try:
            while True:
                if vitals.battery is not None:
                    self._judge(vitals.battery)
                await vitals.battery_changed()
        finally:
            self._vitals = None

    def _judge(self, percent: int) -> None:
        due = sum(percent <= level for level in WARN_AT)
        if due > self._warnings:
            self._warnings = due
            self._problems.report("battery", msg("The glasses' battery is low."), "Charge them.")
            self._post(
                Announcement(msg("The glasses' battery is at {percent} percent.", percent=percent))
            )
        elif self._warnings and percent >= CHARGED_AT:
            self._warnings = 0
            self._problems.clear("battery")


class StuckThreads:
    """Driver threads that did not end when told to.

    One may spin on a core, or hold a lock without which no sound device opens again.
    """

    def __init__(self, problems: Problems, post: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._post = post
        self._stuck: set[asyncio.Future[Any]] = set()

    @property
    def found(self) -> bool:
        return bool(self._stuck)

    def expect(self, ended: asyncio.Future[Any]) -> None:
        """A thread has been told to stop."""
        overdue = ended.get_loop().call_later(STUCK_S, self._report, ended)
        ended.add_done_callback(lambda _: overdue.cancel())

    def _report(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.add(ended)
        ended.add_done_callback(self._clear)
        if self._problems.report(STUCK_PART, _STUCK, _RESTARTING):
            self._post(Announcement(sentences(_STUCK, _RESTARTING), Earcon.ERROR))

    def _clear(self, ended: asyncio.Future[Any]) -> None:
        self._stuck.remove(ended)
        if not self._stuck:
            self._problems.clear(STUCK_PART)


def _in_words(parts: list[str]) -> str:
    nouns = listed(NOUNS.get(part, part) for part in parts)
    if "speaker" in parts:  # this can only be heard once it is over
        return msg("The {parts} stopped working for a while.", parts=nouns)
    return plural(
        "The {parts} is not working.", "The {parts} are not working.", len(parts), parts=nouns
    )

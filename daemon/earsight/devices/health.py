"""Tells the status about every fault, and the wearer about each outage once."""

import logging
import math
from collections.abc import Callable, Iterable

from earsight.clock import now
from earsight.events import Earcon
from earsight.ports import Announcement
from earsight.problems import Problems
from earsight_drivers.types import DeviceError

log = logging.getLogger(__name__)

STEADY_S = 60
"""A part that fails again sooner than this is flapping, and still in the same outage."""

NOUNS = {"mic": "microphone", "buttons": "button", "haptics": "vibration"}


class Reconnect(Exception):
    """Ends a connection that has no known fault, so nothing is reported."""


class Health:
    def __init__(self, problems: Problems, announcer: Callable[[Announcement], None]) -> None:
        self._problems = problems
        self._announcer = announcer
        self._down: set[str] = set()
        self._have_worked: set[str] = set()
        self._back_at: dict[str, float] = {}

    def failed(self, parts: Iterable[str], fault: DeviceError) -> None:
        news = []
        for part in parts:
            self._problems.report(part, fault.message, fault.fix)
            if part not in self._down and now() - self._back_at.get(part, -math.inf) >= STEADY_S:
                news.append(part)
            self._down.add(part)
        # Glasses that are put on after the start have not stopped working.
        if news and ("speaker" not in news or "speaker" in self._have_worked):
            self._announcer(Announcement(_in_words(news), Earcon.ERROR))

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
        return DeviceError("The device did not answer in time.", "Check that it is on and near.")
    log.debug("A driver failed", exc_info=error)
    return DeviceError(
        f"The device's driver failed with {type(error).__name__}.",
        "Run with log_level = debug to see where.",
    )


def _in_words(parts: list[str]) -> str:
    *others, last = (NOUNS.get(part, part) for part in parts)
    subject = f"The {', '.join(others)} and {last}" if others else f"The {last}"
    if "speaker" in parts:  # this can only be heard once it is over
        return f"{subject} stopped working for a while."
    return f"{subject} {'are' if others else 'is'} not working."

"""What is wrong right now, at most one thing for each part."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from earsight.events import Bus, Problem, ProblemCleared
from earsight.text import well_formed

log = logging.getLogger(__name__)


class StartupError(Exception):
    """Something that the user gave is wrong. The message is one line, and names the cause."""


def log_without_message(to: logging.Logger, doing: str, error: BaseException) -> None:
    """Log a bug's type and traceback, where its message may quote a key or a handle."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    to.error("%s failed with %s:\n%s", doing, type(error).__name__, frames)


@dataclass(frozen=True)
class Finding:
    """What came of trying one part."""

    id: str
    ok: bool | None
    """None if it is not in use."""
    message: str
    fix: str = ""


class Problems:
    """The `problems` of the status. An outage is logged once, however often it is reported."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._open: dict[str, Problem] = {}

    @property
    def current(self) -> list[Problem]:
        return list(self._open.values())

    def report(self, part: str, message: str, fix: str) -> bool:
        """Record a problem, and return whether it is new. Both texts are whole sentences."""
        problem = Problem(*well_formed([part, message, fix]))
        if self._open.get(part) == problem:
            return False
        self._open[part] = problem
        log.warning("%s: %s %s", part, message, fix)
        self._bus.publish(problem)
        return True

    def clear(self, part: str) -> None:
        if self._open.pop(part, None):
            log.info("%s: working again", part)
            self._bus.publish(ProblemCleared(part))

    def clear_where(self, is_over: Callable[[Problem], bool]) -> None:
        """For a cause that has ended, whichever parts it had stopped."""
        for problem in filter(is_over, self.current):
            self.clear(problem.part)

"""What to do after a question has failed on one connection; no I/O."""

from collections import Counter
from enum import Enum, auto

from earsight.backoff import backoff_s
from earsight.live import Cause

_PATIENCE_S = 0.5  # how long after its end a question goes on dialling

_TRIES = {Cause.DROPPED: 4, Cause.STALLED: 2, Cause.EMPTY: 2, Cause.REJECTED: 2}


class Remedy(Enum):
    ASK_AGAIN = auto()
    ASK_WITH_SERVER_TURNS = auto()
    GIVE_UP = auto()


class Recovery:
    def __init__(self) -> None:
        self._failures = Counter[Cause]()

    @property
    def wait_s(self) -> float:
        """The first try again is at once: most faults are one bad connection."""
        repeats = self._failures.total() - 1
        return backoff_s(repeats, longest_s=0.5) if repeats else 0

    def after(self, cause: Cause, *, waited_s: float, manual_turns: bool) -> Remedy:
        self._failures[cause] += 1
        if cause is Cause.OFFLINE:
            return Remedy.ASK_AGAIN if waited_s < _PATIENCE_S else Remedy.GIVE_UP
        if self._failures[cause] < _TRIES.get(cause, 1):
            return Remedy.ASK_AGAIN
        if cause is Cause.REJECTED and manual_turns:
            return Remedy.ASK_WITH_SERVER_TURNS
        return Remedy.GIVE_UP

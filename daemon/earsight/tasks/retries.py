"""How long to wait after each kind of failure, and when to stop trying."""

from dataclasses import dataclass

from earsight.backoff import backoff_s
from earsight.interactions import Failure, Reason

OUTAGE_S = 7 * 86_400
LONGEST_WAIT_S = 60
MOST_MISSES = 8
"""A new id can be unknown to Google for a while, and has been known to stay so."""

_TURNED_AWAY = (Reason.OFFLINE, Reason.BUSY, Reason.QUOTA)


@dataclass
class Retries:
    """For one run of failures. Each method gives the wait before another try, or None."""

    failures: int = 0
    misses: int = 0
    waited_s: float = 0

    def after_create(self, failure: Failure) -> float | None:
        """Only what Google has surely not taken is sent again."""
        return self._wait(failure) if failure.reason in _TURNED_AWAY else None

    def after_poll(self, failure: Failure) -> float | None:
        """The work is paid for, so it is not given up over a key that can be put right."""
        self.misses += failure.reason in (Reason.GONE, Reason.REFUSED)
        return self._wait(failure) if self.misses < MOST_MISSES else None

    def _wait(self, failure: Failure) -> float | None:
        if self.waited_s >= OUTAGE_S:
            return None
        self.failures += 1
        wait_s = max(failure.wait_s, backoff_s(self.failures + 2, longest_s=LONGEST_WAIT_S))
        self.waited_s += wait_s
        return wait_s

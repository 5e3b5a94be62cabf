"""The port to the daily budget, which is asked before anything is sent to Google."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from earsight.config.tasks import Kind
from earsight.events import Usage
from earsight.interactions import Failure, Purpose, Reason

USUAL_USD: Mapping[Purpose, float] = {
    "think": 0.10,
    "research": 1.50,
    "agent": 1.00,
    "image": 0.04,
    "music": 0.08,
}
"""What is set aside for a task while it runs, and charged for one that reports no usage."""

SEARCH_USD = 0.014
"""For each query to Google Search, on top of the tokens."""

_ONE_REQUEST_USD = 0.005


def unreported(purpose: Purpose) -> Usage:
    """The charge for a request that Google may have worked on, and gave no usage for."""
    return Usage(0, 0, USUAL_USD.get(purpose, _ONE_REQUEST_USD), purpose, reported=False)


class OverBudget(Exception):
    fix = "Wait until midnight, or raise the setting budget.daily_usd."

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        """Fit to be spoken."""

    def as_failure(self) -> Failure:
        return Failure(Reason.QUOTA, self.message, self.fix)


class Budget(Protocol):
    def admit(self, *, reserved: bool = False) -> None:
        """Raise `OverBudget` at the cap. Only `reserved` work may use what has been set aside."""

    def afford(self, kind: Kind) -> None:
        """Raise `OverBudget` unless there is room for one more such task."""

    def reserved(self, kind: Kind) -> AbstractContextManager[None]:
        """Set a task's usual cost aside, whether or not there is room."""

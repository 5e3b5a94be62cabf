"""What the tools, and whoever approves them, have to agree on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


class ToolError(Exception):
    """A call failed. The message is a whole sentence, for the model and the wearer.

    `retry` promises that nothing was changed, and that a corrected or later call may work.
    """

    def __init__(self, message: str, *, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry


@dataclass(frozen=True)
class Action:
    """What a call would do, as the wearer is asked about it."""

    verb: str
    """The daemon's own words, never the model's. They follow "May I", as in "run a command"."""
    subject: str = ""
    """What the model chose, exactly."""
    prose: bool = False
    """The subject is sentences, whose spaces and capitals need not be read out."""
    must_ask: bool = False
    """Preparing the call showed that it needs approval, whatever its policy."""


@dataclass(frozen=True)
class Verdict:
    approved: bool
    by: str
    """Who decided. Empty if nobody did, which refuses."""
    reason: str = ""
    """Why nobody decided, as a whole sentence."""


class Approver(Protocol):
    async def ask(self, tool: str, arguments: Mapping[str, Any], action: Action) -> Verdict:
        """Wait for a decision on this one call. Cancel the wait to withdraw the request."""

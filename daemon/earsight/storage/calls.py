"""A call as the journal has it, which the tools write and the history and the endpoint show."""

import json
import sqlite3
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from earsight.clock import timestamp
from earsight.text import well_formed

dictated: ContextVar[bool] = ContextVar("dictated", default=False)
"""True within a call by an on-device command: no model chose its words, or retells its result."""


class Outcome(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    REFUSED = "refused"
    CANCELLED = "cancelled"
    """Stopped before it began."""
    UNKNOWN = "unknown"
    """Stopped after it began."""
    REPEAT = "repeat"
    """Answered from an earlier call."""


@dataclass(frozen=True)
class ToolCall:
    id: int
    at: str
    question: str
    tool: str
    arguments: dict[str, Any]
    approved_by: str
    outcome: Outcome
    response: dict[str, Any] | None

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        return cls(
            row["id"],
            timestamp(row["at"]),
            row["question"],
            row["tool"],
            well_formed(json.loads(row["arguments"])),
            row["approved_by"],
            Outcome(row["outcome"]),
            well_formed(json.loads(row["response"] or "null")),
        )

"""Settings for what is kept, for when nothing is captured, and for what may be spent."""

from datetime import datetime, time
from typing import Annotated

from pydantic import AfterValidator, Field

from earsight.config.section import Section

LONGEST_MEMORY = 2000
"""Characters. The device reads each memory aloud."""
LONGEST_PRIVACY_MINUTES = 365 * 1440
LONGEST_FORGET_MINUTES = 36_500 * 1440


def span_of(hours: str) -> tuple[time, time]:
    """The two ends of `22:00-07:00`, or `ValueError`."""
    try:
        start, end = (datetime.strptime(t.strip(), "%H:%M").time() for t in hours.split("-"))
    except ValueError:
        raise ValueError("should be like 22:00-07:00") from None
    if start == end:
        raise ValueError("should not end when it starts")
    return start, end


def _hours(hours: str) -> str:
    span_of(hours)
    return hours


class HistorySettings(Section):
    enabled: bool = True
    """Turns are stored."""
    keep_days: float = Field(default=30, gt=0, le=36_500)
    """How long a turn is kept."""
    max_mb: float = Field(default=500, ge=1, le=100_000)
    """Beyond it the oldest sound and pictures go, and then the oldest turns."""
    sound: bool = False
    """The sound of questions and replies is kept too."""
    pictures: bool = False
    """The picture of each question is kept too."""


class MemorySettings(Section):
    by_meaning: bool = True
    """Recall finds reworded questions, with a model on the device."""


class PrivacySettings(Section):
    quiet_hours: tuple[Annotated[str, AfterValidator(_hours)], ...] = Field(
        default=(), max_length=24
    )
    """It is private every day between these local times, as in `["22:00-07:00"]`."""


class BudgetSettings(Section):
    daily_usd: float = Field(default=2, ge=0, le=100_000)
    """At this estimated cost, nothing more goes to Google until midnight."""

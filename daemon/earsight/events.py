"""What the daemon tells the world, and the bus that carries it to the terminal and the API."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Literal

from earsight_drivers.types import Gesture


class State(StrEnum):
    ASLEEP = "asleep"
    LISTENING = "listening"
    THINKING = "thinking"
    SPEAKING = "speaking"
    CONFIRMING = "confirming"
    PRIVATE = "private"


class Earcon(StrEnum):
    LISTENING = "listening"
    WAITING = "waiting"
    SLEEPING = "sleeping"
    IGNORED = "ignored"
    ERROR = "error"
    ALARM = "alarm"
    SHUTTER = "shutter"
    CAPTURING = "capturing"
    MESSAGE = "message"


@dataclass(frozen=True)
class Event:
    type: ClassVar[str]
    """Its name among the server-sent events."""


@dataclass(frozen=True)
class StateChanged(Event):
    type = "state"
    state: State


@dataclass(frozen=True)
class Pressed(Event):
    """A gesture on a device's button or touchpad."""

    type = "gesture"
    gesture: Gesture


@dataclass(frozen=True)
class Transcript(Event):
    """The next piece of what somebody says. `device` is the daemon's own voice."""

    type = "transcript"
    speaker: Literal["wearer", "model", "device"]
    text: str


@dataclass(frozen=True)
class EarconPlayed(Event):
    type = "earcon"
    earcon: Earcon


@dataclass(frozen=True)
class ToolCalled(Event):
    type = "tool"
    name: str
    arguments: dict[str, Any]
    outcome: str


@dataclass(frozen=True)
class TextShown(Event):
    type = "text"
    text: str


@dataclass(frozen=True)
class Source(Event):
    """A page that an answer was grounded on."""

    type = "source"
    title: str
    url: str


@dataclass(frozen=True)
class Usage(Event):
    """The tokens that Gemini reported for one turn, and their estimated price."""

    type = "usage"
    input_tokens: int
    output_tokens: int
    usd: float
    kind: str = "live"
    """Or `search` within Live, a task's kind, `answer` (the fallback) or `read`."""
    reported: bool = True
    """If not, Gemini gave no usage, and this is worked out from what was sent and heard."""


@dataclass(frozen=True)
class Sent(Event):
    """Something has left the device."""

    type = "sent"
    to: str
    why: str
    bytes: int
    sound_s: float = 0
    frames: int = 0


@dataclass(frozen=True)
class Problem(Event):
    type = "problem"
    part: str
    message: str
    fix: str


@dataclass(frozen=True)
class ProblemCleared(Event):
    type = "problem_cleared"
    part: str


@dataclass(frozen=True)
class SettingsChanged(Event):
    """The one `Settings` object has been changed in place."""

    type = "settings"


@dataclass(frozen=True)
class TimersChanged(Event):
    type = "timers"


@dataclass(frozen=True)
class Ringing(Event):
    """The timers that have sounded and are not yet acknowledged. With none, the ringing is over."""

    type = "ringing"
    ids: tuple[int, ...]


@dataclass(frozen=True)
class ListsChanged(Event):
    type = "lists"


@dataclass(frozen=True)
class PictureSent(Event):
    type = "picture"
    jpeg: bytes = field(repr=False)


@dataclass(frozen=True)
class Forgotten(Event):
    """The wearer has had something erased, so whoever holds recent words or pictures drops them."""

    type = "forgotten"


@dataclass(frozen=True)
class Changed(Event):
    """What `/v1/{what}` gives has been changed over HTTP, or by an erasure that is now complete."""

    type = "changed"
    what: str


@dataclass(frozen=True)
class ModeChanged(Event):
    type = "mode"
    id: int
    mode: str
    on: bool


@dataclass(frozen=True)
class Signal(Event):
    """It passes between the parts, and is not among the server-sent events."""


@dataclass(frozen=True)
class PrivacyEndRequested(Signal):
    """The wearer has made the gesture that ends privacy."""


@dataclass(frozen=True)
class BriefingChanged(Signal):
    """What an open connection's instruction says of the modes no longer holds."""


class Bus:
    """Hands each event to every subscriber at once, so a subscriber must not block."""

    def __init__(self) -> None:
        self._subscribers: list[Callable[[Event], None]] = []

    def publish(self, event: Event) -> None:
        for subscriber in tuple(self._subscribers):
            subscriber(event)

    @contextmanager
    def subscribed(self, subscriber: Callable[[Event], None]) -> Iterator[None]:
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

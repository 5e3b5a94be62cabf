"""The values that the parts pass to one another, and the two seams that face the wearer.

Every time is on the event loop's clock, and all audio is s16le mono.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from earsight.events import Earcon


class ToolError(Exception):
    """A call failed. The message is a whole sentence, for the model and the wearer.

    `retry` promises that nothing was changed, and that a corrected or later call may work.
    """

    def __init__(self, message: str, *, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry


class NotFound(ToolError):
    """What was asked for by its id or name does not exist."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retry=True)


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
    natural: bool = False
    """The subject is for a person to read, so it is said as a person would, punctuation and all."""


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


# Pictures


class NoPicture(Exception):
    """There is no current picture. The message says why, in words fit for the model."""


@dataclass(frozen=True)
class View:
    """A frame that is ready to send."""

    jpeg: bytes = field(repr=False)
    blurred: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class QuestionFrame:
    """The picture that belongs to a question, and so to the calls that it leads to."""

    view: View | None = None
    fixed: bool = False
    """It was posted, or is from earlier, so the camera's present view cannot stand in for it."""


# Tools


@dataclass(frozen=True)
class Declaration:
    name: str
    description: str
    parameters: Mapping[str, Any] | None
    """In the subset of OpenAPI that Live accepts. None if the tool takes no arguments."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)
    mime_type: str = "image/jpeg"


@dataclass(frozen=True)
class Result:
    response: Mapping[str, Any]
    """JSON, with the key `output` or `error`."""
    images: Sequence[Image] = ()
    pending: bool = False
    """The work goes on, or waits for approval, and its outcome will be announced."""
    ends_conversation: bool = False
    announcement: str = ""
    """What the device says of it in its own voice, since the model may misreport it."""
    announces_itself: bool = False
    """The work that it began tells the wearer, so even a late result needs no telling."""


# Announcements


@dataclass(frozen=True)
class Announcement:
    text: str
    """Short, since the device's own voice says it. The model is told with the next turn."""
    earcon: Earcon | None = None
    detail: str = ""
    """Data too long to read out. The model tells it briefly; if it cannot, `text` is said."""
    question: str = ""
    """The question that led to this, so that telling it repeats none of that one's effects."""
    outlives_erasure: bool = False
    """It has a `question`, but its sender knows whether it was erased, and withdraws it."""
    sender: str = ""
    """Another program wrote its text, so it is never said without this name."""


@dataclass(frozen=True)
class Phrase:
    text: str
    language: str | None = None
    """An ISO 639-1 code. None is English, unless the text is a `msg`, which is translated."""


Piece = Sequence[Phrase] | bytes
"""Part of a recital, such as a letter read aloud: words, or 24 kHz audio.

One that is cut off counts as not played.
"""


class Announcer(Protocol):
    """Each waits for a quiet moment. Cancel the wait to withdraw what it would say."""

    async def announce(self, announcement: Announcement) -> bool:
        """Return once it is delivered or dismissed: True if its text reached the wearer whole."""

    async def recite(self, pieces: Sequence[Piece]) -> int:
        """Play the pieces until the wearer cuts in. Return how many were played."""

    async def confirm(self, read_back: str) -> Verdict | None:
        """Read an action back, and give the wearer's answer, if they gave one."""


# Answers


@dataclass(frozen=True)
class Answer:
    text: str
    audio: bytes = field(default=b"", repr=False)
    """Already played, or queued to be. If it is empty, the text has yet to be spoken."""
    goodbye: bool = False
    """The conversation is over: the model said so, or found that nobody was talking to it."""
    by: Literal["live", "interactions", "device"] = "live"


@dataclass(frozen=True)
class Turn:
    """A question and what came of it."""

    question: str
    """Its id, as in the journal of calls."""
    conversation: str
    asked_at: float
    """A stamp: see `clock`."""
    heard: str
    """Empty if the daemon itself had the model tell a result."""
    said: str
    """Of an interrupted reply, what was played. Of a failed question, the reason."""
    outcome: Literal["answered", "interrupted", "failed"]
    by: Literal["live", "interactions", "device"]
    question_audio: bytes = field(default=b"", repr=False)
    reply_audio: bytes = field(default=b"", repr=False)
    jpeg: bytes | None = field(default=None, repr=False)

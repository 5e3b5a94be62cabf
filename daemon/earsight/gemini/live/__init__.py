"""The port to Gemini Live: what can be sent, what comes back, and how it fails."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from earsight.events import Source, Usage
from earsight.i18n import msg
from earsight.types import Call, Declaration, Result

NETWORK_FIX = "Check the network connection."


class Cause(Enum):
    """Why a question went unanswered on one connection. Each calls for its own remedy."""

    OFFLINE = auto()  # no connection could be made
    DROPPED = auto()  # the connection ended, and a new one should work
    STALLED = auto()  # nothing came for too long
    EMPTY = auto()  # the turn ended with nothing said
    REJECTED = auto()  # the service disliked something that was sent, and did not say what
    DECLINED = auto()  # this question will not be answered, though others will
    SPENT = auto()  # the quota is used up
    FATAL = auto()  # nothing will be answered until the user acts

    @property
    def lasting(self) -> bool:
        return self in (Cause.SPENT, Cause.FATAL)


class LiveError(Exception):
    """`message` is fit to be spoken, and `fix` to be shown in the status."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        fix: str = "Ask again in a moment.",
        advice: str = "",
        *,
        said: str = "",
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.message = message
        self.fix = fix
        self.advice = advice
        """The fix in words that can be spoken, for the first time that the fault is told."""
        self.said = said
        """Google's own words, if it gave any."""

    @classmethod
    def unreachable(cls, fix: str = NETWORK_FIX) -> "LiveError":
        return cls(Cause.OFFLINE, msg("I can't reach Gemini."), fix)

    @classmethod
    def internal(cls, cause: Cause = Cause.DECLINED) -> "LiveError":
        """A bug of ours, which must not be a silence for the wearer. The caller logs it."""
        return cls(cause, msg("I hit an internal error."), "See the log.")


@dataclass(frozen=True)
class Heard:
    """A piece of the transcript of the question."""

    text: str


@dataclass(frozen=True)
class Said:
    """A piece of the transcript of the reply."""

    text: str


@dataclass(frozen=True)
class Audio:
    pcm: bytes = field(repr=False)


@dataclass(frozen=True)
class Working:
    """A thought or a search: nothing to hear, but a sign of progress."""

    sources: Sequence[Source] = ()


@dataclass(frozen=True)
class Called:
    call: Call
    blocking: bool = True
    """The model waits for the result, and answers in the same turn."""
    silent: bool = False
    """The wearer should hear nothing of the result."""


@dataclass(frozen=True)
class Cancelled:
    call_id: str


@dataclass(frozen=True)
class Interrupted:
    pass


@dataclass(frozen=True)
class Generated:
    """All of the turn's audio has come. Its `TurnComplete` waits until that would have played."""

    maybe_filler: bool = False


class TurnEnding(Enum):
    PLAIN = auto()
    FINAL = auto()  # the model says that nothing follows
    FILLER = auto()  # the model says that it is still at work
    MALFORMED_CALL = auto()
    BLOCKED = auto()


@dataclass(frozen=True)
class TurnComplete:
    ending: TurnEnding = TurnEnding.PLAIN


@dataclass(frozen=True)
class Resumable:
    """The handle that resumes the session from here, or None while nothing can."""

    handle: str | None = field(repr=False)


@dataclass(frozen=True)
class GoAway:
    pass


Output = Said | Audio | Working | Called
ReplyEvent = Heard | Output | Cancelled | Interrupted | Generated | TurnComplete
LiveEvent = ReplyEvent | Resumable | GoAway | Usage


@dataclass(frozen=True)
class Setup:
    instruction: str
    tools: Sequence[Declaration]
    server_turns: bool
    handle: str | None = field(default=None, repr=False)
    interpreting: bool = False
    """It gets no Google Search, and is kept apart in the receipt and the costs."""


class LiveLink(Protocol):
    """One open connection. Sending never fails or waits: a lost link makes `events` raise."""

    @property
    def mid_speech(self) -> bool:
        """`begin_speech` has been sent, and `end_speech` has not."""

    def events(self) -> AsyncIterator[LiveEvent]: ...

    async def begin_speech(self) -> None: ...

    async def send_audio(self, pcm: bytes) -> None: ...

    async def send_frame(self, jpeg: bytes) -> None: ...

    async def end_speech(self) -> None: ...

    async def send_text(self, text: str, jpeg: bytes | None = None) -> None:
        """A whole typed turn."""

    async def send_context(self, text: str) -> None:
        """Text for the model to know, which draws no reply."""

    async def send_result(self, call: Call, result: Result) -> bool:
        """Answer a call, and return whether that took a turn of its own."""


class LiveClient(Protocol):
    async def prepare(self) -> None:
        """Do the slow part of connecting, with no network. A missing key is a `LiveError`."""

    def connect(self, setup: Setup) -> AbstractAsyncContextManager[LiveLink]:
        """Connect, or raise a `LiveError`. The deadline is the caller's."""

"""Where the parts meet. Each knows these protocols, and none knows another part.

Every time is on the event loop's clock, and all sound is s16le mono.
"""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, Protocol

from earsight.actions import Verdict
from earsight.events import Earcon, State
from earsight_drivers.types import Frame, Gesture

# Devices. These outlive the device behind them, which may come and go.


class SoundIn(Protocol):
    async def read(self, seconds: float) -> bytes:
        """About `seconds` of 16 kHz sound that ends now, or more if more has gathered.

        It never fails, and keeps real time: what the microphone leaves out comes as silence.
        """


class SoundOut(Protocol):
    @property
    def worn(self) -> bool: ...

    @property
    def lead_s(self) -> float: ...

    @property
    def present(self) -> bool:
        """There is a speaker, and it is connected."""

    @property
    def away(self) -> bool:
        """A speaker was chosen, but what is written now would not be heard."""

    async def wait_until_back(self) -> None: ...

    def write(self, pcm: bytes) -> None:
        """Queue 24 kHz sound. It never fails and never blocks."""

    def flush(self) -> None: ...


class NoPicture(Exception):
    """There is no current picture. The message says why, in words fit for the model."""


class FrameSource(Protocol):
    @property
    def delay_s(self) -> float: ...

    async def capture(self) -> Frame:
        """Pull one frame, or raise `NoPicture`."""


# Hearing


class Speech(Enum):
    NONE = auto()
    MAYBE = auto()  # too short so far to tell from a cough
    SURE = auto()  # lasts through the pauses of an utterance, until one is long enough to end it


@dataclass(frozen=True, slots=True)
class Sound:
    """A few hundredths of a second from the microphone, and what was made of them."""

    pcm: bytes = field(repr=False)
    at: float
    wake_word: bool = False
    speech: Speech = Speech.NONE
    speech_began_at: float = 0.0
    own_voice: bool = False
    """The daemon's voice, or its echo, may be in it."""


class Hearing(Protocol):
    def attend(self, *, wake_word: bool, speech: bool, expected: bool) -> None:
        """Choose what to listen for, since each costs CPU. Speech is `expected` once addressed."""

    def sounds(self) -> AsyncIterator[Sound]:
        """Never ends and never pauses, so it also serves as a clock."""


class EchoReference(Protocol):
    """Is told what the daemon's voice plays, so that it is not taken for the wearer's."""

    def playing(self, pcm: bytes, at: float) -> None: ...

    def flushed(self, at: float) -> None: ...


# Voice


class Voice(Protocol):
    """One queue of all that the wearer hears."""

    @property
    def speaking(self) -> bool:
        """Words are queued or playing. An earcon does not count."""

    @property
    def worn(self) -> bool: ...

    @property
    def cut_bytes(self) -> int:
        """How much speech the last `stop` threw away."""

    def play(self, pcm: bytes) -> None: ...

    def chime(self, earcon: Earcon) -> None: ...

    async def say(self, text: str, language: str | None = None, *, secret: bool = False) -> None:
        """Queue text in the device's own voice. A `secret` is left out of the transcript."""

    async def read_out(self, text: str) -> bool:
        """Say it and wait. Return whether all of it was played, or else drawn on a display."""

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def stop(self) -> None: ...

    async def played(self) -> bool:
        """Wait until the queue has played out, and return whether all of it could be heard."""

    async def wait_for_speaker(self) -> None: ...


# Sight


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


class Sight(Protocol):
    """Each method that gives a view raises `NoPicture` rather than give an old one."""

    def attend(self, attending: bool) -> None:
        """A conversation began or ended. A camera that rests shoots only during one."""

    async def view_at(self, moment: float, *, since: float = ...) -> View:
        """The sharpest frame from about `moment`; if there is none yet, the next to come.

        If it is blurred, a sharp one of that scene serves, be it later or from as early as `since`.
        """

    async def look(self) -> View:
        """The first frame that is captured from now on."""

    async def look_back(self, seconds: float) -> tuple[View, float]:
        """A frame from about so long ago, and its true age."""

    async def still(self) -> bytes:
        """As `look`, but a JPEG with all the detail that small print needs."""

    async def unchanged(self, first: View, second: View) -> bool:
        """Whether the two show the same. In doubt, they do not."""

    async def fit(self, image: bytes) -> View:
        """Make an image in any common format ready to send, or raise `ValueError`."""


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


class Tools(Protocol):
    """`question` identifies one asking: within it, an effect happens once."""

    def declarations(self) -> Sequence[Declaration]: ...

    def briefing(self) -> str:
        """What the instruction must add about the tools, such as the skills at hand."""

    async def call(
        self,
        call: Call,
        question: str,
        *,
        frame: QuestionFrame | None = None,
        patient: bool = False,
        ask_first: bool = False,
    ) -> Result:
        """Answer a call promptly; it never raises. Cancelling this wait does not stop the work.

        A `patient` caller is never told "pending": it waits for the approval and the outcome.
        With `ask_first`, any effect needs approval, whatever its policy.
        """

    def cancel(self, call: Call, question: str) -> None:
        """Stop the work behind a call, if it is still going."""

    def erase(self, questions: Collection[str]) -> None:
        """Stop the calls of these questions, and keep none of their words."""

    def effects(self, question: str) -> Sequence[str]:
        """A line for each effect that this question has had or begun, for the model to read."""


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


@dataclass(frozen=True)
class Phrase:
    text: str
    language: str | None = None
    """An ISO 639-1 code. The device's own words are English."""


Piece = Sequence[Phrase] | bytes
"""Of a recital: words, or 24 kHz sound. One that is cut off counts as not played."""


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


class Fallback(Protocol):
    """Answers when Live cannot, with no tools."""

    async def answer(
        self, *, text: str | None, audio: bytes, jpeg: bytes | None, instruction: str
    ) -> str:
        """`audio` is the question if `text` is None. Raises `live.Fault`, in bounded time."""


class Commands(Protocol):
    """What the device understands by itself. None of these raises."""

    def warm(self) -> None:
        """Speech is about to need recognising, so load the model now."""

    async def transcribe(self, audio: bytes) -> str:
        """The words in 16 kHz sound. Empty for noise, or if the model is missing."""

    async def obey(
        self, text: str, question: str, *, urgent_only: bool, frame: QuestionFrame
    ) -> Answer | None:
        """Carry out a command, or give None if it is not one. Only stop and private are urgent."""

    async def is_retraction(self, text: str) -> bool:
        """Whether it takes a question back, as "never mind" does."""

    def excuse(self, audio: bytes, words: str) -> str:
        """Why this sound and its transcript were not obeyed, if the wearer can help that."""

    def password(self) -> str | None:
        """Two random words, or None if speech cannot be recognised here."""

    async def is_password(self, audio: bytes, password: str) -> bool: ...


@dataclass(frozen=True)
class Turn:
    """A question and what came of it."""

    question: str
    """Its id, as in the journal of calls."""
    conversation: str
    asked_at: float
    """On the wall clock."""
    heard: str
    """Empty if the daemon itself had the model tell a result."""
    said: str
    """Of an interrupted reply, what was played. Of a failed question, the reason."""
    outcome: Literal["answered", "interrupted", "failed"]
    by: Literal["live", "interactions", "device"]
    question_audio: bytes = field(default=b"", repr=False)
    reply_audio: bytes = field(default=b"", repr=False)
    jpeg: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class WaitingQuestion:
    """One that waits for the network."""

    id: str
    asked_at: float
    """On the wall clock."""
    text: str | None
    """None if it was spoken."""
    aloud: bool
    has_picture: bool


class Private(Exception):
    """Nothing is asked while the wearer wants privacy."""


class Unanswered(Exception):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")


class Talk(Protocol):
    @property
    def state(self) -> State: ...

    @property
    def last_answer(self) -> Answer: ...

    @property
    def waiting_questions(self) -> Sequence[WaitingQuestion]:
        """Oldest first."""

    async def drop_waiting(self, id: str) -> bool:
        """Return whether there was such a question."""

    def gesture(self, gesture: Gesture) -> None: ...

    def set_private(self, private: bool, saying: str = "") -> None:
        """Drop the question in hand and the connection, and hold all announcements but alarms."""

    def held_back(self) -> AbstractContextManager[None]:
        """Meanwhile nothing that waits is asked or announced, but alarms: it may yet be erased."""

    async def forget(self, since: float) -> None:
        """Drop the question in hand, and the recap and waiting questions from this wall time."""

    async def erase(self, questions: Collection[str]) -> None:
        """Drop all that is held of these questions, and the recap, which may quote them."""

    def resume(self, turns: Sequence[Turn]) -> None:
        """Go on with a stored conversation: the next question has these turns as its recap."""

    async def ask(
        self,
        text: str | None,
        *,
        audio: bytes = b"",
        image: View | None = None,
        look: bool = False,
        aloud: bool,
    ) -> Answer:
        """Wait for the floor, and return the answer or raise `Unanswered` or `Private`."""

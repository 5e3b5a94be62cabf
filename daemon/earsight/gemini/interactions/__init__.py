"""The port to Gemini's Interactions API: what can be asked, what comes back, and how it fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, Protocol

from earsight.config.tasks import Purpose
from earsight.events import Source
from earsight.i18n import recalled, sentences
from earsight.storage.costs import OverBudget
from earsight.types import Call, Declaration, Result

Json = dict[str, Any]


@dataclass(frozen=True)
class Media:
    data: bytes = field(repr=False)
    mime_type: str = "image/jpeg"


@dataclass(frozen=True)
class InteractionRequest:
    purpose: Purpose
    instruction: str = ""
    text: str = ""
    media: Sequence[Media] = ()
    video: str | None = None
    results: Sequence[tuple[Call, Result]] = ()
    """The answers to the calls of `previous`."""
    previous: str = ""
    continuation: str = ""

    functions: Sequence[Declaration] = ()
    web: bool = False
    servers: Sequence[str] = ()
    schema: Mapping[str, Any] | None = None

    agent: str | None = None
    """A saved agent, in place of the one in the settings."""
    environment: str = ""
    mounts: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The files of a new environment, by path."""


class InteractionStatus(Enum):
    WORKING = auto()
    CALLING = auto()  # it waits for the results of its calls
    PAUSED = auto()  # it waits for its continuation to be sent back
    DONE = auto()
    CAPPED = auto()  # it stopped at a limit, perhaps with part of an answer
    FAILED = auto()
    CANCELLED = auto()


@dataclass(frozen=True)
class Interaction:
    id: str
    phase: InteractionStatus
    text: str = ""
    sources: Sequence[Source] = ()
    media: Sequence[Media] = ()
    calls: Sequence[Call] = ()
    """Those that have no result yet."""
    progress: str = ""
    error: str = ""
    environment: str = ""
    continuation: str = field(default="", repr=False)


class Reason(Enum):
    OFFLINE = auto()  # nothing was sent
    BUSY = auto()  # it was turned away for now
    QUOTA = auto()  # it was turned away for today
    ACCESS = auto()  # nothing will be taken until the user acts
    REFUSED = auto()  # this request will never be taken
    GONE = auto()  # Google does not know the id
    IN_DOUBT = auto()  # it was sent, and may have been acted on


class InteractionError(Exception):
    """`message` is fit to be spoken, and `fix` to be shown in the status."""

    def __init__(
        self, reason: Reason, message: str, fix: str = "", wait_s: float = 0, *, said: str = ""
    ) -> None:
        super().__init__(sentences(message, recalled(fix)))
        self.reason = reason
        self.message = message
        self.fix = fix
        self.wait_s = wait_s
        """The least that Google wants before another try."""
        self.said = said
        """Google's own words, if it gave any."""

    @classmethod
    def over_budget(cls, over: OverBudget) -> "InteractionError":
        return cls(Reason.QUOTA, over.message, over.fix)


class CreateLog(Protocol):
    """Journals a create. What either method raises ends the create, and is raised by it."""

    async def sending(self) -> None:
        """There is a connection, and nothing has been sent on it."""

    async def named(self, id: str, environment: str) -> None: ...


class Interactions(Protocol):
    """Each method makes one try, in bounded time, and raises `InteractionError`."""

    async def create(
        self, request: InteractionRequest, log: CreateLog | None = None
    ) -> Interaction: ...

    async def get(self, id: str, purpose: Purpose) -> Interaction: ...

    async def cancel(self, id: str, purpose: Purpose) -> None:
        """What has ended already counts as cancelled."""

    async def delete(self, what: Literal["interaction", "environment", "agent"], id: str) -> None:
        """What is gone already counts as deleted."""

    async def files(self, environment: str) -> Mapping[str, int]:
        """The size of each file in an agent's workspace, by its path there."""

    async def download(self, environment: str, path: str) -> bytes: ...

    async def save_agent(self, name: str, environment: str) -> str:
        """Make an agent with a copy of the environment, and return the id of the copy."""

"""What a mode is, what it is given, and one run of it. `manager.py` starts and ends them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from earsight import clock
from earsight.audio.input import AudioInput
from earsight.audio.output import AudioOutput
from earsight.audio.speaker_id import SpeakerId
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.conversation.conversation import Conversation
from earsight.events import BriefingChanged, Bus
from earsight.gemini.interactions.client import GeminiInteractions
from earsight.gemini.live import LiveClient
from earsight.intents.engine import IntentEngine
from earsight.intents.listener import CommandListener
from earsight.problems import Problems
from earsight.storage.costs import CostTracker
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.storage.notes import Notes
from earsight.toolkit.folder import Folder
from earsight.toolkit.tool import Tool
from earsight.types import Announcer
from earsight.vision.frames import FrameSelector
from earsight.worker.process import Worker


@dataclass(frozen=True, kw_only=True)
class ModeHost:
    """The parts of the daemon that a mode may use."""

    settings: Settings
    paths: Paths
    bus: Bus
    problems: Problems
    store: Store
    worker: Worker
    costs: CostTracker
    announcer: Announcer
    audio: AudioInput
    output: AudioOutput
    frames: FrameSelector
    live: LiveClient
    interactions: GeminiInteractions
    workspace: Folder
    notes: Notes
    conversation: Conversation
    intents: IntentEngine
    listener: CommandListener
    voices: SpeakerId


@dataclass(eq=False)
class ModeRun:
    """One run of a mode. It is a row of the table `modes` until it has finished."""

    host: ModeHost = field(repr=False)
    id: int
    mode: str
    about: str
    began_at: float
    """A stamp."""
    seconds: float
    """Its time limit."""
    announced: bool = False
    """The wearer has heard that it starts, so `Mode.run` has been called."""
    state: dict[str, Any] = field(default_factory=dict)

    @property
    def left_s(self) -> float:
        return self.seconds - clock.age(self.began_at)

    @property
    def ends_at(self) -> str:
        return clock.iso_time(clock.read().wall + self.left_s)

    async def save(self, **state: Any) -> None:
        """Add JSON values to `state`, to outlive a restart. A failing store stops no mode."""
        self.state |= state
        try:
            await self.host.store.execute(
                "UPDATE modes SET announced = ?, state = ? WHERE id = ?",
                *(self.announced, json.dumps(self.state), self.id),
            )
        except StoreError as error:
            report_store(self.host.problems, error)

    def context_changed(self) -> None:
        """Have the next question take `Mode.context` anew."""
        self.host.bus.publish(BriefingChanged())


@dataclass(frozen=True)
class Ending:
    text: str = ""
    """Said after the reason why it ended."""
    result: Mapping[str, Any] = field(default_factory=dict)
    """JSON for whoever stopped it over HTTP."""


class Mode(ABC):
    """Registered under `earsight.modes`. One is built on first use, and has one run at a time."""

    request: ClassVar[str]
    """What follows "May I", as in "take notes"."""
    stopped: ClassVar[str]
    """A whole sentence, as in "I have stopped taking notes."."""
    captures: ClassVar[Literal["audio", "camera"] | None] = None
    """If it does, the model must ask to start it, a sound recurs, and a restart ends it."""
    billed: ClassVar[bool] = False
    """It costs money, so a spent budget refuses it and ends it."""
    default_minutes: ClassVar[float] = 30
    longest_minutes: ClassVar[float] = 60

    def __init__(self, host: ModeHost) -> None:
        self.host = host

    @abstractmethod
    async def prepare(self, about: str) -> str:
        """Give the announcement of its start, or raise `ToolError`. It must have no effect."""

    @abstractmethod
    async def run(self, run: ModeRun) -> str:
        """Work until cancelled. To end, return the reason to say, or raise it as a `ToolError`."""

    async def finish(self, run: ModeRun) -> Ending:
        """Keep what `run` gathered. If the daemon stops first, its next start calls this."""
        return Ending()

    def context(self, run: ModeRun) -> str:
        """What the model's instruction says meanwhile. Quote what anybody else wrote."""
        return f"The mode {run.mode} is on."

    def tools(self, run: ModeRun) -> Sequence[Tool]:
        """Those that the model has meanwhile."""
        return ()

    async def forget(self, since: float) -> int:
        """Erase what it has kept from this stamp on, and count it. A run may be under way."""
        return 0

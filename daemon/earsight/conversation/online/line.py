"""Keeps a connection ready while a conversation lasts: dials, resumes, cycles and hangs up."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from earsight import live
from earsight.clock import now
from earsight.config.settings import Settings
from earsight.conversation import prompt
from earsight.conversation.online.connection import Aside, Connection
from earsight.conversation.online.health import Health
from earsight.conversation.recap import Entry, Recap
from earsight.events import Bus, Usage
from earsight.live import Cause, Fault, Live, Setup
from earsight.ports import Tools

log = logging.getLogger(__name__)

# A connection is replaced after so many turns, since each is billed for all before it. One that
# just had a tool's result gets a little longer: the next question is often about that result.
_TURNS, _TURNS_AT_MOST = 4, 6
_IDLE_REDIALS = 3  # past this, the next question does the dialling
_MOST_UNTOLD = 20


class Line:
    def __init__(
        self, service: Live, tools: Tools, health: Health, settings: Settings, bus: Bus
    ) -> None:
        self._service = service
        self._tools = tools
        self._health = health
        self._settings = settings
        self._bus = bus
        self._recap = Recap()
        self.connection: Connection | None = None
        self.manual_refused = False
        self.called = asyncio.Event()
        """Set by each call from the model, since one may come after its turn seemed over."""
        self._closing: set[asyncio.Task[None]] = set()
        self._hang_up_timer: asyncio.TimerHandle | None = None
        self._users = 0
        self._idle_redials = 0
        self._handle: str | None = None
        self._since_handle: list[Entry] = []  # what resuming would lose
        self._untold: list[Entry] = []
        self._told_time = ""

    @property
    def connected(self) -> bool:
        return bool(self.connection and self.connection.link)

    def open(self, *, held: bool = False) -> Connection:
        """The connection for the next question, dialled now if there is none that suits."""
        if self._hang_up_timer:
            self._hang_up_timer.cancel()
        server_turns = self.manual_refused or (self._settings.server_turns and not held)
        if self.connection and self.connection.setup.server_turns == server_turns:
            return self.connection
        self.hang_up()
        return self._dial(server_turns)

    def hang_up(self, after_s: float = 0) -> None:
        """The next connection will start from the recap."""
        if self._hang_up_timer:
            self._hang_up_timer.cancel()
        if after_s:
            self._hang_up_timer = asyncio.get_running_loop().call_later(after_s, self.hang_up)
            return
        self._handle = None
        self._close()

    def drop_if_offline(self) -> None:
        """A dial that failed while the wearer was speaking says little about the network now."""
        fault = self.connection.fault if self.connection else None
        if fault and fault.cause is Cause.OFFLINE:
            self.hang_up()

    def retire(self) -> None:
        """What this connection was told no longer holds. It may finish its turn, but no more."""
        if self._users and self.connection:
            self.connection.turns = _TURNS_AT_MOST
        else:
            self.hang_up()

    def forget(self, since: float) -> None:
        self._recap.forget(since)
        self._untold, self._since_handle = [], []
        self.retire()

    async def shut_down(self) -> None:
        self.hang_up()
        await asyncio.gather(*self._closing, return_exceptions=True)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """While a question is out, what to do about a fault is the asker's business."""
        last = self.connection
        if last and last.turns >= _TURNS_AT_MOST and not (self._users or last.has_call):
            self.hang_up()  # it was due when a turn was interrupted at a bad moment
        self._users += 1
        self._idle_redials = 0
        try:
            yield
        finally:
            self._users -= 1

    @property
    def recap(self) -> str:
        return self._recap.text(now())

    def record(self, entry: Entry, *, told: bool) -> None:
        if not any(entry.values()):
            return
        kept = self._recap.add(entry, now())
        self._since_handle = [*self._since_handle[-_MOST_UNTOLD:], kept]
        if not told:
            self._untold = [*self._untold[-_MOST_UNTOLD:], kept]

    def take_notes(self) -> list[str]:
        """What the model on this connection has yet to be told."""
        notes = [prompt.untold(self._untold)] if self._untold else []
        if (time := prompt.local_time()) != self._told_time:
            notes.append(time)
        self._untold, self._told_time = [], time
        return notes

    def turn_done(self, *, used_tools: bool) -> None:
        """Between turns is the one time when a connection can be replaced unnoticed."""
        if not (connection := self.connection):
            return
        connection.turns += 1
        if connection.has_call:
            return
        if connection.mid_turn or connection.turns >= (_TURNS_AT_MOST if used_tools else _TURNS):
            self.hang_up()
        elif connection.leaving or connection.fault:
            self._redial(connection)

    def turn_interrupted(self, *, used_tools: bool) -> None:
        """It is billed like any other. With a call under way, the model may yet cancel that."""
        if connection := self.connection:
            connection.turns += 1
            if connection.turns >= _TURNS and not used_tools:
                self.hang_up()

    def _dial(self, server_turns: bool, after: Connection | None = None) -> Connection:
        # A resumed session keeps its first instruction, and with it the recap as it was then.
        self._untold = self._since_handle if self._handle else []
        self._since_handle = self._untold
        self._told_time = "" if self._handle else prompt.local_time()
        text = prompt.instruction(self._settings, self._tools.briefing(), self.recap)
        setup = Setup(text, self._tools.declarations(), server_turns, self._handle)
        self._handle = None  # it gets one try
        self.connection = Connection(self._service, setup, self._on_aside, after)
        return self.connection

    def _close(self) -> None:
        if self.connection:
            task, self.connection = self.connection.task, None
            task.cancel()
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    def _redial(self, old: Connection) -> None:
        self._close()
        self._idle_redials += 1
        if self._idle_redials > _IDLE_REDIALS or (old.fault and old.fault.cause.lasting):
            self._handle = None
        else:
            log.info("reconnecting between turns")
            self._dial(old.setup.server_turns, after=old).turns = old.turns

    def _on_aside(self, connection: Connection, aside: Aside) -> None:
        if isinstance(aside, Usage):
            self._bus.publish(aside)
        elif connection is not self.connection:
            pass
        elif isinstance(aside, live.Resumable):
            self._handle, self._since_handle = aside.handle, list(self._untold)
        elif isinstance(aside, live.Called):
            self.called.set()
        elif not self._users:
            if isinstance(aside, Fault) and (aside.cause.lasting or aside.cause is Cause.OFFLINE):
                self._health.failed(aside)
            # A fresh dial that failed is left for the next question to find and to explain.
            if connection.link or connection.setup.handle:
                self._redial(connection)

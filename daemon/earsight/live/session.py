"""Keeps a connection ready while a conversation lasts: connects, resumes, rotates and disconnects.

It alone decides which connection is current, what a new one is told, and how Gemini was last found.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.events import Bus, Usage
from earsight.gemini import live
from earsight.gemini.live import Cause, LiveClient, LiveError, Setup
from earsight.i18n import msg
from earsight.live import prompt
from earsight.live.connection import LiveConnection, SessionEvent
from earsight.live.recap import Entry, Recap
from earsight.live.reply import STALL_S
from earsight.problems import Problems
from earsight.tools.runner import ToolRunner

log = logging.getLogger(__name__)

# A connection is replaced after so many turns, since each is billed for all before it. One that
# just had a tool's result gets a little longer: the next question is often about that result.
_TURNS, _TURNS_AT_MOST = 4, 6
_IDLE_RECONNECTS = 3  # past this, the next question does the connecting
_MOST_UNTOLD = 20
_QUICK_CONNECT_S = 1.0  # about a word and the pause after it, which is all that can hide the wait
_RATE_LIMITED_S = 600


class LiveSession:
    def __init__(
        self,
        client: LiveClient,
        tools: ToolRunner,
        settings: Settings,
        bus: Bus,
        problems: Problems,
    ) -> None:
        self._client = client
        self._tools = tools
        self._settings = settings
        self._bus = bus
        self._problems = problems

        self.connection: LiveConnection | None = None
        self._turns = 0  # on this connection, and on those that it resumes
        self._users = 0
        self._idle_reconnects = 0
        self._closing: set[asyncio.Task[None]] = set()
        self._disconnect_timer: asyncio.TimerHandle | None = None
        self._called = asyncio.Event()
        self._last_failure: Cause | None = None
        self._turned_away_at = -inf
        self._server_turns_forced = False

        self._recap = Recap()
        self._handle: str | None = None
        self._since_handle: list[Entry] = []  # what resuming would lose
        self._untold: list[Entry] = []
        self._told_time = ""

    # The connection

    @property
    def connected(self) -> bool:
        return bool(self.connection and self.connection.established)

    @property
    def has_call(self) -> bool:
        return bool(self.connection and self.connection.has_call)

    def can_spare(self, connection: LiveConnection) -> bool:
        """Another could take its place unnoticed, since they open quickly and none was refused."""
        quick = connection.connect_s <= _QUICK_CONNECT_S
        return quick and now() > self._turned_away_at + _RATE_LIMITED_S

    async def next_call(self) -> None:
        """Wait for a call from the model, or for a turn to end with one still unread."""
        self._called.clear()
        await self._called.wait()

    async def prepare(self) -> None:
        """A missing key is then in the status before anybody asks."""
        try:
            await self._client.prepare()
        except LiveError as error:
            self.report_failure(error)

    async def probe(self) -> None:
        """Connect and send nothing, or raise the `LiveError` that a question would meet."""
        try:
            async with asyncio.timeout(STALL_S), self._client.connect(Setup("Wait.", [], False)):
                return
        except TimeoutError:
            raise LiveError.unreachable() from None

    def connect(self, *, push_to_talk: bool = False) -> LiveConnection:
        """The connection for the next question, begun now if there is none that suits."""
        if self._disconnect_timer:
            self._disconnect_timer.cancel()
        wanted = self._settings.server_turns and not push_to_talk
        server_turns = wanted or self._server_turns_forced
        if self.connection and self.connection.setup.server_turns == server_turns:
            return self.connection
        self.disconnect()
        self._turns = 0
        return self._open(server_turns)

    def disconnect(self, after_s: float = 0) -> None:
        """The next connection will start from the recap."""
        if self._disconnect_timer:
            self._disconnect_timer.cancel()
        if after_s:
            self._disconnect_timer = asyncio.get_running_loop().call_later(after_s, self.disconnect)
            return
        self._handle = None
        self._close()

    def drop_if_offline(self) -> None:
        """A try that failed while the wearer was speaking says little about the network now."""
        error = self.connection.error if self.connection else None
        if error and error.cause is Cause.OFFLINE:
            self.disconnect()

    def retire(self) -> None:
        """What this connection was told no longer holds. It may finish its turn, but no more."""
        if self._users and self.connection:
            self._turns = _TURNS_AT_MOST
        else:
            self.disconnect()

    async def shut_down(self) -> None:
        self.disconnect()
        await asyncio.gather(*self._closing, return_exceptions=True)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """While a question is out, what to do about an error is the request's business."""
        if self.connection and self._turns >= _TURNS_AT_MOST and not (self._users or self.has_call):
            self.disconnect()  # it was due when a turn was interrupted at a bad moment
        self._users += 1
        self._idle_reconnects = 0
        try:
            yield
        finally:
            self._users -= 1

    def turn_done(self, *, used_tools: bool) -> None:
        """Between turns is the one time when a connection can be replaced unnoticed."""
        if not (connection := self.connection):
            return
        self._turns += 1
        if connection.has_call:
            self._called.set()
        elif connection.mid_turn or self._turns >= (_TURNS_AT_MOST if used_tools else _TURNS):
            self.disconnect()
        elif connection.going_away or connection.error:
            self._reconnect(connection)

    def turn_interrupted(self, *, used_tools: bool) -> None:
        """It is billed like any other. With a call under way, the model may yet cancel that."""
        self._turns += 1
        if self.connection and self._turns >= _TURNS and not used_tools:
            self.disconnect()

    # How Gemini was last found

    @property
    def refused(self) -> bool:
        """It can be reached, perhaps, but will not answer until something changes."""
        return self._last_failure is not None and self._last_failure.lasting

    @property
    def unavailable(self) -> bool:
        return self._last_failure is Cause.OFFLINE or self.refused

    def report_failure(self, error: LiveError) -> None:
        self._last_failure = error.cause
        self._problems.report("gemini", error.message, error.fix)

    def report_answer(self) -> None:
        self._last_failure = None
        self._problems.clear("gemini")

    @contextmanager
    def trying_server_turns(self) -> Iterator[None]:
        """They stay on if the block gets its answer, since only that shows the cause."""
        self._server_turns_forced = True
        try:
            yield
        except BaseException:
            self._server_turns_forced = False
            raise
        self._problems.report(
            "turns",
            msg("Gemini refuses manual activity, so the server now decides when a turn ends."),
            'Set listen.turns = "server", or choose another gemini.model.',
        )

    # What the model is told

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

    def forget(self, since: float) -> None:
        """`since` is on the event loop's clock."""
        self._recap.forget(since)
        self._untold, self._since_handle = [], []
        self.retire()

    def _open(self, server_turns: bool, after: LiveConnection | None = None) -> LiveConnection:
        # A resumed session keeps its first instruction, and with it the recap as it was then.
        self._untold = self._since_handle if self._handle else []
        self._since_handle = self._untold
        self._told_time = "" if self._handle else prompt.local_time()
        briefing = prompt.with_skills(self._tools.briefing(), self._recap.skills(now()))
        text = prompt.instruction(self._settings, briefing, self.recap)
        setup = Setup(text, self._tools.declarations(), server_turns, self._handle)
        self._handle = None  # it gets one try
        self.connection = LiveConnection(self._client, setup, self._on_session_event, after)
        return self.connection

    def _close(self) -> None:
        if self.connection:
            task, self.connection = self.connection.task, None
            task.cancel()
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    def _reconnect(self, old: LiveConnection) -> None:
        self._close()
        self._idle_reconnects += 1
        if self._idle_reconnects > _IDLE_RECONNECTS or (old.error and old.error.cause.lasting):
            self._handle = None
        else:
            log.info("reconnecting between turns")
            self._open(old.setup.server_turns, after=old)

    def _on_session_event(self, connection: LiveConnection, event: SessionEvent) -> None:
        if isinstance(event, LiveError) and (event.cause.lasting or not connection.established):
            self._turned_away_at = now()
        if isinstance(event, Usage):
            self._bus.publish(event)
        elif connection is not self.connection:
            pass
        elif isinstance(event, live.Resumable):
            self._handle, self._since_handle = event.handle, list(self._untold)
        elif isinstance(event, live.Called):
            self._called.set()
        elif not self._users:
            if isinstance(event, LiveError) and (
                event.cause.lasting or event.cause is Cause.OFFLINE
            ):
                self.report_failure(event)
            # A fresh connection that failed is left for the next question to find and explain.
            if connection.established or connection.setup.handle:
                self._reconnect(connection)

"""One connection to Live, from connecting to the close, and what it has been sent.

It sorts out whose turn each event belongs to, so that the tail of an interrupted reply is never
taken for the answer to the next question. Its state changes only through its own methods.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

from earsight.clock import now
from earsight.events import Usage
from earsight.gemini import live
from earsight.gemini.live import Cause, LiveClient, LiveError, LiveLink, Setup
from earsight.i18n import msg
from earsight.live.question import Question
from earsight.live.reply import STALL_S, QuestionSent, ReplyInput, ResultSent
from earsight.types import Result, View

log = logging.getLogger(__name__)

SessionEvent = Usage | live.Resumable | live.GoAway | live.Called | LiveError
"""What matters even when no question is being asked."""

_INBOX = 1000
_OVERTAKEN = Result({"error": "Not done: the wearer has moved on. Do not retry."})


class LiveConnection:
    def __init__(
        self,
        client: LiveClient,
        setup: Setup,
        on_session_event: Callable[["LiveConnection", SessionEvent], None],
        after: "LiveConnection | None" = None,
    ) -> None:
        self.setup = setup
        self.error: LiveError | None = None
        self.connect_s = 0.0
        """How long it took to open."""
        self.going_away = False
        """The server has announced that it will close this connection."""
        self.mid_turn = False
        """The model has begun a turn, and not completed it."""
        self.last_view: View | None = None
        """The newest picture here, if the model may take it for the current view."""
        self._link: LiveLink | None = None
        self._audio_sent = ("", 0)  # the newest question's id, and how many of its bytes have gone
        self._stale = False  # the model's turn is of no interest any more
        self._on_cancel: list[tuple[str, Callable[[], None]]] = []
        self._on_session_event = on_session_event
        self._inbox: deque[ReplyInput | LiveError] = deque(maxlen=_INBOX)
        self._arrived = asyncio.Event()
        self._settled = asyncio.Event()
        self.task = asyncio.create_task(self._run(client, after))
        self.task.add_done_callback(self._on_closed)

    @property
    def established(self) -> bool:
        """It was opened, though it may have failed since."""
        return self._link is not None

    @property
    def mid_speech(self) -> bool:
        return self._open_link.mid_speech

    @property
    def has_call(self) -> bool:
        """A call has come that nobody has taken up."""
        return any(isinstance(event, live.Called) for event in self._inbox)

    def bytes_sent(self, question: Question) -> int:
        """More than none if the wearer has gone on with this question after a pause."""
        id, sent = self._audio_sent
        return sent if id == question.id else 0

    async def settled(self) -> None:
        """Wait until connecting has succeeded or failed."""
        await self._settled.wait()

    async def opened(self) -> None:
        await self.settled()
        if self.error:
            raise self.error

    async def receive(self) -> ReplyInput:
        while not self._inbox:
            self._arrived.clear()
            await self._arrived.wait()
        event = self._inbox.popleft()
        if isinstance(event, LiveError):
            raise event
        return event

    def skip_turn(self) -> None:
        """Drop the model's turn in progress, and all that it has yet to send."""
        self._stale = self.mid_turn
        self._inbox.clear()
        if self.error:
            self._post(self.error)

    def on_cancel(self, call_id: str, cancel: Callable[[], None]) -> None:
        """The model may cancel a call long after its turn."""
        self._on_cancel.append((call_id, cancel))

    def in_background(self, sending: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """The reply has no deadline until this is done, so a failure here must end the reply."""
        task = asyncio.create_task(sending)
        task.add_done_callback(self._on_sent)
        return task

    async def send_context(self, text: str, *, outdates_view: bool) -> None:
        if outdates_view:
            self.last_view = None
        await self._open_link.send_context(text)

    async def send_text(self, text: str, view: View | None = None) -> None:
        self.last_view = view or self.last_view
        await self._open_link.send_text(text, view.jpeg if view else None)

    async def send_frame(self, view: View) -> None:
        self.last_view = view
        await self._open_link.send_frame(view.jpeg)

    async def begin_speech(self) -> None:
        await self._open_link.begin_speech()

    async def send_audio(self, question: Question, pcm: bytes) -> None:
        self._audio_sent = (question.id, self.bytes_sent(question) + len(pcm))
        await self._open_link.send_audio(pcm)

    async def end_speech(self) -> None:
        await self._open_link.end_speech()

    async def send_result(self, called: live.Called, result: Result) -> None:
        if result.images:
            self.last_view = None
        took_a_turn = await self._open_link.send_result(called.call, result)
        self._post(ResultSent(called, result, took_a_turn))

    def expect_reply(self, upload_s: float = 0) -> None:
        """The whole question has been sent. It may take `upload_s` more to arrive."""
        self._post(QuestionSent(upload_s))

    @property
    def _open_link(self) -> LiveLink:
        assert self._link
        return self._link

    def _post(self, event: ReplyInput | LiveError) -> None:
        self._inbox.append(event)
        self._arrived.set()

    async def _run(self, client: LiveClient, after: "LiveConnection | None") -> None:
        try:
            async with AsyncExitStack() as stack:
                if after:  # a resume is refused while the old socket is open
                    await asyncio.wait([after.task])
                began_at = now()
                try:
                    async with asyncio.timeout(STALL_S):
                        self._link = await stack.enter_async_context(client.connect(self.setup))
                except TimeoutError:
                    raise LiveError.unreachable() from None
                self.connect_s = now() - began_at
                self._settled.set()
                async for event in self._link.events():
                    await self._dispatch(event)
                    await asyncio.sleep(0)  # or a burst would overrun the inbox
        except LiveError as error:
            self._fail(error)
            self._on_session_event(self, error)
        except Exception:
            log.exception("the connection to Gemini failed unexpectedly")
            self._fail(bug := LiveError.internal(Cause.DROPPED))
            self._on_session_event(self, bug)

    def _on_sent(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            log.error("sending to Gemini failed unexpectedly", exc_info=error)
            self._post(LiveError.internal())

    def _on_closed(self, _: object) -> None:
        """We disconnected. Whoever still waits here must not wait for ever."""
        if not self.error:
            self._fail(LiveError(Cause.DROPPED, msg("The connection to Gemini was closed.")))

    def _fail(self, error: LiveError) -> None:
        self.error = error
        self._settled.set()
        self._post(error)

    async def _dispatch(self, event: live.LiveEvent) -> None:
        if isinstance(event, Usage | live.Resumable | live.GoAway):
            self.going_away |= isinstance(event, live.GoAway)
            self._on_session_event(self, event)
            return
        # Between our activityStart and activityEnd, the model cannot be answering this question.
        too_early = self.mid_speech and not self.setup.server_turns
        if isinstance(event, live.Said):  # it begins no turn, since it may trail the end of one
            if too_early:
                return
        elif isinstance(event, live.Output):
            self.mid_turn = True
            self._stale |= too_early
        stale = self._stale and not isinstance(event, live.Heard | live.Cancelled)
        if isinstance(event, live.TurnComplete):
            self.mid_turn = self._stale = False
        if not stale:
            self._deliver(event)
        elif isinstance(event, live.Called):
            await self._open_link.send_result(event.call, _OVERTAKEN)

    def _deliver(self, event: live.ReplyEvent) -> None:
        self._post(event)
        if isinstance(event, live.Called):
            self._on_session_event(self, event)
        elif isinstance(event, live.Cancelled):
            for call_id, cancel in self._on_cancel:
                if call_id == event.call_id:
                    cancel()

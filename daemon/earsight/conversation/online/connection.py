"""One connection to Live, from the dial to the close, and what it has been told.

It sorts out whose turn each event belongs to, so that the tail of an interrupted reply is never
taken for the answer to the next question.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

from earsight import live
from earsight.conversation.online.reply import STALL_S, News
from earsight.conversation.question import Question
from earsight.events import Usage
from earsight.live import Cause, Fault, Link, Live, Setup
from earsight.ports import Result, View

log = logging.getLogger(__name__)

Aside = Usage | live.Resumable | live.GoAway | live.Called | Fault
"""What matters even when no question is being asked."""

_INBOX = 1000
_OVERTAKEN = Result({"error": "Not done: the wearer has moved on. Do not retry."})


class Connection:
    def __init__(
        self,
        service: Live,
        setup: Setup,
        on_aside: Callable[["Connection", Aside], None],
        after: "Connection | None" = None,
    ) -> None:
        self.setup = setup
        self.link: Link | None = None
        self.fault: Fault | None = None
        self.leaving = False
        """The server has announced that it will close this connection."""
        self.turns = 0
        self.seen: View | None = None
        """The newest picture here, if the model may take it for the current view."""
        self.audio_sent: tuple[str, int] = ("", 0)
        """The newest question's id, and how many bytes of it have gone."""
        self.mid_turn = False
        """The model has begun a turn, and not completed it."""
        self.cancellers: list[tuple[str, Callable[[], None]]] = []
        """For each call that was taken up, its id and what stops it."""
        self._stale = False  # that turn is of no interest any more
        self._on_aside = on_aside
        self._inbox: deque[News | Fault] = deque(maxlen=_INBOX)
        self._arrived = asyncio.Event()
        self._dialled = asyncio.Event()
        self.task = asyncio.create_task(self._run(service, after))
        self.task.add_done_callback(self._on_closed)

    @property
    def has_call(self) -> bool:
        """A call has come that nobody has taken up."""
        return any(isinstance(news, live.Called) for news in self._inbox)

    def has_heard(self, question: Question) -> bool:
        """It has the start of this question, which the wearer went on with after a pause."""
        return self.audio_sent[0] == question.id

    async def dialled(self) -> None:
        """Wait for the dial to end, either way."""
        await self._dialled.wait()

    async def opened(self) -> Link:
        await self.dialled()
        if self.fault:
            raise self.fault
        assert self.link
        return self.link

    async def next(self) -> News:
        while not self._inbox:
            self._arrived.clear()
            await self._arrived.wait()
        news = self._inbox.popleft()
        if isinstance(news, Fault):
            raise news
        return news

    def post(self, news: News | Fault) -> None:
        self._inbox.append(news)
        self._arrived.set()

    def send_in_background(self, sending: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """The reply has no deadline until this is done, so a failure here must end the reply."""
        task = asyncio.create_task(sending)
        task.add_done_callback(self._on_sent)
        return task

    def move_on(self) -> None:
        """Forget the turn in progress, and all that it has yet to send."""
        self._stale = self.mid_turn
        self._inbox.clear()
        if self.fault:
            self.post(self.fault)

    async def _run(self, service: Live, after: "Connection | None") -> None:
        try:
            async with AsyncExitStack() as stack:
                if after:  # a resume is refused while the old socket is open
                    await asyncio.wait([after.task])
                try:
                    async with asyncio.timeout(STALL_S):
                        self.link = await stack.enter_async_context(service.connect(self.setup))
                except TimeoutError:
                    raise Fault.unreachable() from None
                self._dialled.set()
                async for event in self.link.events():
                    await self._sort(event, self.link)
                    await asyncio.sleep(0)  # or a burst would overrun the inbox
        except Fault as fault:
            self._fail(fault)
        except Exception:
            log.exception("the connection to Gemini failed unexpectedly")
            self._fail(Fault.internal(Cause.DROPPED))

    def _on_sent(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            log.error("sending to Gemini failed unexpectedly", exc_info=error)
            self.post(Fault.internal())

    def _on_closed(self, _: object) -> None:
        """We hung up. Whoever still waits here must not wait for ever."""
        if not self.fault:
            self.fault = Fault(Cause.DROPPED, "The connection to Gemini was closed.")
            self._dialled.set()
            self.post(self.fault)

    def _fail(self, fault: Fault) -> None:
        self.fault = fault
        self._dialled.set()
        self.post(fault)
        self._on_aside(self, fault)

    async def _sort(self, event: live.LiveEvent, link: Link) -> None:
        if isinstance(event, Usage | live.Resumable | live.GoAway):
            self.leaving |= isinstance(event, live.GoAway)
            self._on_aside(self, event)
            return
        # Inside our own bracket, the model cannot be answering what is still being said.
        too_early = link.mid_speech and not self.setup.server_turns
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
            self._pass_on(event)
        elif isinstance(event, live.Called):
            await link.send_result(event.call, _OVERTAKEN)

    def _pass_on(self, event: live.ReplyEvent) -> None:
        self.post(event)
        if isinstance(event, live.Called):
            self._on_aside(self, event)
        elif isinstance(event, live.Cancelled):
            for call_id, cancel in self.cancellers:
                if call_id == event.call_id:
                    cancel()

"""Speaks the announcements, one at each quiet moment. One counts only when it has been played."""

import asyncio
import uuid
from typing import Any

from earsight import clock
from earsight.audio.output import AudioOutput
from earsight.conversation.announcements import AnnouncementQueue, QueuedAnnouncement
from earsight.conversation.confirmation import ReadBack
from earsight.conversation.delivery import AnswerPlayer
from earsight.conversation.pipeline import FallbackChain
from earsight.conversation.scheduler import Private, TurnLost, TurnScheduler
from earsight.conversation.turn_state import TurnPhase
from earsight.events import Earcon
from earsight.gemini.live import LiveError
from earsight.i18n import msg
from earsight.live import prompt
from earsight.live.question import Question
from earsight.live.session import LiveSession
from earsight.types import Announcement, Phrase
from earsight.waits import first_of

_AGAIN_AFTER_S = 3
_LATE_S = 120
_INTERRUPTIONS_TO_DISMISS = 2  # the first may have been meant for something else


class AnnouncementPlayer:
    def __init__(
        self,
        queue: AnnouncementQueue,
        scheduler: TurnScheduler,
        read_back: ReadBack,
        chain: FallbackChain,
        player: AnswerPlayer,
        session: LiveSession,
        output: AudioOutput,
    ) -> None:
        self._queue = queue
        self._scheduler = scheduler
        self._read_back = read_back
        self._chain = chain
        self._player = player
        self._session = session
        self._output = output
        self.plays_alarm = False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._next()
                await self._output.wait_for_speaker()
                item = await self._next()
                delivery = tasks.create_task(self._deliver(item))
                ends: list[asyncio.Future[Any]] = [delivery, item.outcome]
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                delivery.cancel()  # if it was withdrawn

    async def _next(self) -> QueuedAnnouncement:
        async def any_once_public() -> QueuedAnnouncement:
            await self._scheduler.until_public()
            return await self._queue.next()

        return await first_of(self._queue.next(urgent_only=True), any_once_public())

    async def _deliver(self, item: QueuedAnnouncement) -> None:
        try:
            if item.asks:
                await self._scheduler.when_free(lambda: self._confirm(item), TurnPhase.READING_BACK)
            elif item.sender:
                await self._scheduler.when_free(lambda: self._pass_on(item))
            else:
                work = self._recite if item.pieces else self._announce
                await self._scheduler.when_free(lambda: work(item), even_in_private=item.urgent)
            return
        except Private:
            return
        except TurnLost:
            if self._scheduler.private and not item.urgent and not item.pieces:
                return
        item.interruptions += 1
        once_only = item.pieces or item.answer is not None
        if once_only or item.interruptions >= _INTERRUPTIONS_TO_DISMISS:
            item.settle()
        await asyncio.sleep(_AGAIN_AFTER_S)

    async def _announce(self, item: QueuedAnnouncement) -> None:
        self.plays_alarm = item.urgent
        try:
            await self._play(item)
        finally:
            self.plays_alarm = False

    async def _play(self, item: QueuedAnnouncement) -> None:
        announcement = item.announcement
        if announcement.earcon:
            self._output.chime(announcement.earcon)
        relays = bool(announcement.detail) and not self._scheduler.private
        told = relays and await self._relay(announcement)
        if not told:
            self._player.remember([[Phrase(announcement.text)]])
            item.heard = await self._output.read_out(announcement.text, literal=False)
        if await self._output.played():
            if not told:
                self._session.record({"device": announcement.text}, told=False)
            item.settle()

    async def _pass_on(self, item: QueuedAnnouncement) -> None:
        """A message can last half a minute, and an answer as long, which an alarm cannot wait."""
        if await first_of(self._play_message(item), self._queue.next(urgent_only=True)):
            self._output.stop()

    async def _play_message(self, item: QueuedAnnouncement) -> None:
        """Its chime and its opening are the device's, so it cannot pass for the device's words."""
        sender, text = item.sender, item.announcement.text
        if item.answer is not None:
            words = msg("Question from {sender}: {text}", sender=sender, text=text)
        elif clock.age(item.queued_at) > _LATE_S:
            words = msg("Earlier message from {sender}: {text}", sender=sender, text=text)
        else:
            words = msg("Message from {sender}: {text}", sender=sender, text=text)
        self._output.chime(Earcon.MESSAGE)
        self._player.remember([[Phrase(words)]])
        heard = await self._output.read_out(words)
        if not await self._output.played():  # the speaker went away
            return
        self._session.record({"another_program": words}, told=False)
        if heard and item.answer is not None:
            item.answer = await self._read_back.take_answer()
        item.settle()

    async def _recite(self, item: QueuedAnnouncement) -> None:
        """A song or a letter can last minutes, which an alarm cannot wait."""
        await first_of(self._play_pieces(item), self._queue.next(urgent_only=True))
        self._output.stop()
        item.settle()

    async def _play_pieces(self, item: QueuedAnnouncement) -> None:
        self._player.remember(item.pieces)
        for piece in item.pieces:
            if not await self._output.play_piece(piece):
                break
            item.recited += 1

    async def _relay(self, announcement: Announcement) -> bool:
        """Have the model tell what is too long to read out."""
        text = prompt.relay(announcement.text, announcement.detail)
        id = announcement.question or uuid.uuid4().hex
        question = Question(text=text, id=id, system_initiated=True)
        try:
            answer = await self._chain.answer(self._chain.begin(question))
        except LiveError:
            return False
        await self._player.deliver(answer)
        return bool(answer.text or answer.audio)

    async def _confirm(self, item: QueuedAnnouncement) -> None:
        item.settle(await self._read_back.ask(item.announcement.text))

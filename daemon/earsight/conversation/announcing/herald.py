"""Speaks the announcements, one at each quiet moment. One counts only when it has been played."""

import asyncio
from typing import Any

from earsight.conversation import prompt
from earsight.conversation.announcing.queue import Announcements, Waiting
from earsight.conversation.announcing.read_back import ReadBack
from earsight.conversation.answering import Answering
from earsight.conversation.delivery import Delivery
from earsight.conversation.floor.rules import Phase
from earsight.conversation.floor.stage import LostFloor, Stage
from earsight.conversation.online.line import Line
from earsight.conversation.question import Question
from earsight.conversation.waits import first_of
from earsight.live import Fault
from earsight.ports import Announcement, Private, Voice

_AGAIN_AFTER_S = 3
_INTERRUPTIONS_TO_DISMISS = 2  # the first may have been meant for something else


class Herald:
    def __init__(
        self,
        queue: Announcements,
        stage: Stage,
        read_back: ReadBack,
        answering: Answering,
        delivery: Delivery,
        line: Line,
        voice: Voice,
    ) -> None:
        self._queue = queue
        self._stage = stage
        self._read_back = read_back
        self._answering = answering
        self._delivery = delivery
        self._line = line
        self._voice = voice

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._next()
                await self._voice.wait_for_speaker()
                waiting = await self._next()
                delivery = tasks.create_task(self._deliver(waiting))
                ends: list[asyncio.Future[Any]] = [delivery, waiting.outcome]
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                delivery.cancel()  # if it was withdrawn

    async def _next(self) -> Waiting:
        async def any_once_public() -> Waiting:
            await self._stage.until_public()
            return await self._queue.next()

        return await first_of(self._queue.next(urgent_only=True), any_once_public())

    async def _deliver(self, waiting: Waiting) -> None:
        try:
            if waiting.asks:
                await self._stage.when_free(lambda: self._confirm(waiting), Phase.READING_BACK)
            else:
                work = self._recite if waiting.pieces else self._announce
                await self._stage.when_free(lambda: work(waiting), even_in_private=waiting.urgent)
            return
        except Private:
            return
        except LostFloor:
            if self._stage.floor.private and not waiting.urgent and not waiting.pieces:
                return
        waiting.interruptions += 1
        if waiting.pieces or waiting.interruptions >= _INTERRUPTIONS_TO_DISMISS:
            waiting.settle()
        await asyncio.sleep(_AGAIN_AFTER_S)

    async def _announce(self, waiting: Waiting) -> None:
        announcement = waiting.announcement
        if announcement.earcon:
            self._voice.chime(announcement.earcon)
        relays = bool(announcement.detail) and not self._stage.floor.private
        told = relays and await self._relay(announcement)
        if not told:
            waiting.heard = await self._voice.read_out(announcement.text)
        if await self._voice.played():
            if not told:
                self._line.record({"device": announcement.text}, told=False)
            waiting.settle()

    async def _recite(self, waiting: Waiting) -> None:
        """A song or a letter can last minutes, which an alarm cannot wait."""
        await first_of(self._play_pieces(waiting), self._queue.next(urgent_only=True))
        self._voice.stop()
        waiting.settle()

    async def _play_pieces(self, waiting: Waiting) -> None:
        for piece in waiting.pieces:
            if isinstance(piece, bytes):
                self._voice.play(piece)
            else:
                for phrase in piece:
                    await self._voice.say(phrase.text, phrase.language)
            if not await self._voice.played():
                break
            waiting.recited += 1

    async def _relay(self, announcement: Announcement) -> bool:
        """Have the model tell what is too long to read out."""
        question = Question(prompt.relay(announcement.text, announcement.detail), unasked=True)
        question.id = announcement.question or question.id
        question.end()
        try:
            answer = await self._answering.answer(question)
        except Fault:
            return False
        await self._delivery.deliver(answer)
        return bool(answer.text or answer.audio)

    async def _confirm(self, waiting: Waiting) -> None:
        waiting.settle(await self._read_back.ask(waiting.announcement.text))

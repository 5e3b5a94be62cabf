"""Speaks the announcements, one at each quiet moment. One counts only when it has been played."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from earsight.conversation import prompt
from earsight.conversation.announcements import Announcements, Waiting
from earsight.conversation.conversation import Conversation
from earsight.conversation.exchange import Exchange
from earsight.conversation.floor import Phase
from earsight.conversation.question import Question
from earsight.conversation.stage import LostFloor
from earsight.events import Earcon
from earsight.live import Fault
from earsight.ports import Announcement, Voice

GESTURE_WINDOW_S = 30
_AGAIN_AFTER_S = 3
_INTERRUPTIONS_TO_DISMISS = 2  # the first may have been meant for something else


class Herald:
    def __init__(
        self, queue: Announcements, conversation: Conversation, exchange: Exchange, voice: Voice
    ) -> None:
        self._queue = queue
        self._conversation = conversation
        self._stage = conversation.stage
        self._exchange = exchange
        self._voice = voice

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._queue.next()
                await self._voice.wait_for_speaker()
                waiting = await self._queue.next()
                delivery = tasks.create_task(self._deliver(waiting))
                ends: list[asyncio.Future[Any]] = [delivery, waiting.outcome]
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                delivery.cancel()  # if it was withdrawn

    async def _deliver(self, waiting: Waiting) -> None:
        with suppress(LostFloor):
            if waiting.asks:
                await self._stage.when_free(lambda: self._confirm(waiting), Phase.READING_BACK)
            else:
                work = self._recite if waiting.pieces else self._announce
                await self._stage.when_free(lambda: work(waiting))
            return
        waiting.interruptions += 1
        if waiting.pieces or waiting.interruptions >= _INTERRUPTIONS_TO_DISMISS:
            _settle(waiting, None)
        await asyncio.sleep(_AGAIN_AFTER_S)

    async def _announce(self, waiting: Waiting) -> None:
        announcement = waiting.announcement
        if announcement.earcon:
            self._voice.chime(announcement.earcon)
        told = bool(announcement.detail) and await self._relay(announcement)
        if not told:
            await self._voice.say(announcement.text)
        if await self._voice.played():
            if not told:
                self._exchange.line.record({"device": announcement.text}, told=False)
            _settle(waiting, None)

    async def _recite(self, waiting: Waiting) -> None:
        for piece in waiting.pieces:
            if isinstance(piece, str):
                await self._voice.say(piece)
            else:
                self._voice.play(piece)
            if not await self._voice.played():
                break
            waiting.recited += 1
        _settle(waiting, None)

    async def _relay(self, announcement: Announcement) -> bool:
        """Have the model tell what is too long to read out."""
        question = Question(prompt.relay(announcement.text, announcement.detail), unasked=True)
        question.id = announcement.question or question.id
        question.end()
        try:
            answer = await self._exchange.ask(question)
        except Fault:
            return False
        await self._conversation.deliver(answer)
        return bool(answer.text or answer.audio)

    async def _confirm(self, waiting: Waiting) -> None:
        decision = self._conversation.decision = asyncio.get_running_loop().create_future()
        await _first_of(self._read_back(waiting), asyncio.wait([decision]))
        approved = decision.result() if decision.done() else None
        self._voice.stop()
        if approved is not None:
            self._voice.chime(Earcon.LISTENING if approved else Earcon.SLEEPING)
        _settle(waiting, approved)

    async def _read_back(self, waiting: Waiting) -> None:
        await self._voice.say(waiting.announcement.text)
        # A double tap counts only for a read-back that was heard whole, and last.
        if await self._voice.played():
            self._stage.floor.take(Phase.CONFIRMING)
            await _first_of(
                asyncio.sleep(GESTURE_WINDOW_S),
                self._queue.next(urgent_only=True),
                self._stage.pressed.wait(),
            )


async def _first_of(*waits: Coroutine[Any, Any, object]) -> None:
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(wait) for wait in waits]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()


def _settle(waiting: Waiting, outcome: bool | None) -> None:
    if not waiting.outcome.done():
        waiting.outcome.set_result(outcome)

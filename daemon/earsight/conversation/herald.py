"""Speaks the announcements, one at each quiet moment. One counts only when it has been played."""

import asyncio
from contextlib import suppress
from typing import Any

from earsight.conversation import prompt
from earsight.conversation.announcements import Announcements, Waiting
from earsight.conversation.conversation import Conversation
from earsight.conversation.floor import Phase
from earsight.conversation.password import ANSWER_WITHIN_S
from earsight.conversation.question import Question
from earsight.conversation.stage import LostFloor
from earsight.conversation.waits import first_of, for_ever
from earsight.events import Earcon
from earsight.live import Fault
from earsight.ports import Announcement, Commands, Private, Voice

GESTURE_WINDOW_S = 30
_AGAIN_AFTER_S = 3
_INTERRUPTIONS_TO_DISMISS = 2  # the first may have been meant for something else


class Herald:
    def __init__(self, queue: Announcements, conversation: Conversation, voice: Voice) -> None:
        self._queue = queue
        self._conversation = conversation
        self._stage = conversation.stage
        self._answering = conversation.answering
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
            _settle(waiting, None)
        await asyncio.sleep(_AGAIN_AFTER_S)

    async def _announce(self, waiting: Waiting) -> None:
        announcement = waiting.announcement
        if announcement.earcon:
            self._voice.chime(announcement.earcon)
        relays = bool(announcement.detail) and not self._stage.floor.private
        told = relays and await self._relay(announcement)
        if not told:
            await self._voice.say(announcement.text)
        if await self._voice.played():
            if not told:
                self._answering.exchange.line.record({"device": announcement.text}, told=False)
            _settle(waiting, None)

    async def _recite(self, waiting: Waiting) -> None:
        """A song or a letter can last minutes, which an alarm cannot wait."""
        await first_of(self._play_pieces(waiting), self._queue.next(urgent_only=True))
        self._voice.stop()
        _settle(waiting, None)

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
        await self._conversation.delivery.deliver(answer)
        return bool(answer.text or answer.audio)

    async def _confirm(self, waiting: Waiting) -> None:
        decision = self._stage.decision = asyncio.get_running_loop().create_future()
        await first_of(self._read_back(waiting), asyncio.wait([decision]))
        approved = decision.result() if decision.done() else None
        self._voice.stop()
        if approved is not None:
            self._voice.chime(Earcon.LISTENING if approved else Earcon.SLEEPING)
        _settle(waiting, approved)

    async def _read_back(self, waiting: Waiting) -> None:
        commands = self._answering.commands
        # From a loudspeaker, a bystander would hear the words as well as the wearer does.
        password = commands.password() if self._voice.worn else None
        await self._voice.say(waiting.announcement.text)
        if password:
            commands.warm()
            await self._voice.say(f"Or say: {password}", secret=True)
        # A double tap counts only for a read-back that was heard whole, and last.
        if await self._voice.played():
            self._stage.floor.take(Phase.CONFIRMING)
            await first_of(
                asyncio.sleep(GESTURE_WINDOW_S),
                self._queue.next(urgent_only=True),
                self._stage.pressed.wait(),
                self._hear_password(commands, password),
            )

    async def _hear_password(self, commands: Commands, password: str | None) -> None:
        """There is one try. After it, a double tap and the endpoint still work."""
        if password:
            with suppress(TimeoutError):
                audio = await asyncio.wait_for(
                    self._conversation.listener.overhear(), ANSWER_WITHIN_S
                )
                if await commands.is_password(audio, password):
                    self._stage.decide(True)
                else:
                    await self._voice.say("Those were not the words, so it is not approved.")
        await for_ever()


def _settle(waiting: Waiting, outcome: bool | None) -> None:
    if not waiting.outcome.done():
        waiting.outcome.set_result(outcome)

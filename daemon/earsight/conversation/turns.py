"""Sees each question to its end: the wearer hears an answer or a reason, and history has it."""

import asyncio
from contextlib import suppress

from earsight.conversation.answering import Answering
from earsight.conversation.chronicle import Chronicle
from earsight.conversation.delivery import Delivery
from earsight.conversation.floor.listener import Listener
from earsight.conversation.floor.stage import LostFloor, Stage
from earsight.conversation.question import Question
from earsight.live import Cause, Fault
from earsight.ports import Answer, Private, Voice

_STILL_IN_MIND_S = 45  # past this, the wearer needs telling which question is being answered


class Turns:
    def __init__(
        self,
        stage: Stage,
        listener: Listener,
        answering: Answering,
        delivery: Delivery,
        chronicle: Chronicle,
        voice: Voice,
    ) -> None:
        self._stage = stage
        self._listener = listener
        self._answering = answering
        self._delivery = delivery
        self._chronicle = chronicle
        self._voice = voice
        self.in_hand: Question | None = None

    async def take(self, question: Question) -> Answer:
        """The caller has the floor. A `Fault` is raised once the wearer has been told of it."""
        answer, self.in_hand = None, question
        try:
            answer = await self._answering.answer(question)
            self._listener.dealt_with(question)
            if question.aloud:
                self._stage.goodbye = answer.goodbye
                if not await self._delivery.deliver(answer):
                    self._delivery.keep_missed(answer)
        except Fault as fault:
            self._listener.dealt_with(question)
            if not _waits_on(fault, question):
                await self._fail(question, fault)
            raise
        except asyncio.CancelledError:
            if not self._listener.goes_on(question):
                self._chronicle.interrupted(question, answer, self._voice.cut_bytes)
            raise
        finally:
            if self.in_hand is question:
                self.in_hand = None
        self._chronicle.answered(question, answer)
        return answer

    async def _fail(self, question: Question, fault: Fault) -> None:
        if not (question.follow_up and fault.cause is Cause.OFFLINE):  # it may be a stranger's talk
            self._chronicle.failed(question, fault.message)
        if question.aloud:
            self._stage.goodbye = True
            if not await self._delivery.explain(fault):
                self._delivery.keep_missed(Answer(fault.message, by="device"))

    async def take_if_possible(self, question: Question) -> None:
        with suppress(Fault):
            await self.take(question)

    async def take_late(self, question: Question) -> bool:
        """Answer one from the backlog at a quiet moment. Return whether it is dealt with."""

        async def work() -> None:
            if question.aloud and (question.is_old or (question.kept_s or 0) > _STILL_IN_MIND_S):
                await self._voice.say("About your earlier question.")
            await self.take(question)

        try:
            await self._stage.when_free(work)
        except Fault as fault:
            return not _waits_on(fault, question)
        except (LostFloor, Private):
            return question.replied
        return True

    async def make_up_for_missed(self) -> None:
        """Say what was played while the speaker was away, once it is back. Never returns."""
        while True:
            await self._delivery.until_missed()
            await self._stage.until_public()
            await self._voice.wait_for_speaker()
            with suppress(LostFloor, Private):
                await self._stage.when_free(self._delivery.say_missed)


def _waits_on(fault: Fault, question: Question) -> bool:
    """A question that has waited for the network, and lost it again, goes on waiting quietly."""
    return fault.cause is Cause.OFFLINE and question.kept_s is not None

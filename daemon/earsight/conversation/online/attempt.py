"""One try at one question: sends it, plays the reply as it comes, and starts the calls."""

import asyncio

from earsight import live
from earsight.clock import now
from earsight.conversation import prompt
from earsight.conversation.online.calls import Calls
from earsight.conversation.online.connection import Connection
from earsight.conversation.online.reply import News, Reply, Step
from earsight.conversation.question import Question
from earsight.events import Bus, Transcript
from earsight.live import Fault
from earsight.ports import Voice


class Attempt:
    def __init__(
        self, question: Question, connection: Connection, calls: Calls, voice: Voice, bus: Bus
    ) -> None:
        self._question = question
        self._connection = connection
        self._calls = calls
        self._voice = voice
        self._bus = bus
        self.reply = question.reply = Reply(now())

    async def follow(self) -> None:
        """Return when the reply is over, or raise the `Fault` that cut it short."""
        try:
            while (step := await self._next_step()) is not Step.DONE:
                if step is Step.NUDGE:
                    await (await self._connection.opened()).send_text(prompt.NUDGE)
                elif step is Step.DISCARD:
                    self.discard()
        except Fault as fault:
            if not (self.reply.whole and fault is self._connection.fault):
                raise

    def discard(self) -> None:
        if self._question.replied:
            self._question.replied = False
            self._voice.stop()

    async def _next_step(self) -> Step | None:
        try:
            async with asyncio.timeout_at(self.reply.deadline):
                news = await self._connection.next()
        except TimeoutError:
            return self.reply.on_deadline(now())
        step = self.reply.on(news, now())
        self._act_on(news, wanted=step is Step.PLAY)
        return step

    def _act_on(self, news: News, *, wanted: bool) -> None:
        question = self._question
        if isinstance(news, live.Output) and not question.held:
            question.end()  # with server turns, the server may hear the end before we do
        if isinstance(news, live.Called) or self.reply.said.strip():
            question.follow_up = False  # the model took it up, so a second try owes an answer
        match news:
            case live.Audio() if wanted and question.aloud:
                question.replied = True
                self._voice.play(news.pcm)
            case live.Said() if wanted:
                self._bus.publish(Transcript("model", news.text))
            case live.Heard():
                question.heard += news.text
                self._bus.publish(Transcript("wearer", news.text))
            case live.Working():
                for source in news.sources:
                    self._bus.publish(source)
            case live.Called():
                self._calls.start(news, question, self._connection)

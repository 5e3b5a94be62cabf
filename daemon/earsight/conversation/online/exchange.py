"""Takes a question to its answer, on as many connections as that needs, or else to a `Fault`."""

import asyncio
import logging

from earsight import clock
from earsight.clock import now
from earsight.conversation import prompt
from earsight.conversation.online.attempt import Attempt
from earsight.conversation.online.calls import Calls
from earsight.conversation.online.connection import Connection
from earsight.conversation.online.health import Health
from earsight.conversation.online.line import Line
from earsight.conversation.online.outcome import answer_in, entry_for
from earsight.conversation.online.recovery import Recovery, Remedy
from earsight.conversation.online.reply import Asked
from earsight.conversation.online.sending import Sending
from earsight.conversation.question import Question
from earsight.events import Bus
from earsight.live import Cause, Fault
from earsight.ports import Answer, Tools, Voice

log = logging.getLogger(__name__)


class Exchange:
    def __init__(
        self, line: Line, calls: Calls, health: Health, tools: Tools, voice: Voice, bus: Bus
    ) -> None:
        self._line = line
        self._calls = calls
        self._health = health
        self._tools = tools
        self._voice = voice
        self._bus = bus
        self._answered: Question | None = None  # the last question, until the next one begins

    @property
    def unfinished(self) -> Question | None:
        """The last question, if its reply was only a filler and the model has made a call since."""
        connection = self._line.connection
        return self._answered if connection and connection.has_call else None

    async def afterthought(self) -> None:
        while not self.unfinished:
            self._line.called.clear()
            await self._line.called.wait()

    def drop_afterthought(self) -> None:
        self._answered = None

    def forget(self, since: float) -> None:
        self.drop_afterthought()
        self._line.forget(now() - clock.age(since))

    async def ask(self, question: Question, sending: Sending) -> Answer:
        """Cancel this to abandon the question. The connection then stays ready for the next."""
        already_sent = question is self.unfinished
        self.drop_afterthought()
        try:
            with self._line.in_use():
                answer = await self._persist(question, sending, already_sent)
        except Fault as fault:
            self._health.failed(fault)
            raise
        self._health.answered()
        self._answered = question
        if self.unfinished:
            self._line.called.set()
        return answer

    async def _persist(self, question: Question, sending: Sending, already_sent: bool) -> Answer:
        recovery = Recovery()
        trying_server_turns = False
        try:
            while True:
                try:
                    answer = await self._try(question, sending, already_sent)
                    break
                except Fault as fault:
                    log.info("%s %s", fault.message, fault.fix)
                    if (remedy := self._remedy(fault, question, recovery)) is Remedy.GIVE_UP:
                        raise
                if remedy is Remedy.ASK_WITH_SERVER_TURNS:
                    trying_server_turns = self._line.manual_refused = True
                already_sent = False
                await asyncio.sleep(recovery.wait_s)
        except BaseException:
            self._line.manual_refused &= not trying_server_turns  # only an answer shows the cause
            raise
        if trying_server_turns:
            self._health.needs_server_turns()
        return answer

    def _remedy(self, fault: Fault, question: Question, recovery: Recovery) -> Remedy:
        failed = self._line.connection
        self._line.hang_up()
        manual_turns = failed is not None and not failed.setup.server_turns
        return recovery.after(fault.cause, waited_s=question.waited_s, manual_turns=manual_turns)

    async def _try(self, question: Question, sending: Sending, already_sent: bool) -> Answer:
        if already_sent and (connection := self._line.connection):
            connection.post(Asked())
            upload = None
        else:
            connection = await self._connection_for(question, sending)
            notes = self._notes_for(question, sending, connection)
            link = await connection.opened()
            upload = connection.send_in_background(sending.send(connection, link, notes))
        attempt = Attempt(question, connection, self._calls, self._voice, self._bus)
        try:
            await attempt.follow()
        except Fault:
            attempt.discard()
            raise
        except asyncio.CancelledError:
            self._line.record(entry_for(question, attempt.reply, self._voice.cut_bytes), told=True)
            self._line.turn_interrupted(used_tools=attempt.reply.used_tools)
            raise
        finally:
            if upload:
                upload.cancel()
        answer = answer_in(attempt.reply, self._tools.effects(question.id))
        if answer is None and not question.follow_up:
            raise Fault(Cause.EMPTY, "Gemini gave no answer.")
        self._line.record(entry_for(question, attempt.reply), told=True)
        self._line.turn_done(used_tools=bool(attempt.reply.answered))
        return answer or Answer("", goodbye=True)

    async def _connection_for(self, question: Question, sending: Sending) -> Connection:
        connection = self._line.open(held=question.held)
        connection.move_on()
        link = await connection.opened()
        if not connection.has_heard(question):  # it must be told what earlier calls did
            await self._calls.settled(question.id)
        await sending.glance()
        half_of_another = link.mid_speech and not connection.has_heard(question)
        # In the middle of a turn the model cannot be told that its last picture is stale.
        misled = connection.mid_turn and connection.seen and sending.lacks_picture
        if half_of_another or misled:
            self._line.hang_up()
            return await self._connection_for(question, sending)
        connection.move_on()
        return connection

    def _notes_for(self, question: Question, sending: Sending, connection: Connection) -> list[str]:
        """Text in the middle of a turn would derail it, so there the notes wait for the next."""
        if connection.mid_turn or connection.has_heard(question):
            return []
        notes = self._line.take_notes()
        effects = [*dict.fromkeys([*question.earlier_effects, *self._tools.effects(question.id)])]
        if effects and not question.unasked:
            notes.append(prompt.already_done(effects))
        if question.kept_s is not None:
            notes.append(prompt.asked_earlier(question.kept_s))
        if sending.lacks_picture:
            connection.seen = None
            notes.append(prompt.NO_PICTURE)
        return notes

"""Takes a question to its answer, on as many connections as that needs, or else to a `Fault`."""

import asyncio
import logging
import time

from earsight import live
from earsight.clock import now
from earsight.config.settings import Settings
from earsight.conversation import prompt
from earsight.conversation.answer import answer_in, entry_for
from earsight.conversation.asking import Asking
from earsight.conversation.attempt import Attempt
from earsight.conversation.calls import Calls
from earsight.conversation.connection import INTERNAL_ERROR, Connection
from earsight.conversation.line import Line
from earsight.conversation.pictures import Pictures
from earsight.conversation.question import Question
from earsight.conversation.recovery import Recovery, Remedy
from earsight.conversation.reply import Asked
from earsight.events import Bus
from earsight.live import Cause, Fault, Live
from earsight.ports import Answer, Sight, Tools, Voice
from earsight.problems import Problems

log = logging.getLogger(__name__)


class Exchange:
    def __init__(
        self,
        service: Live,
        tools: Tools,
        sight: Sight,
        voice: Voice,
        settings: Settings,
        bus: Bus,
        problems: Problems,
    ) -> None:
        self._tools = tools
        self._voice = voice
        self._bus = bus
        self._problems = problems
        self.line = Line(service, tools, settings, bus, self._on_aside)
        self.pictures = Pictures(sight, self.line, settings.camera, bus)
        self.calls = Calls(tools, self.pictures, settings.gemini)
        self._answered: Question | None = None  # the last question, until the next one begins
        self._afterthought = asyncio.Event()
        self._fault: Fault | None = None  # the last one, until a question is answered

    @property
    def away(self) -> bool:
        """Gemini is known not to be answering."""
        fault = self._fault
        return fault is not None and (fault.cause is Cause.OFFLINE or fault.cause.lasting)

    @property
    def unreached(self) -> bool:
        """There is no connection, and the network may be why."""
        connected = self.line.connection and self.line.connection.link
        return not connected and not (self._fault and self._fault.cause.lasting)

    @property
    def resumed(self) -> Question | None:
        """The last question, if its reply was only a filler and the model has made a call since."""
        return self._answered if self._afterthought.is_set() else None

    async def afterthought(self) -> None:
        await self._afterthought.wait()

    def drop_afterthought(self) -> None:
        self._answered = None
        self._afterthought.clear()

    def forget(self, since: float) -> None:
        self.drop_afterthought()
        self.line.forget(now() - (time.time() - since))

    def report(self, fault: Fault) -> None:
        self._fault = fault
        self._problems.report("gemini", fault.message, fault.fix)

    def redial_if_offline(self) -> None:
        """A dial that failed while the wearer was speaking says little about the network now."""
        failed = self.line.connection and self.line.connection.fault
        if failed and failed.cause is Cause.OFFLINE:
            self.line.hang_up()

    async def ask(self, question: Question, asking: Asking) -> Answer:
        """Cancel this to abandon the question. The connection then stays ready for the next."""
        already_sent = question is self.resumed
        self.drop_afterthought()
        try:
            with self.line.in_use():
                answer = await self._persist(question, asking, already_sent)
        except Fault as fault:
            self.report(fault)
            raise
        except Exception as error:  # a bug of ours must not be a silence for the wearer
            log.exception("a question failed unexpectedly")
            self.line.hang_up()
            self.report(bug := Fault(Cause.DECLINED, INTERNAL_ERROR, "See the log."))
            raise bug from error
        self._fault = None
        self._problems.clear("gemini")
        self._answered = question
        if self.line.connection and self.line.connection.has_call:
            self._afterthought.set()
        return answer

    async def _persist(self, question: Question, asking: Asking, already_sent: bool) -> Answer:
        recovery = Recovery()
        trying_server_turns = False
        while True:
            try:
                answer = await self._try(question, asking, already_sent)
                break
            except Fault as fault:
                log.info("%s %s", fault.message, fault.fix)
                remedy = self._remedy(fault, question, recovery)
                if remedy is Remedy.GIVE_UP:
                    self.line.manual_refused &= not trying_server_turns  # that was not the cause
                    raise
            if remedy is Remedy.ASK_WITH_SERVER_TURNS:
                trying_server_turns = self.line.manual_refused = True
            already_sent = False
            await asyncio.sleep(recovery.wait_s)
        if trying_server_turns:
            self._problems.report(
                "turns",
                "Gemini refuses manual activity, so the server now decides when a turn ends.",
                'Set listen.turns = "server", or choose another gemini.model.',
            )
        return answer

    def _remedy(self, fault: Fault, question: Question, recovery: Recovery) -> Remedy:
        failed = self.line.connection
        self.line.hang_up()
        manual_turns = failed is not None and not failed.setup.server_turns
        return recovery.after(fault.cause, waited_s=question.waited_s, manual_turns=manual_turns)

    async def _try(self, question: Question, asking: Asking, already_sent: bool) -> Answer:
        if already_sent and (connection := self.line.connection):
            connection.post(Asked())
            sending = None
        else:
            connection = await self._connection_for(question, asking)
            notes = self._notes_for(question, asking, connection)
            sending = asyncio.create_task(asking.send(connection, await connection.opened(), notes))
        attempt = Attempt(question, connection, self.calls, self._voice, self._bus)
        try:
            await attempt.follow()
        except Fault:
            attempt.discard()
            raise
        except asyncio.CancelledError:
            self.line.record(entry_for(question, attempt.reply, self._voice.cut_bytes), told=True)
            raise
        finally:
            if sending:
                sending.cancel()
        answer = answer_in(attempt.reply, self._tools.effects(question.id))
        if answer is None and not question.follow_up:
            raise Fault(Cause.EMPTY, "Gemini gave no answer.")
        self.line.record(entry_for(question, attempt.reply), told=True)
        self.line.turn_done(used_tools=bool(attempt.reply.answered))
        return answer or Answer("", goodbye=True)

    async def _connection_for(self, question: Question, asking: Asking) -> Connection:
        connection = self.line.open(held=question.held)
        connection.move_on()
        link = await connection.opened()
        if not connection.has_heard(question):  # it must be told what earlier calls did
            await self.calls.settled(question.id)
        await asking.glance()
        half_of_another = link.mid_speech and not connection.has_heard(question)
        # In the middle of a turn the model cannot be told that its last picture is stale.
        misled = connection.mid_turn and connection.seen and asking.lacks_picture
        if half_of_another or misled:
            self.line.hang_up()
            return await self._connection_for(question, asking)
        connection.move_on()
        return connection

    def _notes_for(self, question: Question, asking: Asking, connection: Connection) -> list[str]:
        """Text in the middle of a turn would derail it, so there the notes wait for the next."""
        if connection.mid_turn or connection.has_heard(question):
            return []
        notes = self.line.take_notes()
        if not question.unasked and (effects := self._tools.effects(question.id)):
            notes.append(prompt.already_done(effects))
        if question.kept_s is not None:
            notes.append(prompt.asked_earlier(question.kept_s))
        if asking.lacks_picture:
            connection.seen = None
            notes.append(prompt.NO_PICTURE)
        return notes

    def _on_aside(self, aside: live.Cancelled | live.Called | Fault) -> None:
        match aside:
            case live.Cancelled():
                self.calls.cancel(aside.call_id, self.line.connection)
            case Fault() if aside.cause.lasting or aside.cause is Cause.OFFLINE:
                self.report(aside)
            case live.Called() if self._answered:
                self._afterthought.set()

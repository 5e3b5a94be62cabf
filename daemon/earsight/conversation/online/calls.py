"""Carries the model's calls to the tool runner, all at once, and their results back."""

import asyncio
from dataclasses import dataclass
from functools import partial

from earsight.config.settings import GeminiSettings
from earsight.conversation.online.connection import Connection
from earsight.conversation.online.pictures import Pictures
from earsight.conversation.online.reply import Answered
from earsight.conversation.question import Question
from earsight.live import Called, Cause, Fault
from earsight.ports import Call, Result, Tools

_REFUSALS_BEFORE_GIVING_UP = 32
_SETTLE_S = 2.1  # by then the runner has a result, or has promised to announce one
_REMEMBERED = 512


@dataclass(frozen=True)
class _Flight:
    call: Call
    question: str
    connection: Connection
    task: asyncio.Task[None]


class Calls:
    """A call outlives its connection: only the model's cancellation or a tap stops the work."""

    def __init__(self, tools: Tools, pictures: Pictures, settings: GeminiSettings) -> None:
        self._tools = tools
        self._pictures = pictures
        self._settings = settings
        self._flights: list[_Flight] = []

    def start(self, called: Called, question: Question, connection: Connection) -> None:
        earlier = [
            f for f in self._flights if f.question == question.id and f.connection is connection
        ]
        if any(f.call.id == called.call.id and not f.task.done() for f in earlier):
            return  # one answer serves both
        if len(earlier) >= self._settings.max_calls + _REFUSALS_BEFORE_GIVING_UP:
            raise Fault(Cause.DECLINED, "Gemini kept calling tools, so I stopped it.")
        allowed = len(earlier) < self._settings.max_calls
        task = connection.send_in_background(self._carry(called, question, connection, allowed))
        self._flights.append(flight := _Flight(called.call, question.id, connection, task))
        connection.cancellers.append((called.call.id, partial(self._cancel, flight)))
        del self._flights[:-_REMEMBERED]

    def stop(self) -> None:
        """Stop the calls that have no result yet. Those that were answered as pending go on."""
        for flight in self._flights:
            if not flight.task.done():
                self._cancel(flight)
        self._flights.clear()

    def awaits(self, question: str, tool: str) -> bool:
        """Whether this question has called the tool, and has no result yet."""
        flights = (f for f in self._flights if f.question == question)
        return any(f.call.name == tool and not f.task.done() for f in flights)

    async def settled(self, question: str) -> None:
        if tasks := [f.task for f in self._flights if f.question == question]:
            await asyncio.wait(tasks, timeout=_SETTLE_S)

    def _cancel(self, flight: _Flight) -> None:
        flight.task.cancel()
        self._tools.cancel(flight.call, flight.question)

    async def _carry(
        self, called: Called, question: Question, connection: Connection, allowed: bool
    ) -> None:
        if allowed:
            result = await self._tools.call(
                called.call, question.id, frame=question.frame, ask_first=question.is_old
            )
        else:
            most = self._settings.max_calls
            limit = f"Not done: a turn may make {most} calls. Do not retry; tell the wearer."
            result = Result({"error": limit})
        if result.images:
            await self._pictures.take_slot(result.images[-1].data)
            connection.seen = None
        assert connection.link
        took_a_turn = await connection.link.send_result(called.call, result)
        connection.post(Answered(called, result, took_a_turn))

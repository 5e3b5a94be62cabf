"""Carries the model's calls to the tool runner, all at once, and their results back."""

import asyncio
from dataclasses import dataclass
from functools import partial

from earsight.config.settings import GeminiSettings
from earsight.gemini.live import Called, Cause, LiveError
from earsight.i18n import msg
from earsight.live.connection import LiveConnection
from earsight.live.frames import FrameSender
from earsight.live.question import Question
from earsight.tools.runner import ToolRunner
from earsight.types import Call, QuestionFrame, Result

_REFUSALS_BEFORE_GIVING_UP = 32
_SETTLE_S = 2.1  # by then the runner has a result, or has promised to announce one


@dataclass(frozen=True)
class _StartedCall:
    call: Call
    question: str
    connection: LiveConnection
    task: asyncio.Task[None]


class ToolCalls:
    """A call outlives its connection: only the model's cancellation or a tap stops the work."""

    def __init__(self, tools: ToolRunner, frames: FrameSender, settings: GeminiSettings) -> None:
        self._tools = tools
        self._frames = frames
        self._settings = settings
        self._started: list[_StartedCall] = []

    def start(
        self, called: Called, question: Question, frame: QuestionFrame, connection: LiveConnection
    ) -> None:
        # A finished call matters only on its own connection, which it would keep in memory.
        self._started = [
            each for each in self._started if each.connection is connection or not each.task.done()
        ]
        earlier = [each for each in self._of(question.id) if each.connection is connection]
        if any(each.call.id == called.call.id and not each.task.done() for each in earlier):
            return  # one result serves both
        most = self._settings.max_calls
        if len(earlier) >= most + _REFUSALS_BEFORE_GIVING_UP:
            raise LiveError(Cause.DECLINED, msg("Gemini kept calling tools, so I stopped it."))

        async def run() -> None:
            if not await question.audio.stands():
                result = Result({"error": "Not done: the wearer interrupted."})
            elif len(earlier) < most:
                result = await self._tools.call(
                    called.call, question.id, frame=frame, ask_first=question.is_old
                )
            else:
                limit = f"Not done: a turn may make {most} calls. Do not retry; tell the wearer."
                result = Result({"error": limit})
            if result.images:
                await self._frames.take_slot(result.images[-1].data)
            await connection.send_result(called, result)

        task = connection.in_background(run())
        self._started.append(started := _StartedCall(called.call, question.id, connection, task))
        connection.on_cancel(called.call.id, partial(self._cancel, started))

    def stop(self) -> None:
        """Stop the calls that have no result yet. Those that were answered as pending go on."""
        for each in self._started:
            if not each.task.done():
                self._cancel(each)
        self._started.clear()

    def awaits(self, question: str, tool: str) -> bool:
        """Whether this question has called the tool, and has no result yet."""
        return any(each.call.name == tool and not each.task.done() for each in self._of(question))

    async def settled(self, question: str) -> None:
        if tasks := [each.task for each in self._of(question)]:
            await asyncio.wait(tasks, timeout=_SETTLE_S)

    def _of(self, question: str) -> list[_StartedCall]:
        return [each for each in self._started if each.question == question]

    def _cancel(self, started: _StartedCall) -> None:
        started.task.cancel()
        self._tools.cancel(started.call, started.question)

"""The one way to a tool. It answers promptly, and lets an effect happen once for each question."""

import asyncio
import logging
from collections import deque
from collections.abc import Collection, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from earsight.events import Bus, ToolCalled
from earsight.i18n import msg
from earsight.storage.calls import Outcome, ToolCall
from earsight.storage.errors import StoreError
from earsight.toolkit.tool import Effect
from earsight.tools import results
from earsight.tools.catalog import Catalog
from earsight.tools.job import Job
from earsight.tools.journal import Journal, JournalEntry, abridged
from earsight.types import Announcer, Approver, Call, Declaration, QuestionFrame, Result, ToolError
from earsight.vision.tool_camera import question_frame

log = logging.getLogger(__name__)

MAX_JOBS = 300
"""At once, counting those whose end the wearer has yet to hear. One turn can make 256 calls."""


class ToolRunner:
    def __init__(
        self, catalog: Catalog, journal: Journal, approver: Approver, announcer: Announcer, bus: Bus
    ) -> None:
        self._catalog = catalog
        self._journal = journal
        self._approver = approver
        self._announcer = announcer
        self._bus = bus
        self._live: dict[Job, asyncio.Task[None]] = {}
        self._ended: deque[Job] = deque(maxlen=MAX_JOBS)
        """Recent effects. The journal knows the older ones, and those from before a restart."""
        self._telling: set[asyncio.Task[None]] = set()
        self._closed = False

    def declarations(self) -> Sequence[Declaration]:
        return self._catalog.declarations()

    def briefing(self, *, with_tools: bool = True) -> str:
        """What the instruction must add about the tools, such as the skills at hand."""
        return self._catalog.briefing(with_tools=with_tools)

    async def call(
        self,
        call: Call,
        question: str,
        *,
        frame: QuestionFrame | None = None,
        wait_for_result: bool = False,
        ask_first: bool = False,
    ) -> Result:
        """Answer a call promptly; it never raises. Cancelling this wait does not stop the work.

        With `wait_for_result` it is never "pending": it waits for the approval and the outcome.
        With `ask_first`, any effect needs approval, whatever its policy.
        """
        try:
            planned = self._catalog.understand(call)
        except Exception as error:
            return await self._turn_down(call, question, error)
        must_confirm = ask_first and planned.plan.effect is not Effect.NONE
        standing = None if must_confirm else self._catalog.standing_approval(planned)
        job = Job(planned, question, standing, wait_for_result=wait_for_result)
        twin = self._twin_of(job)
        if twin and not twin.stopped:
            twin.call_ids.add(call.id)
            result = await twin.answer()
            await self._note(JournalEntry(question, twin.entry.tool, planned.arguments), result)
            return result
        if self._closed or len(self._live) + len(self._telling) >= MAX_JOBS:
            busy = ToolError(msg("No more calls can be taken just now."), retry=True)
            return await self._turn_down(call, question, busy)
        job.call_ids.add(call.id)
        self._live[job] = asyncio.create_task(self._work(job, frame, after=twin))
        return await job.answer()

    def cancel(self, call: Call, question: str) -> None:
        """Stop the work behind a call, if it is still going."""
        for job in self._live:
            if job.entry.question == question and call.id in job.call_ids:
                job.call_ids.remove(call.id)
                if not job.call_ids:  # else a repeat of it is still wanted
                    job.stop()

    def effects(self, question: str) -> Sequence[str]:
        """A line for each effect that this question has had or begun, for the model to read."""
        return [
            results.effect_line(job.entry)
            for job in self._claims(question)
            if job.planned.plan.effect is not Effect.NONE
        ]

    def forget(self, since: float) -> None:
        """Drop the results that are held in memory. The journal still stops a repeat."""
        self._ended.clear()
        for job in self._live:
            if job.began_at >= since and job.entry.tool != "forget":
                job.erase()

    def erase(self, questions: Collection[str]) -> None:
        """Stop the calls of these questions, and keep none of their words."""
        for job in [job for job in self._ended if job.entry.question in questions]:
            self._ended.remove(job)
        for job in self._live:
            if job.entry.question in questions and job.entry.tool != "forget":
                job.erase()

    async def run(self) -> None:
        """Tell what earlier runs left untold. Once cancelled, stop every call that is going."""
        try:
            with suppress(StoreError):
                for entry in await self._journal.left_untold():
                    await self._tell(entry, Result(results.stored_response(entry)))
            await asyncio.Event().wait()
        finally:
            self._closed = True
            for job in self._live:
                job.stop()
            for telling in self._telling:
                telling.cancel()
            if tasks := [*self._live.values(), *self._telling]:
                await asyncio.wait(tasks)

    def _claims(self, question: str) -> list[Job]:
        jobs = (*self._ended, *self._live)
        return [job for job in jobs if job.entry.question == question and job.entry.fingerprint]

    def _twin_of(self, job: Job) -> Job | None:
        claims = reversed(self._claims(job.entry.question))
        return next((c for c in claims if c.entry.fingerprint == job.entry.fingerprint), None)

    async def _work(self, job: Job, frame: QuestionFrame | None, after: Job | None) -> None:
        question_frame.set(frame)
        if after:  # it is being stopped, and only its end shows whether this one may run
            await after.ended.wait()
        result = await job.run(self._journal, self._approver)
        del self._live[job]
        if job.entry.fingerprint:
            self._ended.append(job)
        self._publish(job.entry)
        if job.entry.untold and not self._closed:
            self._in_background(self._tell(job.entry, result))

    def _in_background(self, telling: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(telling)
        self._telling.add(task)
        task.add_done_callback(self._telling.discard)

    async def _tell(self, call: JournalEntry | ToolCall, result: Result) -> None:
        await self._announcer.announce(results.announcement(call, result))
        with suppress(StoreError):
            await self._journal.mark_told(call.id)

    async def _turn_down(self, call: Call, question: str, error: Exception) -> Result:
        if not isinstance(error, ToolError):
            log.error("cannot plan %.128r", call.name, exc_info=error)
            error = ToolError(
                msg("It broke with an unexpected {error}.", error=type(error).__name__)
            )
        result = results.failure(error)
        await self._note(JournalEntry(question, call.name, call.arguments), result, Outcome.FAILED)
        return result

    async def _note(
        self, entry: JournalEntry, result: Result, outcome: Outcome = Outcome.REPEAT
    ) -> None:
        """Journal a call that had no job of its own."""
        entry.outcome, entry.response = outcome, result.response
        self._publish(entry)
        with suppress(StoreError):
            await self._journal.save(entry, sync=False)

    def _publish(self, entry: JournalEntry) -> None:
        self._bus.publish(ToolCalled(entry.tool[:128], abridged(entry.arguments), entry.outcome))

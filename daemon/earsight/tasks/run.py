"""Takes one task from wherever its row says it is to its end, and retries what may pass.

`sending` is written between connecting and sending a create, and cleared when Google names the
interaction or turns it away. A task that is found with it set may have been created, and Google has
no way to list interactions, so it ends as `unknown` and is never sent again.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from earsight.clock import now
from earsight.events import Bus
from earsight.gemini.interactions import (
    Interaction,
    InteractionError,
    InteractionRequest,
    Interactions,
    InteractionStatus,
    Reason,
)
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.costs import CostTracker, OverBudget, unreported
from earsight.storage.errors import StoreError
from earsight.storage.jobs import RECHECK_S
from earsight.tasks import wording
from earsight.tasks.outputs import Outputs
from earsight.tasks.requests import CAPPED, TaskRequests, may_look
from earsight.tasks.table import Task, TaskStatus, TaskTable
from earsight.toolkit.tool import clip
from earsight.tools.runner import ToolRunner
from earsight.types import Announcement, Call, QuestionFrame, Result, ToolError
from earsight.waits import backoff_s

log = logging.getLogger(__name__)

LONGEST_WORK_S = 90 * 60
"""For one interaction. Google gives Deep Research an hour."""
LONGEST_POLL_GAP_S = 10
MOST_ROUNDS = 25
MOST_CALLS = 32
SHUTDOWN_GRACE_S = 2

_LASTING = (Reason.QUOTA, Reason.ACCESS)

OUTAGE_S = 7 * 86_400
LONGEST_WAIT_S = 60
MOST_MISSES = 8
"""A new id can be unknown to Google for a while, and has been known to stay so."""

_TURNED_AWAY = (Reason.OFFLINE, Reason.BUSY, Reason.QUOTA)


@dataclass(frozen=True)
class TaskContext:
    service: Interactions
    table: TaskTable
    requests: TaskRequests
    outputs: Outputs
    tools: ToolRunner
    problems: Problems
    budget: CostTracker
    bus: Bus


class _Ended(Exception):
    def __init__(self, status: TaskStatus, message: str, fix: str = "") -> None:
        self.status = status
        self.message = message
        self.fix = fix


class TaskRun:
    """It is also the `CreateLog` of its own creates."""

    def __init__(
        self, task: Task, context: TaskContext, tell: Callable[[Announcement], None]
    ) -> None:
        self._task = task
        self._context = context
        self._table = context.table
        self._tell = tell
        self._told_of_delay = False
        self._so_far = task.result
        """The text of the rounds that were paused in mid-answer."""
        self._accounted_for = asyncio.Event()
        self._accounted_for.set()

    async def run(self) -> None:
        """Raises only `StoreError`, after which a new run can take over."""
        try:
            await self._wait_for_budget()
            with self._context.budget.reserved(self._task.spec.kind):
                await self._follow()
        except _Ended as ended:
            await self._give_up(ended)
        except ToolError as error:
            await self._give_up(_Ended(TaskStatus.FAILED, str(error)))
        except StoreError:
            raise
        except Exception:
            log.exception("task %d failed unexpectedly", self._task.id)
            await self._give_up(
                _Ended(TaskStatus.FAILED, msg("Something broke here."), "See the log.")
            )

    async def sending(self) -> None:
        self._accounted_for.clear()
        await self._update(sending=True)
        if not self._task.open:
            raise _Ended(TaskStatus.CANCELLED, msg("It was cancelled in time."))

    async def named(self, id: str, environment: str) -> None:
        self._task = await self._table.taken(
            self._task,
            [("interaction", id), ("run", id), *self._own(environment)],
            status=TaskStatus.RUNNING,
            note="",
            sending=False,
            rounds=self._task.rounds + 1,
            interaction=id,
            environment=environment or self._task.environment,
            result=self._so_far,
        )
        self._accounted_for.set()

    async def _wait_for_budget(self) -> None:
        while not (self._task.rounds or self._task.sending):
            try:
                self._context.budget.afford(self._task.spec.kind)
                return
            except OverBudget as over:
                await self._wait_to_retry(InteractionError.over_budget(over), RECHECK_S)

    async def _follow(self) -> None:
        if self._task.sending:
            raise _Ended(TaskStatus.UNKNOWN, msg("The device stopped just as it was being sent."))
        reply = await self._poll() if self._task.interaction else await self._open()
        while (reply := await self._settled(reply)).phase in (
            InteractionStatus.CALLING,
            InteractionStatus.PAUSED,
        ):
            if self._task.rounds >= MOST_ROUNDS:
                raise _Ended(
                    TaskStatus.FAILED,
                    msg("It had no answer after {limit} rounds.", limit=MOST_ROUNDS),
                )
            if not (reply.calls or reply.continuation):
                raise _Ended(TaskStatus.FAILED, msg("Gemini paused without saying for what."))
            if reply.phase is InteractionStatus.PAUSED:
                self._so_far += reply.text
            results = await self._answer(reply.calls)
            request = self._context.requests.round(self._task)
            reply = await self._create(
                replace(request, results=results, continuation=reply.continuation)
            )
        await self._finish(reply)

    async def _open(self) -> Interaction:
        requests = self._context.requests
        request = await requests.opening(self._task, chained=True)
        try:
            return await self._create(request)
        except _Ended as ended:
            cause = ended.__cause__
            if not (
                request.previous
                and isinstance(cause, InteractionError)
                and cause.reason is Reason.GONE
            ):
                raise
        return await self._create(await requests.opening(self._task, chained=False))

    async def _create(self, request: InteractionRequest) -> Interaction:
        retries, rounds = Retries(), self._task.rounds
        while True:
            try:
                reply = await self._send(request)
            except InteractionError as failure:
                if self._task.rounds > rounds:  # its stream was cut, but its id is known
                    return await self._poll()
                if (wait_s := retries.after_create(failure)) is None:
                    status = TaskStatus.UNKNOWN if self._task.sending else TaskStatus.FAILED
                    raise _Ended(status, failure.message, failure.fix) from failure
                await self._wait_to_retry(failure, wait_s)
                continue
            if self._task.sending and reply.phase is InteractionStatus.WORKING:
                raise _Ended(TaskStatus.UNKNOWN, msg("Gemini did not say where to find it."))
            self._context.problems.clear("tasks")
            return reply

    async def _send(self, request: InteractionRequest) -> Interaction:
        """When cancelled it stays for the id: without one, the work cannot be found or stopped."""
        attempt = asyncio.create_task(self._attempt(request))
        try:
            return await asyncio.shield(attempt)
        except asyncio.CancelledError:
            with suppress(TimeoutError, StoreError):
                shutting_down = (await self._table.get(self._task.id)).open
                async with asyncio.timeout(SHUTDOWN_GRACE_S if shutting_down else None):
                    await self._accounted_for.wait()
            raise
        finally:
            attempt.cancel()

    async def _attempt(self, request: InteractionRequest) -> Interaction:
        try:
            return await self._context.service.create(request, self)
        except InteractionError as failure:
            if self._task.sending and failure.reason is not Reason.IN_DOUBT:
                await self._update(sending=False)
            raise
        finally:
            self._accounted_for.set()

    async def _settled(self, reply: Interaction) -> Interaction:
        deadline = now() + LONGEST_WORK_S
        for polls in count(1):
            if reply.environment and reply.environment != self._task.environment:
                self._task = await self._table.taken(
                    self._task, self._own(reply.environment), environment=reply.environment
                )
            if reply.phase is not InteractionStatus.WORKING:
                break
            await self._note(clip(" ".join(reply.progress.split()), 300))
            if now() > deadline:
                raise _Ended(
                    TaskStatus.FAILED,
                    msg("It took over {number} minutes.", number=LONGEST_WORK_S // 60),
                )
            await asyncio.sleep(backoff_s(polls + 1, longest_s=LONGEST_POLL_GAP_S))
            reply = await self._poll()
        await self._table.mark_stopped(self._task.interaction)
        return reply

    async def _poll(self) -> Interaction:
        retries, task = Retries(), self._task
        while True:
            try:
                reply = await self._context.service.get(task.interaction, task.spec.kind)
            except InteractionError as failure:
                if (wait_s := retries.after_poll(failure)) is None:
                    raise _Ended(TaskStatus.UNKNOWN, failure.message, failure.fix) from failure
                await self._wait_to_retry(failure, wait_s)
            else:
                self._context.problems.clear("tasks")
                return reply

    async def _wait_to_retry(self, failure: InteractionError, wait_s: float) -> None:
        self._context.problems.report("tasks", failure.message, failure.fix)
        await self._note(failure.message)
        unstarted = failure.reason is Reason.OFFLINE and not self._task.rounds
        if not self._told_of_delay and (unstarted or failure.reason in _LASTING):
            self._told_of_delay = True
            self._tell(wording.delay(self._task, failure.message))
        await asyncio.sleep(wait_s)

    async def _answer(self, calls: Sequence[Call]) -> list[tuple[Call, Result]]:
        """One at a time, in order, so that the wearer is asked about one thing at a time."""
        tools, question = self._context.tools, self._task.question
        declared = {each.name for each in self._context.requests.functions(self._task)}
        results = []
        for number, call in enumerate(calls):
            if call.name not in declared:
                result = Result({"error": "This task has no such tool."})
            elif number >= MOST_CALLS:
                result = Result({"error": f"Not done: a round may make {MOST_CALLS} calls."})
            else:
                await self._note(f"Using {call.name}.")
                frame = QuestionFrame(fixed=not may_look(self._task))
                try:
                    result = await tools.call(call, question, frame=frame, wait_for_result=True)
                except asyncio.CancelledError:
                    tools.cancel(call, question)
                    raise
            results.append((call, result))
        return results

    async def _finish(self, reply: Interaction) -> None:
        task, text = self._task, (self._so_far + reply.text).strip()
        made = reply.media if task.spec.kind in ("image", "music") else text or reply.media
        if reply.phase is InteractionStatus.CANCELLED:
            raise _Ended(TaskStatus.CANCELLED, msg("It was stopped at Google."))
        if reply.phase is InteractionStatus.CAPPED and not made:
            raise _Ended(TaskStatus.FAILED, CAPPED)
        if reply.phase is InteractionStatus.FAILED or not made:
            said = reply.error or clip(text, 300)
            raise _Ended(
                TaskStatus.FAILED,
                msg("Gemini gave no result: {said}", said=said)
                if said
                else msg("Gemini gave no result."),
            )
        files = await self._context.outputs.save(task, reply.media)
        await self._table.end(
            task.id,
            TaskStatus.COMPLETED,
            CAPPED if reply.phase is InteractionStatus.CAPPED or reply.error else "",
            result=text or msg("Saved as {files}.", files=", ".join(files)),
            sources=list(reply.sources),
            files=files,
        )

    async def _give_up(self, ended: _Ended) -> None:
        if ended.status is TaskStatus.UNKNOWN:
            self._context.bus.publish(unreported(self._task.spec.kind))
        if ended.fix:
            self._context.problems.report("tasks", ended.message, ended.fix)
        await self._table.end(self._task.id, ended.status, f"{ended.message} {ended.fix}".strip())

    def _own(self, environment: str) -> list[tuple[str, str]]:
        """A saved agent's environment outlives its tasks."""
        return [] if self._task.spec.agent else [("environment", environment)]

    async def _note(self, note: str) -> None:
        if note != self._task.note:
            await self._update(note=note)

    async def _update(self, **fields: object) -> None:
        self._task = await self._table.update(self._task.id, **fields)


@dataclass
class Retries:
    """For one run of failures. Each method gives the wait before another try, or None."""

    failures: int = 0
    misses: int = 0
    waited_s: float = 0

    def after_create(self, failure: InteractionError) -> float | None:
        """Only what Google has surely not taken is sent again."""
        return self._wait(failure) if failure.reason in _TURNED_AWAY else None

    def after_poll(self, failure: InteractionError) -> float | None:
        """The work is paid for, so it is not given up over a key that can be put right."""
        self.misses += failure.reason in (Reason.GONE, Reason.REFUSED)
        return self._wait(failure) if self.misses < MOST_MISSES else None

    def _wait(self, failure: InteractionError) -> float | None:
        if self.waited_s >= OUTAGE_S:
            return None
        self.failures += 1
        wait_s = max(failure.wait_s, backoff_s(self.failures + 2, longest_s=LONGEST_WAIT_S))
        self.waited_s += wait_s
        return wait_s

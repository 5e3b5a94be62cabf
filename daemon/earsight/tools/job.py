"""The life of one call: journal it, get it approved, run it, journal how it ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from earsight import clock
from earsight.i18n import msg
from earsight.storage.calls import Outcome, ToolCall, dictated
from earsight.storage.errors import StoreError
from earsight.text import well_formed
from earsight.toolkit.tool import Effect, PlannedCall, Transaction
from earsight.tools import results
from earsight.tools.journal import Journal, JournalEntry
from earsight.types import Action, Approver, Result, ToolError, Verdict

log = logging.getLogger(__name__)

T = TypeVar("T")


class _Stopped(Exception):
    pass


class Job:
    """`run` is never cancelled, so the journal stays true. `stop` ends only the step in hand."""

    def __init__(
        self, planned: PlannedCall, question: str, approved_by: str | None, *, wait_for_result: bool
    ) -> None:
        self.planned = planned
        self._wait_for_result = wait_for_result
        self.once = planned.plan.effect is not Effect.NONE or approved_by is None
        """A repeat must not run it, or ask the wearer, again."""
        fingerprint = planned.fingerprint if self.once else None
        self.entry = JournalEntry(
            question, planned.tool.name, planned.arguments, fingerprint, approved_by or ""
        )
        self.call_ids: set[str] = set()
        """The calls that want it: the first and its repeats, less those that were cancelled."""
        self.began_at = clock.stamp()
        self.erased = False
        self.stopped = False
        self.deferred = False
        """The model was told that it is pending, so the wearer must be told how it ends."""
        self.result: Result | None = None
        self.ended = asyncio.Event()
        self._interim = results.RUNNING
        self._answerable = asyncio.Event()
        self._step: asyncio.Future[Any] | None = None

    async def answer(self) -> Result:
        await self._answerable.wait()
        return self.result or self._interim

    def stop(self) -> None:
        self.stopped = True
        if self._step:
            self._step.cancel()

    def erase(self) -> None:
        """Keep and tell only that it may have happened. A task stops its own calls."""
        self.erased = True
        if not self._wait_for_result:
            self.stop()

    async def run(self, journal: Journal, approver: Approver) -> Result:
        deferral = asyncio.get_running_loop().call_later(self.planned.tool.patience_s, self._defer)
        try:
            result = await self._perform(journal, approver)
        except Exception as error:
            result = self._fail(error, journal)
        deferral.cancel()
        result = replace(result, response=well_formed(result.response))
        entry = self.entry
        entry.response = result.response
        withdrawn = entry.outcome is Outcome.CANCELLED and not self.call_ids
        entry.untold = (self.deferred and not withdrawn) or entry.outcome is Outcome.UNKNOWN
        entry.untold |= bool(result.announcement) and not dictated.get()
        entry.untold &= not result.announces_itself
        if self.erased:
            entry.arguments, entry.response = {}, None
            entry.untold = entry.outcome is Outcome.UNKNOWN
        self.result = result
        if self.planned.plan.effect is not Effect.OUTSIDE:
            # Its effect is written, and the sync below ends long before a reply can be spoken.
            self._answerable.set()
            await asyncio.sleep(0)  # the answer leaves before the store's thread wants the GIL
        with suppress(StoreError):  # it has happened, whether or not that can be written down
            await journal.save(entry, sync=self.once)
        self._answerable.set()
        self.ended.set()
        return result

    async def _perform(self, journal: Journal, approver: Approver) -> Result:
        entry, plan = self.entry, self.planned.plan
        has_steps_before = plan.prepare or not entry.approved_by
        if self.once and has_steps_before and (earlier := await journal.earlier(entry)):
            return self._as_repeat_of(earlier)
        action = await self._stoppably(plan.prepare) if plan.prepare else None
        if action and action.must_ask:
            entry.approved_by = ""
        entry.untold = True  # should the daemon die from here on, its next start will say so
        if not entry.approved_by:
            await journal.save(entry)
            await self._get_approval(approver, action or self.planned.action)
        if isinstance(plan.run, Transaction):
            return await self._commit(journal, plan.run)
        if self.once and (earlier := await self._begin(journal)):
            return self._as_repeat_of(earlier)
        stoppable = plan.stoppable and plan.effect is not Effect.LOCAL
        output = await (self._stoppably(plan.run) if stoppable else plan.run())
        entry.outcome = Outcome.DONE
        return output if isinstance(output, Result) else Result({"output": output})

    async def _get_approval(self, approver: Approver, action: Action) -> None:
        entry, planned = self.entry, self.planned

        async def ask() -> Verdict:
            # In one step with asking, so that the request is open by the time the model is told.
            self._interim = results.ASKING
            self._defer()
            return await approver.ask(entry.tool, planned.arguments, action)

        verdict = await self._stoppably(ask)
        self._interim = results.RUNNING
        if not verdict.approved:
            entry.outcome = Outcome.REFUSED
            raise ToolError(verdict.reason or msg("It was refused."))
        entry.approved_by = verdict.by

    def _as_repeat_of(self, earlier: ToolCall) -> Result:
        entry = self.entry
        entry.outcome, entry.fingerprint, entry.approved_by = Outcome.REPEAT, None, ""
        return Result(results.stored_response(earlier))

    async def _commit(self, journal: Journal, transaction: Transaction) -> Result:
        if self.stopped:
            raise _Stopped
        self.entry.outcome = Outcome.RUNNING
        if earlier := await journal.commit(self.entry, transaction.work):
            return self._as_repeat_of(earlier)
        self.entry.outcome = Outcome.DONE
        transaction.then()
        return Result(self.entry.response or {})

    async def _begin(self, journal: Journal) -> ToolCall | None:
        """Write down that it runs, unless the journal shows that it already has."""
        self.entry.outcome = Outcome.RUNNING
        try:
            # After a power cut, only an effect that cannot be undone has to be found here.
            sync = self.planned.plan.effect is not Effect.LOCAL
            earlier = await journal.begin(self.entry, sync=sync)
            if self.stopped and not earlier:
                raise _Stopped
        except (StoreError, _Stopped):
            self.entry.outcome = Outcome.WAITING
            raise
        return earlier

    async def _stoppably(self, step: Callable[[], Awaitable[T]]) -> T:
        if self.stopped:
            raise _Stopped
        self._step = future = asyncio.ensure_future(step())
        await asyncio.wait([future])
        if future.cancelled():
            raise _Stopped
        return future.result()

    def _defer(self) -> None:
        if not self._wait_for_result:
            self.deferred = True
            self._answerable.set()

    def _fail(self, cause: Exception, journal: Journal) -> Result:
        entry = self.entry
        began = entry.outcome is Outcome.RUNNING
        outcome = Outcome.REFUSED if entry.outcome is Outcome.REFUSED else Outcome.FAILED
        match cause:
            case ToolError():
                error = cause
            case _Stopped() if began:
                outcome, error = Outcome.UNKNOWN, results.INTERRUPTED
            case _Stopped():
                outcome, error = Outcome.CANCELLED, results.NEVER_BEGAN
            case StoreError():
                journal.report(cause)
                error = ToolError(msg("Nothing can be saved: {cause}.", cause=cause), retry=True)
            case _:
                log.error("%s failed", entry.tool, exc_info=cause)
                error = ToolError(
                    msg("It broke with an unexpected {error}.", error=type(cause).__name__)
                )
        entry.outcome = outcome
        if error.retry:
            entry.fingerprint = None
        return results.failure(error)

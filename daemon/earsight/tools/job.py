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
        self, intent: PlannedCall, question: str, approved_by: str | None, *, wait_for_result: bool
    ) -> None:
        self.intent = intent
        self._wait_for_result = wait_for_result
        self.once = intent.plan.effect is not Effect.NONE or approved_by is None
        """A repeat must not run it, or ask the wearer, again."""
        fingerprint = intent.fingerprint if self.once else None
        self.draft = JournalEntry(
            question, intent.tool.name, intent.arguments, fingerprint, approved_by or ""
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
        impatience = asyncio.get_running_loop().call_later(self.intent.tool.patience_s, self._defer)
        try:
            result = await self._perform(journal, approver)
        except Exception as error:
            result = self._fail(error, journal)
        impatience.cancel()
        result = replace(result, response=well_formed(result.response))
        draft = self.draft
        draft.response = result.response
        withdrawn = draft.outcome is Outcome.CANCELLED and not self.call_ids
        draft.untold = (self.deferred and not withdrawn) or draft.outcome is Outcome.UNKNOWN
        draft.untold |= bool(result.announcement) and not dictated.get()
        draft.untold &= not result.announces_itself
        if self.erased:
            draft.arguments, draft.response = {}, None
            draft.untold = draft.outcome is Outcome.UNKNOWN
        self.result = result
        if self.intent.plan.effect is not Effect.OUTSIDE:
            # Its effect is written, and the sync below ends long before a reply can be spoken.
            self._answerable.set()
            await asyncio.sleep(0)  # the answer leaves before the store's thread wants the GIL
        with suppress(StoreError):  # it has happened, whether or not that can be written down
            await journal.save(draft, sync=self.once)
        self._answerable.set()
        self.ended.set()
        return result

    async def _perform(self, journal: Journal, approver: Approver) -> Result:
        draft, plan = self.draft, self.intent.plan
        has_prelude = plan.prepare or not draft.approved_by
        if self.once and has_prelude and (earlier := await journal.earlier(draft)):
            return self._as_repeat_of(earlier)
        action = await self._stoppably(plan.prepare) if plan.prepare else None
        if action and action.must_ask:
            draft.approved_by = ""
        draft.untold = True  # should the daemon die from here on, its next start will say so
        if not draft.approved_by:
            await journal.save(draft)
            await self._get_approval(approver, action or self.intent.action)
        if isinstance(plan.run, Transaction):
            return await self._commit(journal, plan.run)
        if self.once and (earlier := await self._begin(journal)):
            return self._as_repeat_of(earlier)
        stoppable = plan.stoppable and plan.effect is not Effect.LOCAL
        output = await (self._stoppably(plan.run) if stoppable else plan.run())
        draft.outcome = Outcome.DONE
        return output if isinstance(output, Result) else Result({"output": output})

    async def _get_approval(self, approver: Approver, action: Action) -> None:
        draft, intent = self.draft, self.intent

        async def ask() -> Verdict:
            # In one step with asking, so that the request is open by the time the model is told.
            self._interim = results.ASKING
            self._defer()
            return await approver.ask(draft.tool, intent.arguments, action)

        verdict = await self._stoppably(ask)
        self._interim = results.RUNNING
        if not verdict.approved:
            draft.outcome = Outcome.REFUSED
            raise ToolError(verdict.reason or msg("It was refused."))
        draft.approved_by = verdict.by

    def _as_repeat_of(self, earlier: ToolCall) -> Result:
        draft = self.draft
        draft.outcome, draft.fingerprint, draft.approved_by = Outcome.REPEAT, None, ""
        return Result(results.stored_response(earlier))

    async def _commit(self, journal: Journal, transaction: Transaction) -> Result:
        if self.stopped:
            raise _Stopped
        self.draft.outcome = Outcome.RUNNING
        if earlier := await journal.commit(self.draft, transaction.work):
            return self._as_repeat_of(earlier)
        self.draft.outcome = Outcome.DONE
        transaction.then()
        return Result(self.draft.response or {})

    async def _begin(self, journal: Journal) -> ToolCall | None:
        """Write down that it runs, unless the journal shows that it already has."""
        self.draft.outcome = Outcome.RUNNING
        try:
            # After a power cut, only an effect that cannot be undone has to be found here.
            sync = self.intent.plan.effect is not Effect.LOCAL
            earlier = await journal.begin(self.draft, sync=sync)
            if self.stopped and not earlier:
                raise _Stopped
        except (StoreError, _Stopped):
            self.draft.outcome = Outcome.WAITING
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
        draft = self.draft
        began = draft.outcome is Outcome.RUNNING
        outcome = Outcome.REFUSED if draft.outcome is Outcome.REFUSED else Outcome.FAILED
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
                log.error("%s failed", draft.tool, exc_info=cause)
                error = ToolError(
                    msg("It broke with an unexpected {error}.", error=type(cause).__name__)
                )
        draft.outcome = outcome
        if error.retry:
            draft.fingerprint = None
        return results.failure(error)

"""Stops what ended tasks left running at Google, and in time deletes what they left stored."""

import asyncio
import sqlite3
from contextlib import suppress

from earsight import clock
from earsight.backoff import backoff_s
from earsight.interactions import Failure, Interactions, Reason
from earsight.problems import Problems
from earsight.store import Store
from earsight.store.chores import Chore

LONGEST_WAIT_S = 900
ERASURE_WAIT_S = 5
GOOGLE_KEEPS_S = 55 * 86_400

# Each thing that no open task uses or follows up, and when the last to use it ended.
_UNWANTED = """
    SELECT what, name, max(ended_at) AS ended_at, json_extract(spec, '$.kind') AS kind,
        max(erased) AS erased
    FROM held_at_google JOIN tasks ON tasks.id = task
    GROUP BY what, name
    HAVING NOT max(ended_at IS NULL OR (what != 'run' AND task IN (
        SELECT coalesce(json_extract(spec, '$.after'), 0) FROM tasks WHERE ended_at IS NULL
    )))
    ORDER BY what != 'run'
"""


class Cleanup(Chore):
    def __init__(
        self, store: Store, problems: Problems, service: Interactions, keep_s: float
    ) -> None:
        super().__init__(store, problems)
        self._service = service
        self._keep_s = keep_s
        self._failures = 0
        self._swept = asyncio.Event()

    async def erased_left(self) -> int:
        """How much Google holds of erased tasks, after a sweep or a short wait for one."""
        sql = """SELECT 1 FROM held_at_google JOIN tasks ON tasks.id = task
                 WHERE erased AND what != 'run'"""
        if not await self._store.execute(sql):
            return 0
        with suppress(TimeoutError):
            async with asyncio.timeout(ERASURE_WAIT_S):
                for _ in range(2):  # one that is under way may have begun before the erasure
                    self._swept.clear()
                    self.reconsider()
                    await self._swept.wait()
        return len(await self._store.execute(sql))

    async def _do_what_is_due(self) -> float | None:
        try:
            return await self._sweep()
        finally:
            self._swept.set()

    async def _sweep(self) -> float | None:
        waits = []
        failure = None
        for held in await self._store.execute(_UNWANTED):
            age_s = clock.age(held["ended_at"])
            if held["what"] != "run" and not held["erased"] and age_s < self._keep_s:
                waits.append(min(self._keep_s - age_s, LONGEST_WAIT_S))
                continue
            try:
                if age_s < GOOGLE_KEEPS_S:
                    await self._remove(held)
            except Failure as error:
                failure = error
                if failure.reason is Reason.REFUSED:  # the others may still go
                    continue
                break
            sql = "DELETE FROM held_at_google WHERE what = ? AND name = ?"
            await self._store.execute(sql, held["what"], held["name"])
        if failure:
            self._failures += 1
            message = f"A finished task could not be cleared from Google yet. {failure.message}"
            self._problems.report("task_cleanup", message, failure.fix)
            return max(failure.wait_s, backoff_s(self._failures + 4, longest_s=LONGEST_WAIT_S))
        self._failures = 0
        self._problems.clear("task_cleanup")
        return min(waits, default=None)

    async def _remove(self, held: sqlite3.Row) -> None:
        if held["what"] == "run":
            await self._service.cancel(held["name"], held["kind"])
        else:
            await self._service.delete(held["what"], held["name"])

"""What tasks leave at Google: saved agents, and the rest, which is stopped and in time deleted."""

import asyncio
import sqlite3
from contextlib import suppress

from earsight import clock
from earsight.gemini.interactions import InteractionError, Interactions, Reason
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.jobs import StoreJob
from earsight.types import NotFound, ToolError
from earsight.waits import backoff_s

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


class Cleanup(StoreJob):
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
        for row in await self._store.execute(_UNWANTED):
            age_s = clock.age(row["ended_at"])
            if row["what"] != "run" and not row["erased"] and age_s < self._keep_s:
                waits.append(min(self._keep_s - age_s, LONGEST_WAIT_S))
                continue
            try:
                if age_s < GOOGLE_KEEPS_S:
                    await self._remove(row)
            except InteractionError as error:
                failure = error
                if failure.reason is Reason.REFUSED:  # the others may still go
                    continue
                break
            sql = "DELETE FROM held_at_google WHERE what = ? AND name = ?"
            await self._store.execute(sql, row["what"], row["name"])
        if failure:
            self._failures += 1
            message = msg(
                "A finished task could not be cleared from Google yet. {message}",
                message=failure.message,
            )
            self._problems.report("task_cleanup", message, failure.fix)
            return max(failure.wait_s, backoff_s(self._failures + 4, longest_s=LONGEST_WAIT_S))
        self._failures = 0
        self._problems.clear("task_cleanup")
        return min(waits, default=None)

    async def _remove(self, row: sqlite3.Row) -> None:
        if row["what"] == "run":
            await self._service.cancel(row["name"], row["kind"])
        else:
            await self._service.delete(row["what"], row["name"])


class Agents:
    def __init__(self, store: Store, service: Interactions) -> None:
        self._store = store
        self._service = service

    async def names(self) -> list[str]:
        return [name for (name,) in await self._store.execute("SELECT name FROM agents ORDER BY 1")]

    async def environment_of(self, name: str) -> str:
        rows = await self._store.execute("SELECT environment FROM agents WHERE name = ?", name)
        if not rows:
            raise NotFound(msg("No agent is saved as {name}.", name=name))
        return str(rows[0][0])

    async def save(self, name: str, environment: str) -> None:
        if name in await self.names():
            raise ToolError(msg("An agent is saved as {name} already.", name=name))
        copy = await self._service.save_agent(name, environment)
        await self._store.execute("INSERT INTO agents VALUES (?, ?)", name, copy)

    async def delete(self, name: str) -> None:
        environment = await self.environment_of(name)
        await self._service.delete("agent", name)
        if environment:
            await self._service.delete("environment", environment)
        await self._store.execute("DELETE FROM agents WHERE name = ?", name)

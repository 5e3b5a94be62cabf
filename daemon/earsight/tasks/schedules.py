"""Tasks that start by themselves. However many times were missed, one task makes up for them."""

import sqlite3
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from earsight import clock
from earsight.clock import iso_time
from earsight.clock.timeline import DAY_S, ClockFault, Timeline
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.storage.changes import added_recently, delete, delete_rows, insert, insert_row
from earsight.storage.database import Store
from earsight.storage.jobs import RECHECK_S, StoreJob
from earsight.tasks import table
from earsight.tasks.spec import TaskSpec
from earsight.timers.recurrence import Recurrence
from earsight.toolkit.tool import clip
from earsight.types import Action, NotFound, ToolError

MAX_SCHEDULES = 50
LEAST_GAP_S = 3600
_ROUNDING_S = 0.01


class Schedules(StoreJob):
    def __init__(self, store: Store, problems: Problems, on_new_task: Callable[[], None]) -> None:
        super().__init__(store, problems)
        self._on_new_task = on_new_task

    async def add(self, spec: TaskSpec, repeat: str, *, undoable: bool = False) -> dict[str, Any]:
        def add(db: sqlite3.Connection) -> dict[str, Any]:
            row = {"spec": spec.model_dump_json(), "repeat": repeat, "last_at": clock.stamp()}
            row["repeat_from"] = (now := clock.local()).isoformat()
            if not next_moment(repeat, now):
                raise ToolError(msg("That schedule would never come due."), retry=True)
            if undoable:
                id = insert_row(
                    db, msg("Scheduled {request}", request=spec.request), "schedules", row
                )
            else:
                id = insert(db, "schedules", row)
            require_room(db)
            return _shown(_row(db, id))

        schedule = await self._store.transact(add)
        self.reconsider()
        return schedule

    async def all(self) -> list[dict[str, Any]]:
        return await self._store.transact(
            lambda db: [*map(_shown, db.execute("SELECT * FROM schedules"))]
        )

    async def cancellation(self, id: int) -> Action:
        """What it would mean for the model to cancel one."""

        def read(db: sqlite3.Connection) -> Action:
            shown, recent = _shown(_row(db, id)), added_recently(db, "schedules", id)
            subject = f"{shown['repeat']}, {clip(shown['request'], 200)}"
            return Action(msg("end the schedule"), subject, prose=True, must_ask=not recent)

        return await self._store.transact(read)

    async def cancel(self, id: int, *, undoable: bool = False) -> None:
        def cancel(db: sqlite3.Connection) -> None:
            row = _row(db, id)
            if undoable:
                delete_rows(
                    db,
                    msg("Unscheduled {request}", request=_shown(row)["request"]),
                    "schedules",
                    [row],
                )
            else:
                delete(db, "schedules", [id])

        await self._store.transact(cancel)

    async def _do_what_is_due(self) -> float | None:
        time.tzset()
        started, waits = await self._store.transact(_start_what_is_due)
        if started:
            self._on_new_task()
        return min(RECHECK_S, *waits) if waits else None


def require_room(db: sqlite3.Connection) -> None:
    if db.execute("SELECT count(*) FROM schedules").fetchone()[0] > MAX_SCHEDULES:
        raise ToolError(msg("There are {limit} schedules already.", limit=MAX_SCHEDULES))


def next_moment(repeat: str, after: datetime, start: datetime | None = None) -> datetime | None:
    """Raises `ToolError` if `repeat` is not understood, or is not fit for a task."""
    recurrence = Recurrence.parse(repeat)
    if not recurrence.has_time:
        raise ToolError("Give repeat a time of day, as in weekdays 07:30.", retry=True)
    if recurrence.least_gap_s < LEAST_GAP_S:
        raise ToolError(
            msg("A task can repeat at most every hour, since each is paid for."), retry=True
        )
    return recurrence.after(after, min(start or after, after))  # the clock may have been ahead


def _row(db: sqlite3.Connection, id: int) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone()
    if not row:
        raise NotFound(msg("There is no schedule {id}.", id=id))
    return row


def _start_what_is_due(db: sqlite3.Connection) -> tuple[bool, list[float]]:
    """In one transaction, so that a crash can neither skip a task nor start it twice."""
    timeline, started, waits = clock.read(), False, []
    rows = db.execute("SELECT * FROM schedules").fetchall()
    if rows and (timeline.fault is ClockFault.UNSET or timeline.time_of_day != timeline.wall):
        return False, [RECHECK_S]  # nobody knows what time of day it is
    for row in rows:
        if (due_at := _due_at(row, timeline)) is None:  # it was set to end, and has
            delete(db, "schedules", [row["id"]])
            continue
        wait_s = due_at - timeline.wall
        waits.append(wait_s if wait_s > 0 else RECHECK_S)
        if wait_s > 0:
            continue
        db.execute("UPDATE schedules SET last_at = ? WHERE id = ?", (timeline.stamp, row["id"]))
        # Results that nobody is there to hear would pile up, each one paid for.
        unheard = "SELECT 1 FROM tasks WHERE schedule = ? AND NOT told"
        if not db.execute(unheard, [row["id"]]).fetchone():
            table.insert(db, TaskSpec.model_validate_json(row["spec"]), schedule=row["id"])
            started = True
    return started, waits


def _due_at(row: sqlite3.Row, timeline: Timeline) -> float | None:
    # By its age, so that a wrong clock leaves no schedule in another year.
    last_at = timeline.wall - timeline.age(row["last_at"])
    if last_at < (shown := timeline.shown(row["last_at"])) < last_at + DAY_S:
        last_at = shown  # a clock that is set back must not repeat a task
    # In the hour that autumn repeats, the next moment must not lie in its first pass.
    last = datetime.fromtimestamp(last_at + _ROUNDING_S)
    start = datetime.fromisoformat(row["repeat_from"]) if row["repeat_from"] else None
    moment = next_moment(row["repeat"], last, start)
    return moment.replace(fold=last.fold).timestamp() if moment else None


def _shown(row: sqlite3.Row) -> dict[str, Any]:
    spec = TaskSpec.model_validate_json(row["spec"])
    due_at = _due_at(row, clock.read())
    when = {"repeat": row["repeat"], "next_at": due_at and iso_time(due_at)}
    return {"id": row["id"], "request": spec.request, "kind": spec.kind} | when

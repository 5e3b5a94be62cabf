"""Tasks that start by themselves. However many times were missed, one task makes up for them."""

import re
import sqlite3
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from datetime import time as time_of_day
from typing import Any

from earsight import clock
from earsight.clock import iso_time
from earsight.clock.timeline import DAY_S, Doubt, Timeline
from earsight.problems import Problems
from earsight.storage.changes import added_recently, delete, delete_rows, insert, insert_row
from earsight.storage.database import Store
from earsight.storage.jobs import RECHECK_S, StoreJob
from earsight.tasks import table
from earsight.tasks.spec import TaskSpec
from earsight.toolkit.tool import clip
from earsight.types import Action, NotFound, ToolError

MAX_SCHEDULES = 50
_ROUNDING_S = 0.01

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {
    "daily": range(7),
    "weekdays": range(5),
    "weekends": range(5, 7),
    **{name: range(i, i + 1) for i, day in enumerate(_WEEK) for name in (day, day[:3])},
}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")


class Schedules(StoreJob):
    def __init__(self, store: Store, problems: Problems, on_new_task: Callable[[], None]) -> None:
        super().__init__(store, problems)
        self._on_new_task = on_new_task

    async def add(self, order: TaskSpec, repeat: str, *, undoable: bool = False) -> dict[str, Any]:
        def add(db: sqlite3.Connection) -> dict[str, Any]:
            row = {"spec": order.model_dump_json(), "repeat": repeat, "last_at": clock.stamp()}
            if undoable:
                id = insert_row(db, f"Scheduled {order.request}", "schedules", row)
            else:
                id = insert(db, "schedules", row)
            require_room(db)
            return _shown(_row(db, id))  # a `repeat` that is not understood raises, and is not kept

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
            return Action("end the schedule", subject, prose=True, must_ask=not recent)

        return await self._store.transact(read)

    async def cancel(self, id: int, *, undoable: bool = False) -> None:
        def cancel(db: sqlite3.Connection) -> None:
            row = _row(db, id)
            if undoable:
                delete_rows(db, f"Unscheduled {_shown(row)['request']}", "schedules", [row])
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
        raise ToolError(f"There are {MAX_SCHEDULES} schedules already.")


def _row(db: sqlite3.Connection, id: int) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone()
    if not row:
        raise NotFound(f"There is no schedule {id}.")
    return row


def _start_what_is_due(db: sqlite3.Connection) -> tuple[bool, list[float]]:
    """In one transaction, so that a crash can neither skip a task nor start it twice."""
    timeline, started, waits = clock.read(), False, []
    rows = db.execute("SELECT * FROM schedules").fetchall()
    if rows and (timeline.doubt is Doubt.UNSET or timeline.time_of_day != timeline.wall):
        return False, [RECHECK_S]  # nobody knows what time of day it is
    for row in rows:
        wait_s = _due_at(row, timeline) - timeline.wall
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


def _due_at(row: sqlite3.Row, timeline: Timeline) -> float:
    # By its age, so that a wrong clock leaves no schedule in another year.
    last_at = timeline.wall - timeline.age(row["last_at"])
    if last_at < (shown := timeline.shown(row["last_at"])) < last_at + DAY_S:
        last_at = shown  # a clock that is set back must not repeat a task
    # In the hour that autumn repeats, the next moment must not lie in its first pass.
    last = datetime.fromtimestamp(last_at + _ROUNDING_S)
    return next_moment(row["repeat"], last).replace(fold=last.fold).timestamp()


def _shown(row: sqlite3.Row) -> dict[str, Any]:
    order = TaskSpec.model_validate_json(row["spec"])
    when = {"repeat": row["repeat"], "next_at": iso_time(_due_at(row, clock.read()))}
    return {"id": row["id"], "request": order.request, "kind": order.kind} | when


def next_moment(repeat: str, after: datetime) -> datetime:
    """Raises `ToolError` if `repeat` is not understood."""
    words = repeat.lower().replace(",", " ").split()
    days = {day for word in words for day in _DAYS.get(word, ())} or set(range(7))
    clocks = [_TIME.fullmatch(word) for word in words if word not in _DAYS]
    if not clocks or not all(clocks):
        raise ToolError("Write repeat like 07:30, weekdays 07:30 or mon,fri 07:30.", retry=True)
    times = [time_of_day(int(clock[1]), int(clock[2])) for clock in clocks if clock]
    dates = (after.date() + timedelta(days=ahead) for ahead in range(8))
    moments = (datetime.combine(date, at) for date in dates for at in times)
    return min(moment for moment in moments if moment > after and moment.weekday() in days)

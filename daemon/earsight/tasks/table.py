"""The tasks on disk. Each step is written before the next is taken, so any start can resume."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from earsight import clock
from earsight.clock import timestamp
from earsight.events import Bus, Event, Source
from earsight.i18n import msg
from earsight.storage.database import Store
from earsight.tasks.spec import TaskSpec
from earsight.types import NotFound

MAX_KEPT = 1000

_COLUMNS = """id, at, spec, schedule, status, note, sending, rounds, interaction, environment,
    result, sources, files, told"""


class TaskStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class TaskChanged(Event):
    type = "task"
    id: int
    status: TaskStatus
    note: str


@dataclass(frozen=True)
class Task:
    id: int
    at: float
    spec: TaskSpec
    schedule: int | None
    status: TaskStatus
    note: str
    sending: bool
    rounds: int
    interaction: str
    environment: str
    result: str
    sources: Sequence[Source]
    files: Sequence[str]
    told: bool

    @property
    def open(self) -> bool:
        return self.status in (TaskStatus.WAITING, TaskStatus.RUNNING)

    @property
    def question(self) -> str:
        """To the tool runner a task is one question, within which an effect happens once."""
        return f"task-{self.id}"

    def shown(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "at": timestamp(self.at),
            **self.spec.model_dump(include={"request", "kind", "after"}),
            "status": self.status,
            "note": self.note,
            "result": self.result or None,
            "sources": [asdict(source) for source in self.sources],
            "files": list(self.files),
        }


class TaskTable:
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus

    async def add(self, spec: TaskSpec, picture: bytes | None) -> Task:
        return await self._change(lambda db: insert(db, spec, picture=picture))

    async def get(self, id: int) -> Task:
        return await self._store.transact(lambda db: _read(db, id))

    async def picture(self, id: int) -> bytes | None:
        ((picture,),) = await self._store.execute("SELECT picture FROM tasks WHERE id = ?", id)
        return picture or None

    async def latest(self, limit: int) -> list[Task]:
        return await self._select("WHERE NOT erased ORDER BY id DESC LIMIT ?", limit)

    async def untold(self) -> list[Task]:
        """Those that are open, and those whose end the wearer has yet to hear. Oldest first."""
        return await self._select("WHERE NOT told ORDER BY id")

    async def update(self, id: int, **fields: Any) -> Task:
        """Change a task that is open. One that has ended stays as it ended."""
        return await self._change(lambda db: _update(db, id, fields))

    async def end(self, id: int, status: TaskStatus, note: str, **fields: Any) -> Task:
        ending = {"status": status, "note": note, "ended_at": clock.stamp(), "picture": None}
        return await self.update(id, **ending, **fields)

    async def taken(self, task: Task, held: Sequence[tuple[str, str]], **fields: Any) -> Task:
        """Google has named what it now holds, which is noted even for a task just cancelled."""

        def write(db: sqlite3.Connection) -> int:
            rows = [(what, name, task.id) for what, name in held if name]
            db.executemany("INSERT OR IGNORE INTO held_at_google VALUES (?, ?, ?)", rows)
            return _update(db, task.id, fields)

        return await self._change(write)

    async def add_file(self, id: int, path: str) -> bool:
        """Note a file of a task that has ended. False if the task has been erased."""

        def add(db: sqlite3.Connection) -> bool:
            files = json.dumps(list(dict.fromkeys([*_read(db, id).files, path])))
            sql = "UPDATE tasks SET files = ? WHERE id = ? AND NOT erased"
            return bool(db.execute(sql, (files, id)).rowcount)

        return await self._store.transact(add)

    async def mark_stopped(self, interaction: str) -> None:
        await self._store.execute(
            "DELETE FROM held_at_google WHERE what = 'run' AND name = ?", interaction
        )

    async def erase(self, since: float) -> list[Task]:
        """Return them as they were. What is left of a row is for clearing up at Google."""

        def erase(db: sqlite3.Connection) -> list[Task]:
            recent = "at >= :since AND NOT erased"
            values = {"since": since, "now": clock.stamp()}
            tasks = [
                *map(_task, db.execute(f"SELECT {_COLUMNS} FROM tasks WHERE {recent}", values))
            ]
            db.execute(
                f"""UPDATE tasks SET erased = 1, told = 1, status = 'cancelled', picture = NULL,
                        spec = json_object(
                            'request', '(erased)', 'kind', json_extract(spec, '$.kind')
                        ),
                        note = '', result = '', sources = '[]', files = '[]',
                        ended_at = coalesce(ended_at, :now)
                    WHERE {recent}""",
                values,
            )
            return tasks

        return await self._store.transact(erase)

    async def is_held(self, name: str) -> bool:
        return bool(await self._store.execute("SELECT 1 FROM held_at_google WHERE name = ?", name))

    async def mark_told(self, id: int) -> None:
        await self._store.execute("UPDATE tasks SET told = 1 WHERE id = ?", id)

    async def _select(self, clause: str, *values: object) -> list[Task]:
        sql = f"SELECT {_COLUMNS} FROM tasks {clause}"
        return await self._store.transact(lambda db: [*map(_task, db.execute(sql, values))])

    async def _change(self, write: Callable[[sqlite3.Connection], int]) -> Task:
        task = await self._store.transact(lambda db: _read(db, write(db)))
        self._bus.publish(TaskChanged(task.id, task.status, task.note))
        return task


def insert(
    db: sqlite3.Connection,
    spec: TaskSpec,
    *,
    picture: bytes | None = None,
    schedule: int | None = None,
) -> int:
    (id,) = db.execute(
        "INSERT INTO tasks (at, spec, picture, schedule) VALUES (?, ?, ?, ?) RETURNING id",
        (clock.stamp(), spec.model_dump_json(), picture, schedule),
    ).fetchone()
    db.execute(
        "DELETE FROM tasks WHERE id <= ? AND told AND id NOT IN (SELECT task FROM held_at_google)",
        [id - MAX_KEPT],
    )
    return int(id)


def _update(db: sqlite3.Connection, id: int, fields: dict[str, Any]) -> int:
    changes = ", ".join(f"{name} = ?" for name in fields)
    values = [json.dumps(v, default=asdict) if isinstance(v, list) else v for v in fields.values()]
    db.execute(f"UPDATE tasks SET {changes} WHERE id = ? AND ended_at IS NULL", [*values, id])
    return id


def _read(db: sqlite3.Connection, id: int) -> Task:
    if row := db.execute(f"SELECT {_COLUMNS} FROM tasks WHERE id = ?", [id]).fetchone():
        return _task(row)
    raise NotFound(msg("There is no task {id}.", id=id))


def _task(row: sqlite3.Row) -> Task:
    fields: dict[str, Any] = dict(row)
    fields |= {
        "spec": TaskSpec.model_validate_json(fields.pop("spec")),
        "status": TaskStatus(row["status"]),
        "sources": [Source(**each) for each in json.loads(row["sources"])],
        "files": json.loads(row["files"]),
    }
    return Task(**fields)

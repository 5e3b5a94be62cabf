"""A folder of the workspace whose files carry their stamps in their names. It blocks.

With no table to keep in step, `forget` reaches them whatever becomes of the database.
"""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from earsight import clock
from earsight.toolkit.folder import Folder
from earsight.types import NotFound, ToolError

_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d_(?P<id>\d{1,14})(?P<suffix>\.\w+)")
_UNDO_COPY = re.compile(r"(?P<name>.+)\.before-\d+")
"""What `undo` leaves beside a file that it will not overwrite."""


@dataclass(frozen=True, order=True)
class DatedFile:
    id: int
    """Its stamp, in milliseconds."""
    path: str
    """In the workspace."""

    @property
    def at(self) -> float:
        return self.id / 1000


@dataclass(frozen=True)
class DatedFiles:
    workspace: Folder
    folder: str
    suffix: str

    def named(self, id: int) -> DatedFile:
        """What a new one is to be called."""
        date = datetime.fromtimestamp(clock.read().date(id / 1000))
        return DatedFile(id, f"{self.folder}/{date:%Y-%m-%d_%H-%M}_{id}{self.suffix}")

    def all(self) -> list[DatedFile]:
        """Newest first. A file that is named otherwise is the user's own, and is left out."""
        return sorted(filter(None, map(self._parsed, self._names())), reverse=True)

    def find(self, id: int) -> DatedFile | None:
        return next((each for each in self.all() if each.id == id), None)

    def get(self, id: int) -> DatedFile:
        if not (file := self.find(id)):
            raise NotFound(f"There is no file {id} in {self.folder}.")
        return file

    def write(self, file: DatedFile, content: bytes) -> None:
        self.workspace.replace(file.path, content, self.workspace.mode(file.path))

    def delete(self, file: DatedFile) -> None:
        self.workspace.replace(file.path, None, 0)
        self._delete_copies(lambda original: original == file)

    def erase_undo_copies(self, since: float, lasts_s: float, db: sqlite3.Connection) -> None:
        """Of a file that may hold something from then on, and that a tool changed or deleted."""
        sql = """SELECT id, json_extract(details, '$.path') FROM changes
                 WHERE kind = 'file' AND at >= ?"""
        for id, path in db.execute(sql, [since]).fetchall():
            if (file := self._parsed(PurePosixPath(path).name)) and file.at + lasts_s >= since:
                db.execute("DELETE FROM changes WHERE id = ?", [id])
        self._delete_copies(lambda original: original.at + lasts_s >= since)

    def _delete_copies(self, of: Callable[[DatedFile], bool]) -> None:
        for copy in filter(None, map(_UNDO_COPY.fullmatch, self._names())):
            if (original := self._parsed(copy["name"])) and of(original):
                self.workspace.replace(f"{self.folder}/{copy[0]}", None, 0)

    def _names(self) -> list[str]:
        try:
            return self.workspace.entries(self.folder) or []
        except ToolError:
            if not self.workspace.is_link(self.folder):
                raise
            return []  # a link that leads out holds none of ours, and must stop no erasure

    def _parsed(self, name: str) -> DatedFile | None:
        match = _NAME.fullmatch(name)
        if not match or match["suffix"] != self.suffix:
            return None
        return DatedFile(int(match["id"]), f"{self.folder}/{name}")


def new_id() -> int:
    return int(clock.stamp() * 1000)

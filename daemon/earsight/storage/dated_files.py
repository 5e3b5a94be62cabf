"""A folder of the workspace whose files carry their stamps in their names. It blocks.

With no table to keep in step, `forget` reaches them whatever becomes of the database.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from earsight import clock
from earsight.toolkit.folder import Folder
from earsight.types import NotFound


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
        pattern = re.compile(rf"\d{{4}}-\d\d-\d\d_\d\d-\d\d_(\d{{1,14}}){re.escape(self.suffix)}")
        matches = filter(None, map(pattern.fullmatch, self.workspace.entries(self.folder) or []))
        found = (DatedFile(int(match[1]), f"{self.folder}/{match[0]}") for match in matches)
        return sorted(found, reverse=True)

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


def new_id() -> int:
    return int(clock.stamp() * 1000)

"""The files that tasks make, which go to `tasks/ID/` in the workspace."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile

from earsight.gemini.interactions import Interactions, Media
from earsight.i18n import msg
from earsight.tasks.table import Task, TaskTable
from earsight.toolkit.folder import MAX_FILE_BYTES, Folder
from earsight.types import ToolError
from earsight_drivers.sound import read_audio
from earsight_drivers.types import SPEAKER_RATE, BadDevice

MAX_FETCHED_FILES, MAX_FETCHED_BYTES = 500, 200_000_000
LONGEST_MUSIC_S = 600

_SUFFIXES = {
    "image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp", "audio/wav": ".wav",
    "audio/mp3": ".mp3", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/flac": ".flac",
}  # fmt: skip
_PICTURES = {suffix: mime for mime, suffix in _SUFFIXES.items() if mime.startswith("image/")}


class Outputs:
    def __init__(self, workspace: Folder, table: TaskTable) -> None:
        self._workspace = workspace
        self._table = table

    async def save(self, task: Task, media: Sequence[Media]) -> list[str]:
        paths = []
        for each in media:
            stem = "image" if each.mime_type.startswith("image") else "music"
            name = stem + _SUFFIXES.get(each.mime_type, ".bin")
            paths.append(await asyncio.to_thread(self._keep, task, name, each.data))
        return paths

    async def fetch(self, task: Task, service: Interactions) -> dict[str, list[str]]:
        """Bring an agent's files here, but for hidden ones, which hold its skills and its state."""
        outcome: dict[str, list[str]] = {"files": [], "too_large": []}
        room = MAX_FETCHED_BYTES
        for name, size in (await service.files(task.environment)).items():
            if any(part.startswith(".") for part in name.split("/")):
                continue
            if size > min(room, MAX_FILE_BYTES) or len(outcome["files"]) == MAX_FETCHED_FILES:
                outcome["too_large"].append(name)
                continue
            content = await service.download(task.environment, name)
            room -= len(content)
            outcome["files"].append(await asyncio.shield(self._bring(task, name, content)))
        return outcome

    async def remove(self, task: Task) -> None:
        for path in task.files:
            await asyncio.to_thread(self._delete, path)

    async def pictures(self, task: Task) -> list[Media]:
        """Those of the task's pictures that are still there."""
        pictures = []
        for path in _generated(task, "image"):
            mime_type = _PICTURES.get(PurePosixPath(path).suffix)
            if mime_type and (data := await asyncio.to_thread(self._workspace.read, path)):
                pictures.append(Media(data, mime_type))
        return pictures

    async def music(self, task: Task) -> bytes:
        """As the speaker takes it."""
        if paths := _generated(task, "music"):
            return await asyncio.to_thread(self._decode, paths[0])
        raise ToolError(msg("Task {id} has made no music.", id=task.id))

    async def _bring(self, task: Task, name: str, content: bytes) -> str:
        """The file stays only if the task knows of it, for else no erasure would find it."""
        path, known = await asyncio.to_thread(self._keep, task, name, content), False
        try:
            if not (known := await self._table.add_file(task.id, path)):
                raise ToolError(msg("Task {id} has been erased.", id=task.id))
        finally:
            if not known:
                await asyncio.to_thread(self._delete, path)
        return path

    def _delete(self, path: str) -> None:
        with suppress(ToolError):  # the user has moved it
            self._workspace.replace(path, None, 0)
            self._workspace.prune(path)

    def _keep(self, task: Task, name: str, content: bytes) -> str:
        """Saving twice makes one file, and a file that has been changed since is left alone."""
        first = PurePosixPath(f"tasks/{task.id}/{name}")
        for number in count(1):
            path = str(first.with_stem(f"{first.stem}-{number}") if number > 1 else first)
            if self._workspace.read(path) in (None, content):
                break
        self._workspace.replace(path, content, 0o600)
        return path

    def _decode(self, path: str) -> bytes:
        if (data := self._workspace.read(path)) is None:
            raise ToolError(msg("{path} is no longer there.", path=path))
        # From a copy, since the decoder would follow a link out of the workspace.
        try:
            with NamedTemporaryFile() as copy:
                Path(copy.name).write_bytes(data)
                return read_audio(copy.name, LONGEST_MUSIC_S, SPEAKER_RATE)
        except BadDevice as error:
            raise ToolError(f"{error}.".replace(copy.name, path)) from None
        except OSError as error:
            raise ToolError(
                msg("{path} cannot be played: {reason}.", path=path, reason=error.strerror)
            ) from None


def _generated(task: Task, stem: str) -> list[str]:
    """What `save` has named, as against the many files that may have been fetched."""
    return [path for path in task.files if re.fullmatch(rf"tasks/\d+/{stem}(-\d+)?\.\w+", path)]

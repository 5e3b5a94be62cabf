"""The files that tasks make, which go to `tasks/ID/` in the workspace."""

import asyncio
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import PurePosixPath

import soundfile

from earsight.actions import ToolError
from earsight.interactions import Interactions, Media
from earsight.tasks.table import Task
from earsight.toolkit.folder import MAX_FILE_BYTES, Folder
from earsight_drivers.sound import Converter
from earsight_drivers.types import SPEAKER_RATE

MAX_FETCHED_FILES, MAX_FETCHED_BYTES = 500, 200_000_000
LONGEST_MUSIC_S = 600

_SUFFIXES = {
    "image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp", "audio/wav": ".wav",
    "audio/mp3": ".mp3", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/flac": ".flac",
}  # fmt: skip
_PICTURES = {suffix: mime for mime, suffix in _SUFFIXES.items() if mime.startswith("image/")}


class Outputs:
    def __init__(self, workspace: Folder) -> None:
        self._workspace = workspace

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
            outcome["files"].append(await asyncio.to_thread(self._keep, task, name, content))
        return outcome

    async def remove(self, task: Task) -> None:
        for path in task.files:
            with suppress(ToolError):  # the user has moved it
                await asyncio.to_thread(self._workspace.replace, path, None, 0)

    async def pictures(self, task: Task) -> list[Media]:
        """Those of the task's pictures that are still there."""
        pictures = []
        for path in task.files:
            mime_type = _PICTURES.get(PurePosixPath(path).suffix)
            if mime_type and (data := await asyncio.to_thread(self._workspace.read, path)):
                pictures.append(Media(data, mime_type))
        return pictures

    async def music(self, task: Task) -> bytes:
        """As the speaker takes it."""
        for path in task.files:
            if PurePosixPath(path).stem.startswith("music"):
                return await asyncio.to_thread(self._decode, path)
        raise ToolError(f"Task {task.id} has made no music.")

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
            raise ToolError(f"{path} is no longer there.")
        try:
            with soundfile.SoundFile(io.BytesIO(data)) as sound:
                if sound.frames > LONGEST_MUSIC_S * sound.samplerate:
                    raise ToolError(f"{path} is over {LONGEST_MUSIC_S // 60} minutes long.")
                convert = Converter((sound.samplerate, sound.channels), (SPEAKER_RATE, 1))
                return b"".join(convert(b.tobytes()) for b in sound.blocks(2**16, dtype="int16"))
        except soundfile.SoundFileError:
            raise ToolError(f"{path} is not sound that can be played.") from None

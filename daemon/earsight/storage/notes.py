"""The transcripts that the mode `notes` makes, and the audio that has yet to become them.

A note is its Markdown file in the workspace, which anybody may edit or delete. The database has
only a search index, which is brought up to date before each search.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from earsight import clock
from earsight.storage import transcript
from earsight.storage.database import Store
from earsight.storage.dated_files import DatedFile, DatedFiles
from earsight.storage.history import EraseTurns
from earsight.storage.spool import Spool, SpooledUtterance
from earsight.storage.transcript import TimedLine
from earsight.toolkit.folder import Folder
from earsight.types import ToolError
from earsight_drivers.types import MIC_BYTES_PER_S

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# Whatever gives the model a note's text also names its file.
_CALLS_THAT_NAME_IT = "FROM calls WHERE instr(response, :name) OR instr(arguments, :name)"


@dataclass(frozen=True)
class Note:
    file: DatedFile
    markdown: str


class Notes:
    """The one writer of notes and of the spool. Its methods raise `ToolError` or `StoreError`."""

    def __init__(
        self, workspace: Folder, spool: Path, store: Store, erase_turns: EraseTurns
    ) -> None:
        self._files = DatedFiles(workspace, "notes", ".md")
        self._spool = Spool(spool)
        self._store = store
        self._erase_turns = erase_turns
        self._changing = asyncio.Lock()
        self._indexing = asyncio.Lock()
        self._erased_until = 0.0
        self.any = False
        """There was a note when the daemon started, or has been one since."""

    async def load(self) -> None:
        with suppress(ToolError):
            self.any = bool(await self.all())

    async def all(self) -> list[DatedFile]:
        """Newest first."""
        return await asyncio.to_thread(self._files.all)

    async def get(self, id: int) -> Note:
        return await asyncio.to_thread(self._get, id)

    async def each(self, files: Sequence[DatedFile]) -> AsyncIterator[Note]:
        """One at a time, since each may be large. One that cannot be read is empty."""
        for file in files:
            yield Note(file, await asyncio.to_thread(self._read_if_possible, file))

    async def edit(self, id: int, change: Callable[[str], str]) -> Note:
        def edit() -> Note:
            note = self._get(id)
            self._files.write(note.file, change(note.markdown).encode())
            return self._get(id)

        return await self._change(edit)

    async def delete(self, id: int) -> None:
        """With its audio, and the turns that drew on it."""

        def delete() -> DatedFile:
            file = self._files.get(id)
            self._unspool(lambda utterance: utterance.note == id)
            self._files.delete(file)
            return file

        file = await self._change(delete)
        name = {"name": Path(file.path).name}

        def questions(db: sqlite3.Connection) -> set[str]:
            return {row[0] for row in db.execute(f"SELECT question {_CALLS_THAT_NAME_IT}", name)}

        def copies(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM changes WHERE instr(details, :name)", name)
            _index(file, None, [], db)

        async with self._indexing:
            await self._erase_turns(questions, copies)
            await self._store.scrub()

    async def count_since(self, since: float) -> int:
        return len(await asyncio.to_thread(self._reached, since))

    async def forget(self, since: float) -> int:
        """Erase all that was said from then on. Count the notes that lose something."""
        self._erased_until = clock.stamp()

        def erase() -> list[DatedFile]:
            self._unspool(lambda utterance: self._spool.ends_at(utterance) >= since)
            for file, kept in (reached := self._reached(since)).items():
                if kept is None:
                    self._files.delete(file)
                else:
                    self._files.workspace.shorten(file.path, kept.encode())
            return [*reached]

        files = await self._change(erase)
        copies = partial(self._files.erase_undo_copies, since, transcript.LONGEST_NOTE_S)
        await self._store.transact(copies)
        await self.index()
        return len(files)

    async def index(self) -> None:
        """Bring the search index into line with the files."""
        async with self._indexing:
            rows = await self._store.execute("SELECT id, path, version FROM notes")
            indexed = {DatedFile(id, path): version for id, path, version in rows}
            versions = await asyncio.to_thread(self._versions)
            for file in indexed.keys() - versions.keys():
                await self._store.transact(partial(_index, file, None, []))
            for file, version in versions.items():
                if indexed.get(file) != version:
                    passages = await asyncio.to_thread(self._passages, file)
                    await self._store.transact(partial(_index, file, version, passages))

    # For the mode

    async def begin(self, id: int, title: str) -> None:
        await self._change(self._create, id, title)
        self.any = True

    async def spool(self, utterance: SpooledUtterance, pcm: bytes) -> None:
        """Add to its audio, unless `forget` has reached it meanwhile. It may raise `OSError`."""

        def append() -> None:
            if utterance.at_ms / 1000 > self._erased_until:
                self._spool.append(utterance, pcm)

        await self._change(append)

    async def spooled(self) -> list[SpooledUtterance]:
        """Oldest first."""
        return await asyncio.to_thread(self._spool.all)

    async def audio_of(self, utterance: SpooledUtterance) -> bytes:
        """Empty if it has been erased."""
        with suppress(FileNotFoundError):
            pcm = await asyncio.to_thread(self._spool.read, utterance)
            return pcm[: transcript.LONGEST_UTTERANCE_S * MIC_BYTES_PER_S]
        return b""

    async def transcribed(self, utterance: SpooledUtterance, text: str) -> None:
        """Write its line, and delete its audio."""
        line = str(TimedLine(max(0, utterance.at_ms - utterance.note) // 1000, text))

        def write() -> None:
            if not self._spool.holds(utterance):  # it was erased while it was being transcribed
                return
            if text:
                file = self._files.find(utterance.note) or self._create(utterance.note, "")
                stored = self._read(file)
                if not stored.endswith(line):  # as it does after a crash between these two steps
                    added = line if stored.endswith("\n") else f"\n{line}"
                    self._files.workspace.append(file.path, added.encode())
            self._spool.remove(utterance)

        await self._change(write)

    async def _change(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """A cancelled caller must not free the lock while the thread still writes."""

        async def alone() -> T:
            async with self._changing:
                return await asyncio.to_thread(work, *arguments)

        return await asyncio.shield(alone())

    # The rest blocks.

    def _create(self, id: int, title: str) -> DatedFile:
        file = self._files.named(id)
        began = datetime.fromtimestamp(clock.read().date(file.at))
        self._files.write(file, transcript.heading(title, began).encode())
        return file

    def _get(self, id: int) -> Note:
        return Note(file := self._files.get(id), self._read(file))

    def _read(self, file: DatedFile) -> str:
        content = self._files.workspace.read(file.path) or b""
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def _reached(self, since: float) -> dict[DatedFile, str | None]:
        """What `forget` would leave of each note that it changes."""
        reached: dict[DatedFile, str | None] = {}
        for file in self._files.all():
            if file.at >= since:
                reached[file] = None
            elif file.at + transcript.LONGEST_NOTE_S >= since:
                whole = self._read_if_possible(file)
                if (kept := transcript.before(whole, since - file.at)) != whole:
                    reached[file] = kept
        return reached

    def _unspool(self, unwanted: Callable[[SpooledUtterance], bool]) -> None:
        for utterance in filter(unwanted, self._spool.all()):
            self._spool.remove(utterance)

    def _versions(self) -> dict[DatedFile, str]:
        versions = {}
        for file in self._files.all():
            with suppress(OSError):
                status = (self._files.workspace.root / file.path).lstat()
                versions[file] = f"{status.st_mtime_ns} {status.st_size}"
        return versions

    def _read_if_possible(self, file: DatedFile) -> str:
        with suppress(ToolError):  # it must not hide the others
            return self._read(file)
        return ""

    def _passages(self, file: DatedFile) -> list[TimedLine]:
        return transcript.passages_of(self._read_if_possible(file))


def _index(
    file: DatedFile, version: str | None, passages: Sequence[TimedLine], db: sqlite3.Connection
) -> None:
    """A passage that has not changed stays, with its embedding. No version means no file."""
    wanted = dict.fromkeys((file.at + each.offset_s, each.text) for each in passages)
    rows = db.execute("SELECT id, at, text FROM note_passages WHERE note = ?", [file.id])
    stored = {(at, text): passage for passage, at, text in rows}
    gone = [[passage] for key, passage in stored.items() if key not in wanted]
    db.executemany("DELETE FROM note_passages WHERE id = ?", gone)
    new = [(file.id, *key) for key in wanted if key not in stored]
    db.executemany("INSERT INTO note_passages (note, at, text) VALUES (?, ?, ?)", new)
    db.execute("DELETE FROM notes WHERE id = ?", [file.id])
    if version:
        db.execute("INSERT INTO notes VALUES (?, ?, ?)", (file.id, file.path, version))

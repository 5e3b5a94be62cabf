"""Reading and changing the files of the workspace. What a change replaces is kept for undo."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from earsight.i18n import msg, sentences
from earsight.storage.changes import Change, record, record_reversal
from earsight.storage.database import Store
from earsight.toolkit.folder import MAX_FILE_BYTES, Folder
from earsight.toolkit.tool import MAX_OUTPUT, Effect, Tool, tool
from earsight.tools.skills.library import Library
from earsight.types import ToolError

FilePath = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00]*$")]


class Files:
    def __init__(self, workspace: Folder, store: Store, skills: Library) -> None:
        self._workspace = workspace
        self._store = store
        self._skills = skills
        self._changing = asyncio.Lock()

    def tools(self) -> list[Tool]:
        changes = self.write_file, self.edit_file, self.delete_file
        return [tool(self.read_file, Effect.NONE), *(tool(each, Effect.LOCAL) for each in changes)]

    async def read_file(self, path: FilePath, offset: Annotated[int, Field(ge=0)] = 0) -> str:
        """Read a workspace file, or list a folder (. is the top)"""
        folder = self._skills.folder_of_page(path) or self._workspace
        text = await asyncio.to_thread(_text, folder, path)
        page, end = text[offset : offset + MAX_OUTPUT], offset + MAX_OUTPUT
        return f"{page}\n[more at offset {end}]" if end < len(text) else page or "[empty]"

    async def write_file(self, path: FilePath, content: str) -> str:
        """Create or replace a file."""
        return await self._change(path, msg("Wrote {path}.", path=path), lambda _: content.encode())

    async def edit_file(self, path: FilePath, new: str, old: str = "") -> str:
        """Replace old with new, or append."""
        return await self._change(
            path, msg("Edited {path}.", path=path), lambda current: _edit(current, old, new)
        )

    async def delete_file(self, path: FilePath) -> str:
        """Delete a file."""
        if await asyncio.to_thread(self._workspace.is_link, path):
            raise ToolError(msg("{path} is a link, and only files can be deleted.", path=path))
        return await self._change(path, msg("Deleted {path}.", path=path), lambda _: None)

    async def take_back(self, change: Change) -> str:
        path, mode = change.details["path"], change.details["mode"]
        async with self._changing:
            current = await asyncio.to_thread(self._workspace.read, path)
            if current == change.content:
                return ""
            if (
                current is None
                or await asyncio.to_thread(_digest, current) == change.details["digest"]
            ):
                digest = await asyncio.to_thread(_digest, change.content)
                details = change.details | {"digest": digest}
                keep = partial(record_reversal, change=change, details=details, content=current)
                await self._replace(path, change.content, mode, keep)
                return ""
            remark = msg("{path} has changed since, so it was left as it is.", path=path)
            if change.content is None:
                return remark
            beside = f"{PurePosixPath(path)}.before-{change.id}"
            await asyncio.to_thread(self._workspace.replace, beside, change.content, mode)
            return sentences(remark, msg("What it held before is now in {beside}.", beside=beside))

    async def _change(
        self, path: str, summary: str, change: Callable[[bytes | None], bytes | None]
    ) -> str:
        def consider() -> tuple[bytes | None, bytes | None, int, str]:
            before = self._workspace.read(path)
            after = change(before)
            if before is None and after is None:
                raise _missing(path)
            if len(after or b"") > MAX_FILE_BYTES:
                raise ToolError(
                    msg(
                        "{path} would be over {limit} MB.", path=path, limit=MAX_FILE_BYTES // 10**6
                    )
                )
            return before, after, self._workspace.mode(path), _digest(after)

        async with self._changing:
            before, after, mode, digest = await asyncio.to_thread(consider)
            details = {"path": path, "mode": mode, "digest": digest}
            keep = partial(record, summary=summary, kind="file", details=details, content=before)
            await self._replace(path, after, mode, keep)
        return summary

    async def _replace(
        self, path: str, content: bytes | None, mode: int, keep: Callable[[sqlite3.Connection], int]
    ) -> None:
        """What the file holds is recorded first, so that a crash cannot lose it."""
        id = await self._store.transact(keep)
        try:
            await asyncio.to_thread(self._workspace.replace, path, content, mode)
        except ToolError:
            await self._store.execute("DELETE FROM changes WHERE id = ?", id)
            raise


def _text(folder: Folder, path: str) -> str:
    if (entries := folder.entries(path)) is not None:
        return "\n".join(entries).encode(errors="replace").decode()
    if (content := folder.read(path)) is None:
        raise _missing(path)
    if b"\0" in content:
        raise ToolError(msg("{path} is not UTF-8 text.", path=path))
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _edit(current: bytes | None, old: str, new: str) -> bytes:
    """Works on bytes, so the rest of the file, and its kind of line ending, stay as they were."""
    current = current or b""
    if b"\0" in current:
        raise ToolError(msg("The file is not UTF-8 text."))
    ending = "\r\n" if b"\r\n" in current else "\n"
    target, text = (s.replace("\r\n", "\n").replace("\n", ending).encode() for s in (old, new))
    if not old:
        open_line = current and not current.endswith(b"\n") and not text.startswith(ending.encode())
        return current + (ending.encode() if open_line else b"") + text
    if (count := current.count(target)) != 1:
        raise ToolError(
            msg("The old text is in the file {count} times, not once.", count=count), retry=True
        )
    return current.replace(target, text)


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def _missing(path: str) -> ToolError:
    return ToolError(msg("There is no file {path}.", path=path), retry=True)

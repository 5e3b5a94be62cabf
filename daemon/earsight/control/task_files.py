"""The route for what a task has made."""

import asyncio
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from aiohttp import web
from pydantic import Field

from earsight.control.errors import ApiError
from earsight.control.route import route
from earsight.control.tasks import TaskManager
from earsight.orders import Id
from earsight.toolkit.folder import Folder

# An agent chose the name and the content, so nothing is served as a type that can hold a script.
_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}


@dataclass
class TaskFileApi:
    manager: TaskManager
    workspace: Folder

    @route("GET", "/v1/tasks/{id}/files/{index}", gives="*/*")
    async def file(self, id: Id, index: Annotated[int, Field(ge=0)]) -> web.Response:
        """One of a task's `files`, counted from 0."""
        paths = (await self.manager.get(id)).shown()["files"][index : index + 1]
        content = await asyncio.to_thread(self.workspace.read, paths[0]) if paths else None
        if content is None:
            raise ApiError(404, "not_found", f"Task {id} has no file {index}.")
        kind = _TYPES.get(PurePosixPath(paths[0]).suffix.lower(), "application/octet-stream")
        return web.Response(body=content, content_type=kind)

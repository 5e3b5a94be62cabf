"""The wearer's photos, at the camera's full size, in the workspace."""

import asyncio
from functools import partial

from earsight.config.tools import ToolboxSettings
from earsight.i18n import msg
from earsight.storage.database import Store
from earsight.storage.dated_files import DatedFile, DatedFiles, new_id
from earsight.toolkit.folder import Folder
from earsight.toolkit.tool import Effect, Plan, Tool, planner
from earsight.types import Action, NotFound, ToolError
from earsight.vision.tool_camera import (
    SLOWEST_CAMERA_S,
    ToolCamera,
    in_time,
    question_frame,
    require_camera,
)
from earsight_drivers.pictures import MAX_BYTES


class Photos:
    """Its methods raise `ToolError`."""

    def __init__(
        self, workspace: Folder, store: Store, camera: ToolCamera, settings: ToolboxSettings
    ) -> None:
        self._files = DatedFiles(workspace, "photos", ".jpg")
        self._store = store
        self._camera = camera
        self._settings = settings
        self._changing = asyncio.Lock()

    def tools(self) -> list[Tool]:
        def take_photo() -> Plan:
            """Save a photo."""
            require_camera(self._settings)

            async def run() -> str:
                if (frame := question_frame.get()) and frame.fixed:
                    raise ToolError(msg("No photo was taken, since the question is not about now."))
                return msg("Saved as {path}.", path=(await self.take())[0].path)

            return Plan(Effect.LOCAL, run, Action(msg("take a photo")), uses_camera=True)

        return [planner(take_photo, patience_s=SLOWEST_CAMERA_S + 5)]

    async def take(self) -> tuple[DatedFile, bytes]:
        require_camera(self._settings)
        async with self._changing:  # so that `forget` also finds one that is on its way
            jpeg = await in_time(self._camera.photo())
            file = self._files.named(new_id())
            await asyncio.to_thread(self._files.write, file, jpeg)
        return file, jpeg

    async def all(self) -> list[DatedFile]:
        """Newest first."""
        return await asyncio.to_thread(self._files.all)

    async def read(self, id: int) -> bytes:
        file = await asyncio.to_thread(self._files.get, id)
        jpeg = await asyncio.to_thread(self._files.workspace.read, file.path, MAX_BYTES)
        if jpeg is None:
            raise NotFound(msg("There is no photo {id}.", id=id))
        return jpeg

    async def delete(self, id: int) -> None:
        async with self._changing:
            await asyncio.to_thread(lambda: self._files.delete(self._files.get(id)))

    async def count_since(self, since: float) -> int:
        return sum(file.at >= since for file in await self.all())

    async def forget(self, since: float) -> int:
        async with self._changing:
            recent = [file for file in await self.all() if file.at >= since]
            for file in recent:
                await asyncio.to_thread(self._files.delete, file)
        await self._store.transact(partial(self._files.erase_undo_copies, since, 0))
        return len(recent)

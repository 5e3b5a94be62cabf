"""The camera as the tools have it: which picture a call may have, and the shutter sound."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

from earsight.audio.output import AudioOutput
from earsight.config.tools import ToolboxSettings
from earsight.events import Earcon
from earsight.i18n import msg
from earsight.types import NoPicture, QuestionFrame, ToolError, View
from earsight.vision.frames import FrameSelector

T = TypeVar("T")

SLOWEST_CAMERA_S = 40

question_frame: ContextVar[QuestionFrame | None] = ContextVar("question_frame", default=None)
"""The runner sets it in the task of each call, so no call can see another question's."""


class ToolCamera:
    """Each picture that a tool takes makes a sound, so that the model never looks unnoticed."""

    def __init__(self, camera: FrameSelector, output: AudioOutput) -> None:
        self._camera = camera
        self._output = output

    async def look(self) -> View:
        return await self._audibly(self._camera.look())

    async def look_back(self, seconds: float) -> tuple[View, float]:
        return await self._audibly(self._camera.look_back(seconds))

    async def still(self) -> bytes:
        return await self._audibly(self._camera.still())

    async def photo(self) -> bytes:
        return await self._audibly(self._camera.photo())

    async def fit(self, image: bytes) -> View:
        return await self._camera.fit(image)

    async def _audibly(self, taking: Awaitable[T]) -> T:
        picture = await taking
        self._output.chime(Earcon.SHUTTER)
        return picture


CameraIfAllowed = Callable[[], ToolCamera | None]
"""Asked at each use, since the user may deny `look` at any time."""


def unless_denied(camera: ToolCamera, settings: ToolboxSettings) -> ToolCamera | None:
    return None if settings.denies("look") else camera


def require_camera(settings: ToolboxSettings) -> None:
    if settings.denies("look"):
        raise ToolError(msg("Your settings forbid the camera."))


async def asked_about(camera: ToolCamera, *, full_size: bool = False) -> bytes:
    """The JPEG of what this call's question was about, or a `ToolError`.

    The camera takes a new one if the question is about now, and has none or needs it `full_size`.
    """
    frame = question_frame.get() or QuestionFrame()
    if frame.view and (frame.fixed or not full_size):
        return frame.view.jpeg
    if frame.fixed:
        raise ToolError(msg("The question is from earlier, and has no picture."))
    return await in_time(camera.still()) if full_size else (await in_time(camera.look())).jpeg


async def in_time(picture: Awaitable[T]) -> T:
    """The picture, or a `ToolError` that says why there is none."""
    try:
        async with asyncio.timeout(SLOWEST_CAMERA_S):
            return await picture
    except TimeoutError:
        raise ToolError(
            msg("The camera gave no picture in {number} seconds.", number=SLOWEST_CAMERA_S)
        ) from None
    except NoPicture as reason:
        raise ToolError(str(reason)) from None

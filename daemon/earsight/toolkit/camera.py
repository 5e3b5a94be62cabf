"""Whether a tool may have a picture, which one it gets, and how long it waits for one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

from earsight.actions import ToolError
from earsight.config.tools import ToolboxSettings
from earsight.ports import NoPicture, QuestionFrame, Sight

T = TypeVar("T")

SLOWEST_CAMERA_S = 40

Camera = Callable[[], Sight | None]
"""Asked at each use, since the user may deny `look` at any time."""

question_frame: ContextVar[QuestionFrame | None] = ContextVar("question_frame", default=None)
"""The runner sets it in the task of each call, so no call can see another question's."""


def unless_denied(sight: Sight, settings: ToolboxSettings) -> Sight | None:
    return None if settings.denies("look") else sight


async def asked_about(sight: Sight, *, full_size: bool = False) -> bytes:
    """The JPEG of what this call's question was about, or a `ToolError`.

    The camera takes a new one if the question is about now, and has none or needs it `full_size`.
    """
    frame = question_frame.get() or QuestionFrame()
    if frame.view and (frame.fixed or not full_size):
        return frame.view.jpeg
    if frame.fixed:
        raise ToolError("The question is from earlier, and has no picture.")
    return await in_time(sight.still()) if full_size else (await in_time(sight.look())).jpeg


async def in_time(picture: Awaitable[T]) -> T:
    """The picture, or a `ToolError` that says why there is none."""
    try:
        async with asyncio.timeout(SLOWEST_CAMERA_S):
            return await picture
    except TimeoutError:
        raise ToolError(f"The camera gave no picture in {SLOWEST_CAMERA_S} seconds.") from None
    except NoPicture as reason:
        raise ToolError(str(reason)) from None

"""Whether a tool may have a picture, and how long it waits for one."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from earsight.actions import ToolError
from earsight.config.tools import ToolboxSettings
from earsight.ports import NoPicture, Sight

T = TypeVar("T")

SLOWEST_CAMERA_S = 40

Camera = Callable[[], Sight | None]
"""Asked at each use, since the user may deny `look` at any time."""


def unless_denied(sight: Sight, settings: ToolboxSettings) -> Sight | None:
    return None if settings.denies("look") else sight


async def in_time(picture: Awaitable[T]) -> T:
    """The picture, or a `ToolError` that says why there is none."""
    try:
        async with asyncio.timeout(SLOWEST_CAMERA_S):
            return await picture
    except TimeoutError:
        raise ToolError(f"The camera gave no picture in {SLOWEST_CAMERA_S} seconds.") from None
    except NoPicture as reason:
        raise ToolError(str(reason)) from None

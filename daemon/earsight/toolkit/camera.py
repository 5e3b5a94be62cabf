"""How long a tool waits for a picture."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from earsight.actions import ToolError
from earsight.ports import NoPicture

T = TypeVar("T")

SLOWEST_CAMERA_S = 20


async def in_time(picture: Awaitable[T]) -> T:
    """The picture, or a `ToolError` that says why there is none."""
    try:
        async with asyncio.timeout(SLOWEST_CAMERA_S):
            return await picture
    except TimeoutError:
        raise ToolError(f"The camera gave no picture in {SLOWEST_CAMERA_S} seconds.") from None
    except NoPicture as reason:
        raise ToolError(str(reason)) from None

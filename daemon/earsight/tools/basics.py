"""The tools that work the glasses and the conversation themselves."""

import asyncio
from typing import Annotated

from pydantic import Field

from earsight.actions import ToolError
from earsight.events import Bus, TextShown
from earsight.ports import Image, NoPicture, Result, Sight
from earsight.tools.tool import Effect, Tool, tool

SLOWEST_CAMERA_S = 20


async def take_picture(sight: Sight) -> Image:
    try:
        async with asyncio.timeout(SLOWEST_CAMERA_S):
            return Image((await sight.look()).jpeg)
    except TimeoutError:
        raise NoPicture(f"The camera gave no picture in {SLOWEST_CAMERA_S} seconds.") from None


def basic_tools(sight: Sight, bus: Bus) -> list[Tool]:
    async def look() -> Result:
        """See what the wearer sees now."""
        try:
            return Result({"output": "This is the view now."}, [await take_picture(sight)])
        except NoPicture as reason:
            raise ToolError(str(reason)) from None

    async def show_text(text: Annotated[str, Field(min_length=1, max_length=20_000)]) -> str:
        """Show text on the display."""
        bus.publish(TextShown(text))
        return "Sent to the display, if there is one."

    async def end_conversation() -> Result:
        """Sleep, after a goodbye."""
        return Result({"output": "It ends after this turn."}, ends_conversation=True)

    return [
        tool(look, Effect.NONE, patience_s=SLOWEST_CAMERA_S + 1),
        tool(show_text, Effect.LOCAL),
        tool(end_conversation, Effect.NONE),
    ]

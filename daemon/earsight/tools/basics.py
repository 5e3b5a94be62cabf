"""The tools that work the glasses and the conversation themselves."""

from typing import Annotated

from pydantic import Field

from earsight.events import Bus, TextShown
from earsight.ports import Image, Result, Sight
from earsight.toolkit.camera import SLOWEST_CAMERA_S, in_time
from earsight.toolkit.tool import Effect, Tool, tool


def basic_tools(sight: Sight, bus: Bus) -> list[Tool]:
    async def look(seconds_ago: Annotated[float, Field(ge=0, le=86_400)] = 0) -> Result:
        """See the wearer's view."""
        if seconds_ago:
            view, age_s = await in_time(sight.look_back(seconds_ago))
            past = f"This is from {age_s:.0f} seconds ago, and is not the current view."
            return Result({"output": past}, [Image(view.jpeg)])
        view = await in_time(sight.look())
        return Result({"output": "This is the view now."}, [Image(view.jpeg)])

    async def show_text(text: Annotated[str, Field(min_length=1, max_length=20_000)]) -> str:
        """Display text."""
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

"""Modes as the model meets them. It cannot begin capture on its own word."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from earsight.conversation.conversation import Conversation
from earsight.i18n import msg
from earsight.modes.manager import LONGEST_ABOUT, Modes
from earsight.storage.calls import dictated
from earsight.toolkit.tool import Effect, Plan, Tool, planner, tool
from earsight.types import Action, Result, ToolError

_DEVICE_SAYS_SO = {"output": "Done. The device says so itself: say nothing."}


def mode_tools(modes: Modes, conversation: Conversation) -> list[Tool]:
    def start_mode(
        mode: str,
        about: Annotated[str, Field(max_length=LONGEST_ABOUT)] = "",
        minutes: Annotated[float, Field(ge=0)] = 0,
    ) -> Plan:
        """about: for guide, numbered steps; for watch, what for; for interpret, two languages."""
        kind, by_device = modes.named(mode), dictated.get()
        action = Action(kind.request, about if kind.captures else "", prose=True)

        async def prepare() -> Action:
            await modes.check(mode, about, minutes)
            if not kind.captures or by_device:
                return action
            return replace(action, must_ask=await conversation.command() != f"start_{mode}")

        async def run() -> Result:
            await modes.start(mode, about, minutes)
            return Result(_DEVICE_SAYS_SO, ends_conversation=True, announces_itself=True)

        return Plan(Effect.LOCAL, run, action, prepare)

    async def stop_mode(mode: str = "") -> Result:
        """By default the newest."""
        if mode:
            modes.named(mode)  # or a misspelt name would be said not to be on
        runs = [run for run in modes.runs if mode in ("", run.mode)]
        if not runs:
            raise ToolError(msg("That is not on.") if mode else msg("No mode is on."))
        modes.stop(runs[-1].id)
        return Result(_DEVICE_SAYS_SO, announces_itself=True)

    start = planner(start_mode, patience_s=8)  # the device may first have to transcribe
    listed = f"Modes: {', '.join(modes.names)}. {start.description}"
    # Counted as no effect, stopping needs no journal, and so works when the store does not.
    return [replace(start, description=listed), tool(stop_mode, Effect.NONE)]

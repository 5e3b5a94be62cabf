"""The model's tools for privacy. It may begin privacy, but has no way to end or shorten it."""

from functools import partial
from typing import Annotated

from pydantic import Field

from earsight.config.settings import LONGEST_FORGET_MINUTES, LONGEST_PRIVACY_MINUTES
from earsight.i18n import msg, plural
from earsight.privacy.erasure import Eraser, cutoff_of
from earsight.privacy.mode import PrivateMode
from earsight.storage.memories import Memories
from earsight.tasks.spec import Id
from earsight.toolkit.tool import Effect, Plan, Tool, planner
from earsight.types import Action, ToolError

Minutes = Annotated[float, Field(gt=0, le=LONGEST_FORGET_MINUTES)]


def privacy_tools(mode: PrivateMode, eraser: Eraser, memories: Memories) -> list[Tool]:
    def go_private(
        minutes: Annotated[float, Field(ge=0, le=LONGEST_PRIVACY_MINUTES)] = 0,
    ) -> Plan:
        """Stop hearing and seeing."""
        # Counted as no effect, it needs no journal, and so works when the store does not.
        # Privacy cancels every call under way, this one included.
        return Plan(Effect.NONE, partial(mode.begin, minutes, only_longer=True), stoppable=False)

    def forget(minutes: Minutes | None = None, memory: Id | None = None) -> Plan:
        """Erase the last minutes, or a memory by id."""
        if minutes and not memory:
            return _forget_minutes(eraser, minutes)
        if memory and not minutes:
            return _forget_memory(memories, memory)
        raise ToolError("Give either minutes or memory.", retry=True)

    return [planner(go_private, patience_s=10), planner(forget)]


def _forget_minutes(eraser: Eraser, minutes: float) -> Plan:
    cutoff = cutoff_of(minutes)  # from the asking, however long the approval takes

    async def run() -> str:
        return (await eraser.forget(cutoff)).message

    days = minutes / 1440
    if days >= 1:
        span = plural("{count} day", "{count} days", round(days, 1))
    else:
        span = plural("{count} minute", "{count} minutes", round(minutes, 1))
    verb = msg(
        "erase for good the history, memories, list items, tasks, photos, transcripts and any "
        "voiceprint of the last {span}",
        span=span,
    )
    return Plan(Effect.OUTSIDE, run, Action(verb))


def _forget_memory(memories: Memories, id: int) -> Plan:
    async def run() -> str:
        await memories.delete(id)
        return msg("It is erased.")

    async def read_back() -> Action:
        return Action(
            msg("erase for good the memory"), (await memories.get(id))["text"], prose=True
        )

    return Plan(
        Effect.OUTSIDE, run, Action(msg("erase memory {id} for good", id=id)), prepare=read_back
    )

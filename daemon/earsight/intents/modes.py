"""The commands that start and stop a mode. The mode announces both itself."""

from functools import partial

from earsight.intents.context import Handler, IntentContext

_STARTED_BY_VOICE = ("notes", "interpret", "guide", "watch")


async def _start(mode: str, context: IntentContext) -> str:
    minutes = context.language.seconds(context.slots.get("duration", "")) / 60
    about = context.slots.get("about_mode", "")
    await context.call("start_mode", mode=mode, about=about, minutes=minutes)
    return "Okay."


async def _stop(mode: str, context: IntentContext) -> str:
    await context.call("stop_mode", mode=mode)
    return "Okay."


HANDLERS: dict[str, Handler] = {
    "stop_mode": partial(_stop, ""),
    **{f"start_{mode}": partial(_start, mode) for mode in _STARTED_BY_VOICE},
    **{f"stop_{mode}": partial(_stop, mode) for mode in _STARTED_BY_VOICE},
}

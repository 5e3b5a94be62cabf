"""The commands that start and stop a mode, which announces both itself, and that take a photo."""

from functools import partial

from earsight.i18n import msg
from earsight.intents.context import Handler, IntentContext

_STARTED_BY_VOICE = ("notes", "interpret", "guide", "watch")


async def _start(mode: str, context: IntentContext) -> str:
    minutes = context.language.seconds(context.slots.get("duration", "")) / 60
    about = context.slots.get("about_mode", "")
    await context.call("start_mode", mode=mode, about=about, minutes=minutes)
    return msg("Okay.")


async def _stop(mode: str, context: IntentContext) -> str:
    await context.call("stop_mode", mode=mode)
    return msg("Okay.")


async def _just_said(context: IntentContext) -> str:
    if all(each.name != "just_said" for each in context.tools.declarations()):
        return msg("I know that only while I am taking notes.")
    return str((await context.call("just_said"))["overheard"])


async def _take_photo(context: IntentContext) -> str:
    await context.call("take_photo")
    return msg("The photo is saved.")


HANDLERS: dict[str, Handler] = {
    "just_said": _just_said,
    "take_photo": _take_photo,
    "stop_mode": partial(_stop, ""),
    **{f"start_{mode}": partial(_start, mode) for mode in _STARTED_BY_VOICE},
    **{f"stop_{mode}": partial(_stop, mode) for mode in _STARTED_BY_VOICE},
}

"""How the end of a call is put to the model, and to the wearer."""

import json
from collections.abc import Mapping
from typing import Any

from earsight.events import Earcon
from earsight.i18n import Message, joined, msg, recalled, reworded, sentences, untranslated
from earsight.storage.calls import Outcome, ToolCall
from earsight.toolkit.tool import clip, spoken_name
from earsight.tools.journal import JournalEntry, abridged
from earsight.types import Announcement, Result, ToolError

MAX_SPOKEN = 200

_RETRY = " A corrected or later call may work."
_NO_RETRY = " Do not retry this call."
_NOT_DONE = "Pending, not done. Do not retry or guess the result: it will be announced."

RUNNING = Result({"output": f"{_NOT_DONE} It is still running."}, pending=True)
ASKING = Result(
    {"output": f"{_NOT_DONE} The device asks the wearer itself; a spoken yes does not count."},
    pending=True,
)
NEVER_BEGAN = ToolError(msg("It was stopped before it began."), retry=True)
INTERRUPTED = ToolError(msg("It was interrupted, and may or may not have happened."))


def failure(error: ToolError) -> Result:
    advised = f"{error}{_RETRY if error.retry else _NO_RETRY}"
    return Result({"error": reworded(advised, recalled(clip(str(error), 2 * MAX_SPOKEN)))})


def stored_response(entry: ToolCall) -> Mapping[str, Any]:
    never_began = entry.outcome in (Outcome.WAITING, Outcome.CANCELLED)
    return entry.response or failure(NEVER_BEGAN if never_began else INTERRUPTED).response


def effect_line(entry: JournalEntry) -> str:
    ending = f" {clip(_json(entry.response), 500)}" if entry.response else ""
    return f"{_signature(entry)}: {entry.outcome}{ending}"


def announcement(call: JournalEntry | ToolCall, result: Result) -> Announcement:
    if result.announcement:
        return Announcement(result.announcement, question=call.question)
    name = untranslated(spoken_name(call.tool).capitalize())
    if "error" in result.response:
        error = result.response["error"]
        reason = _said_as(
            error, clip(error.removesuffix(_RETRY).removesuffix(_NO_RETRY), MAX_SPOKEN)
        )
        text = sentences(msg("{tool} did not go through.", tool=name), reason)
        if call.outcome is Outcome.UNKNOWN:
            text = joined(": ", [name, reason])
        if call.outcome is not Outcome.FAILED:  # there is nothing for the model to add
            return Announcement(text, Earcon.ERROR, question=call.question)
    else:
        output = result.response["output"]
        gist = clip(" ".join(output.split()), MAX_SPOKEN) if isinstance(output, str) else ""
        gist = reworded(gist, output) if isinstance(output, Message) else gist
        text = sentences(msg("{tool} is done.", tool=name), gist)
    detail = f"{_signature(call)} gave: {_json(result.response)}"
    if result.images:
        detail += " It also gave pictures. To see them, repeat the call: it will not run again."
    return Announcement(text, detail=detail, question=call.question)


def _said_as(error: str, english: str) -> str:
    """One that the journal kept over a restart is plain text again."""
    return reworded(english, error) if isinstance(error, Message) else recalled(english)


def _signature(call: JournalEntry | ToolCall) -> str:
    return f"{call.tool}({_json(abridged(call.arguments, 300))})"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

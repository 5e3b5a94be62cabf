"""Turns the server's messages into events. One message may hold several, or none."""

from collections.abc import Iterator

from google.genai import types

from earsight import live
from earsight.config.settings import Settings
from earsight.events import Source
from earsight.gemini.models import Model
from earsight.gemini.pricing import priced
from earsight.gemini.setup import tool_settings
from earsight.ports import Call
from earsight.unicode import well_formed

_Reason = types.TurnCompleteReason
_Status = types.InteractionStatus
_HARMLESS_REASONS = (None, _Reason.TURN_COMPLETE_REASON_UNSPECIFIED, _Reason.NEED_MORE_INPUT)
_ENDINGS: dict[types.InteractionStatus | None, live.Ending] = {
    _Status.IN_PROGRESS: live.Ending.FILLER,
    _Status.IDLE: live.Ending.FINAL,
    _Status.REQUIRES_ACTION: live.Ending.FINAL,  # the old name for IDLE
}


def events_in(
    message: types.LiveServerMessage, model: Model, settings: Settings
) -> Iterator[live.LiveEvent]:
    if message.usage_metadata and (usage := priced(message.usage_metadata, model.prices)).usd:
        yield usage
    if message.tool_call:
        for call in message.tool_call.function_calls or ():
            yield _called(call, model, settings)
    if message.tool_call_cancellation:
        yield from map(live.Cancelled, message.tool_call_cancellation.ids or ())
    if message.server_content:
        yield from _content(message.server_content)
        yield from _milestones(message.server_content, model)
    if update := message.session_resumption_update:
        yield live.Resumable(update.new_handle if update.resumable else None)
    if message.go_away:
        yield live.GoAway()


def _called(call: types.FunctionCall, model: Model, settings: Settings) -> live.Called:
    name = call.name or ""
    behavior = tool_settings(name, settings).behavior
    return live.Called(
        # A lone surrogate stays, so that the call is refused, not altered.
        Call(call.id or name, name, call.args or {}),
        blocking=model.always_blocks or (model.takes_behavior and behavior == "blocking"),
        silent=behavior == "silent",
    )


def _content(content: types.LiveServerContent) -> Iterator[live.LiveEvent]:
    if content.input_transcription and content.input_transcription.text:
        yield live.Heard(well_formed(content.input_transcription.text))
    for part in (content.model_turn.parts or ()) if content.model_turn else ():
        if (blob := part.inline_data) and blob.data and "audio" in (blob.mime_type or "audio"):
            yield live.Audio(blob.data)
        elif part.text and not part.thought and not content.output_transcription:
            yield live.Said(well_formed(part.text))
        else:
            yield live.Working()
    if content.output_transcription and content.output_transcription.text:
        yield live.Said(well_formed(content.output_transcription.text))
    if (grounding := content.grounding_metadata) and grounding.model_fields_set:
        pages = [chunk.web for chunk in grounding.grounding_chunks or () if chunk.web]
        yield live.Working(
            [Source(*well_formed([page.title or "", page.uri or ""])) for page in pages]
        )


def _milestones(content: types.LiveServerContent, model: Model) -> Iterator[live.LiveEvent]:
    if content.interrupted:
        yield live.Interrupted()
    if content.generation_complete:
        yield live.Generated(maybe_filler=model.thinks_in_background)
    if content.turn_complete:
        yield live.TurnComplete(_ending(content))


def _ending(content: types.LiveServerContent) -> live.Ending:
    if content.turn_complete_reason == _Reason.MALFORMED_FUNCTION_CALL:
        return live.Ending.MALFORMED_CALL
    if content.turn_complete_reason not in _HARMLESS_REASONS:
        return live.Ending.BLOCKED
    return _ENDINGS.get(content.interaction_status, live.Ending.PLAIN)

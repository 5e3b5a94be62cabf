"""One open Live connection, through the SDK, and the events in the server's messages."""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from typing import Any

from google.genai import errors, types
from google.genai.live import AsyncSession
from websockets import ConnectionClosed

from earsight.config.settings import Settings
from earsight.events import Source
from earsight.gemini import live
from earsight.gemini.endpoint import redacted
from earsight.gemini.live import LiveError, LiveEvent, Setup
from earsight.gemini.live import errors as faults
from earsight.gemini.live.meter import Meter
from earsight.gemini.live.setup import tool_settings
from earsight.gemini.models import LiveModel
from earsight.gemini.prices import price_turn
from earsight.text import well_formed
from earsight.types import Call, Image, Result
from earsight_drivers.types import MIC_BYTES_PER_S, MIC_RATE

log = logging.getLogger(__name__)

_TENTH_OF_SILENCE = bytes(MIC_BYTES_PER_S // 10)
_PICTURE_FOLLOWS = "The picture is in the next message. Say nothing until you have seen it."
_BAD_FRAME = (errors.APIError, ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What the SDK's parser raises."""

_Reason = types.TurnCompleteReason
_Status = types.InteractionStatus
_HARMLESS_REASONS = (None, _Reason.TURN_COMPLETE_REASON_UNSPECIFIED, _Reason.NEED_MORE_INPUT)
_ENDINGS: dict[types.InteractionStatus | None, live.TurnEnding] = {
    _Status.IN_PROGRESS: live.TurnEnding.FILLER,
    _Status.IDLE: live.TurnEnding.FINAL,
    _Status.REQUIRES_ACTION: live.TurnEnding.FINAL,  # the old name for IDLE
}


def fault_from(error: BaseException, handle: str | None) -> LiveError | None:
    """The fault behind an error that came of a closed socket, which the SDK may have wrapped."""
    close = error if isinstance(error, ConnectionClosed) else error.__context__
    if not isinstance(close, ConnectionClosed):
        return None
    return faults.closed(redacted(close.rcvd.reason if close.rcvd else "", handle))


class SdkLink:
    """Implements `live.LiveLink`."""

    def __init__(
        self,
        session: AsyncSession,
        setup: Setup,
        model: LiveModel,
        settings: Settings,
        meter: Meter,
    ) -> None:
        self._meter = meter
        self._refusal: LiveError | None = None
        self._session = session
        self._setup = setup
        self._model = model
        self._settings = settings
        self.mid_speech = False

    async def events(self) -> AsyncIterator[LiveEvent]:
        async for message in self._messages():
            self._meter.charge_searches(message.server_content)
            for event in events_in(message, self._model, self._settings):
                for each in self._meter.received(event):
                    yield each

    async def _messages(self) -> AsyncIterator[types.LiveServerMessage]:
        """Apart from `events`, so that an error in our own code is never taken for a bad frame."""
        while True:  # `receive` ends with each turn, and at each frame that it cannot read
            try:
                async for message in self._session.receive():
                    yield message
            except (ConnectionClosed, *_BAD_FRAME) as error:
                if fault := fault_from(error, self._setup.handle):
                    raise self._refusal or fault from None
                # Only the type: the message quotes the frame, which may hold a handle.
                log.debug("skipped a frame from Gemini (%s)", type(error).__name__)

    async def begin_speech(self) -> None:
        was_open, self.mid_speech = self.mid_speech, True
        if not was_open:
            await self._close_if_over_budget()
        if not was_open and not self._setup.server_turns:
            await self._send_realtime(activity_start=types.ActivityStart())

    async def send_audio(self, pcm: bytes) -> None:
        if self._setup.server_turns:  # where one stream may hold many questions
            await self._close_if_over_budget()
        audio = types.Blob(data=pcm, mime_type=f"audio/pcm;rate={MIC_RATE}")
        await self._send_realtime(audio=audio, sound_s=len(pcm) / MIC_BYTES_PER_S)

    async def send_frame(self, jpeg: bytes) -> None:
        await self._send_realtime(video=types.Blob(data=jpeg, mime_type="image/jpeg"), frames=1)

    async def end_speech(self) -> None:
        self.mid_speech = False
        if not self._setup.server_turns:
            await self._send_realtime(activity_end=types.ActivityEnd())
            return
        if not self._model.ends_turn_on_stream_end:
            for _ in range(self._settings.listen.server_silence_ms // 100 + 6):
                await self.send_audio(_TENTH_OF_SILENCE)
        await self._send_realtime(audio_stream_end=True)

    async def send_text(self, text: str, jpeg: bytes | None = None) -> None:
        await self._close_if_over_budget()
        await self._send_turn(text, [Image(jpeg)] if jpeg else [], complete=True)

    async def send_context(self, text: str) -> None:
        await self._close_if_over_budget()
        await self._send_turn(text, [], complete=False)

    async def send_result(self, call: Call, result: Result) -> bool:
        apart = bool(result.images) and not self._model.sees_tool_images
        answer = types.FunctionResponse(id=call.id, name=call.name, response=dict(result.response))
        if apart:
            answer.response = {**result.response, "note": _PICTURE_FOLLOWS}
        elif result.images:
            answer.parts = [
                types.FunctionResponsePart.from_bytes(data=image.data, mime_type=image.mime_type)
                for image in result.images
            ]
        silent = tool_settings(call.name, self._settings).behavior == "silent"
        if silent and self._model.takes_behavior and "error" not in result.response:
            answer.scheduling = types.FunctionResponseScheduling.SILENT
        with suppress(ConnectionClosed):
            await self._session.send_tool_response(function_responses=answer)
            self._meter.sent(characters=len(str(answer.response)), frames=len(answer.parts or ()))
        if apart:
            await self._send_turn(f"[The picture from {call.name}.]", result.images, complete=True)
        return apart

    async def _close_if_over_budget(self) -> None:
        """A question that was admitted is answered in full. The next one meets this."""
        if refusal := self._meter.refusal():
            self._refusal = refusal
            await self._session.close()

    async def _send_realtime(self, *, sound_s: float = 0, frames: int = 0, **field: Any) -> None:
        with suppress(ConnectionClosed):
            await self._session.send_realtime_input(**field)
            self._meter.sent(sound_s=sound_s, frames=frames)
            if "activity_end" in field:
                self._meter.estimate.asked()

    async def _send_turn(self, text: str, images: Sequence[Image], *, complete: bool) -> None:
        parts = [types.Part.from_bytes(data=i.data, mime_type=i.mime_type) for i in images]
        turn = types.Content(role="user", parts=[*parts, types.Part(text=text)])
        with suppress(ConnectionClosed):
            await self._session.send_client_content(turns=turn, turn_complete=complete)
            self._meter.sent(characters=len(text), frames=len(images))
            if complete:
                self._meter.estimate.asked()


def events_in(
    message: types.LiveServerMessage, model: LiveModel, settings: Settings
) -> Iterator[live.LiveEvent]:
    if message.usage_metadata and (usage := price_turn(message.usage_metadata, model.prices)).usd:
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


def _called(call: types.FunctionCall, model: LiveModel, settings: Settings) -> live.Called:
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


def _milestones(content: types.LiveServerContent, model: LiveModel) -> Iterator[live.LiveEvent]:
    if content.interrupted:
        yield live.Interrupted()
    if content.generation_complete:
        yield live.Generated(maybe_filler=model.thinks_in_background)
    if content.turn_complete:
        yield live.TurnComplete(_ending(content))


def _ending(content: types.LiveServerContent) -> live.TurnEnding:
    if content.turn_complete_reason == _Reason.MALFORMED_FUNCTION_CALL:
        return live.TurnEnding.MALFORMED_CALL
    if content.turn_complete_reason not in _HARMLESS_REASONS:
        return live.TurnEnding.BLOCKED
    return _ENDINGS.get(content.interaction_status, live.TurnEnding.PLAIN)

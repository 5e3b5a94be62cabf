"""Reads print and codes aloud. What a code holds is only ever said: no address is opened."""

from dataclasses import dataclass, replace
from functools import partial

from earsight.config.tools import ToolboxSettings
from earsight.i18n import msg, sentences
from earsight.intents.context import Handler, IntentContext, NotDone
from earsight.toolkit.schema import ArgumentSchema
from earsight.toolkit.tool import Effect, Plan, Tool, clip, planner
from earsight.types import Action, ToolError
from earsight.vision import ocr
from earsight.vision.tool_camera import (
    SLOWEST_CAMERA_S,
    ToolCamera,
    asked_about,
    require_camera,
)
from earsight.worker.process import Worker, WorkerError

_LONGEST_TEXT = 3500
_LONGEST_CODE = 500
_MOST_CODES = 3
_SLOWEST_READING_S = 60


@dataclass(frozen=True)
class ReadingIntents:
    camera: ToolCamera
    settings: ToolboxSettings
    worker: Worker

    def tools(self) -> list[Tool]:
        scan = planner(self.scan, patience_s=SLOWEST_CAMERA_S + _SLOWEST_READING_S)
        # The model has a better way to read text, so it is not told of that argument.
        return [replace(scan, shape=ArgumentSchema("object", open=True))]

    def handlers(self) -> dict[str, Handler]:
        return {"read": partial(self._handle, text=True), "scan": partial(self._handle, text=False)}

    def scan(self, text: bool = False) -> Plan:
        """Decode a QR or barcode."""
        require_camera(self.settings)

        async def run() -> str:
            return await self._tell(await asked_about(self.camera, full_size=True), text=text)

        action = Action(
            msg("take a picture, to read its text")
            if text
            else msg("take a picture, to read its code")
        )
        return Plan(Effect.NONE, run, action, uses_camera=True)

    async def _handle(self, context: IntentContext, *, text: bool) -> str:
        if not (context.frame.fixed and context.frame.view):
            return str(await context.call("scan", text=text))
        try:  # a picture that was handed in needs no camera, and so no approval
            return await self._tell(context.frame.view.jpeg, text=text)
        except ToolError as reason:
            raise NotDone(str(reason)) from None

    async def _tell(self, jpeg: bytes, *, text: bool) -> str:
        try:
            if text:
                return _of_text(await self.worker.run(ocr.text_in, jpeg))
            return _of_codes(await self.worker.run(ocr.codes_in, jpeg))
        except WorkerError as error:
            raise ToolError(msg("I cannot look at it: {error}", error=error)) from None


def _of_text(lines: list[str]) -> str:
    if not lines:
        return msg("I see no text. Hold it in front of your face, a forearm away.")
    return msg("It says: {text}", text=clip("\n".join(lines), _LONGEST_TEXT))


def _of_codes(codes: list[tuple[bool, str]]) -> str:
    if not codes:
        return msg("I see no code. Hold it still, a little closer.")
    return sentences(*(_of_code(*code) for code in codes[:_MOST_CODES]))


def _of_code(is_qr: bool, text: str) -> str:
    if is_qr:
        return msg("The QR code says: {text}", text=_sayable(text))
    return msg("The barcode says: {text}", text=_sayable(text))


def _sayable(text: str) -> str:
    if text.isdigit():
        return " ".join(text[:_LONGEST_CODE])  # or it would be said as so many trillions
    return clip("".join(char if char.isprintable() else " " for char in text), _LONGEST_CODE)

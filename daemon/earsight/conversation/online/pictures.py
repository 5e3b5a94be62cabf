"""Which picture goes with a question, and the rule of one picture a second."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from math import inf

from earsight.clock import now
from earsight.config.devices import CameraSettings
from earsight.conversation.online.connection import Connection
from earsight.conversation.online.line import Line
from earsight.conversation.question import Question
from earsight.events import Bus, PictureSent
from earsight.ports import NoPicture, Sight, View

_GAP_S = 1.05  # a little over, or jitter could bring two within a second of each other
_WAKE_WORD_S = 2.5  # the wearer began to speak so long before the question itself
_WAIT_FOR_SHARP_S = 4


class Pictures:
    def __init__(self, sight: Sight, line: Line, settings: CameraSettings, bus: Bus) -> None:
        self._sight = sight
        self._line = line
        self._settings = settings
        self._bus = bus
        self._next_slot = -inf
        self._stream: asyncio.Task[None] | None = None
        self._first_question = True

    @property
    def expected(self) -> bool:
        """The model takes the newest picture for the current view."""
        return self._settings.send in ("question", "stream")

    @property
    def slot_is_free(self) -> bool:
        return now() >= self._next_slot

    def attend(self, attending: bool) -> None:
        self._sight.attend(attending)
        self._first_question |= not attending
        if attending and self._settings.send == "stream":
            self._stream = self._stream or asyncio.create_task(self._send_stream())
        elif self._stream:
            self._stream.cancel()
            self._stream = None

    async def choose(self, question: Question) -> View | None:
        if question.image or not question.uses_camera:
            return question.image
        first, self._first_question = self._first_question, False
        wanted = question.camera == "wanted"
        with suppress(NoPicture):
            if wanted and self._settings.send == "request":  # the camera is at rest
                return await self._sight.look()
            if wanted or self.expected or (self._settings.send == "connect" and first):
                return await self._view_for(question)
        return None

    async def reconsider(self, question: Question) -> AsyncIterator[View]:
        """The first frame is often blurred by the turn of the head, so give the next a chance."""
        if not (question.view and question.is_about_now) or question.image or question.ended_at:
            return
        await asyncio.sleep(question.began_at + _GAP_S - now())
        with suppress(NoPicture):
            yield (view := await self._view_for(question))
            while view.blurred and now() < question.began_at + _WAIT_FOR_SHARP_S:
                await self._sight.look()
                yield (view := await self._view_for(question))

    async def already_seen(self, question: Question) -> View | None:
        """The picture that the model has, if it makes this question's needless."""
        connection, view = self._line.connection, question.view
        if question.image or not (view and connection and (seen := connection.seen)):
            return None
        return seen if await self._sight.unchanged(seen, view) else None

    def are_streamed(self, connection: Connection, question: Question) -> bool:
        """The stream's frames serve a spoken question, once there has been one."""
        streams = self._settings.send == "stream" and connection.setup.server_turns
        return streams and connection.seen is not None and not (question.text or question.image)

    async def take_slot(self, jpeg: bytes) -> None:
        """Every picture that is sent, by any way, waits here first."""
        slot = max(now(), self._next_slot)
        self._next_slot = slot + _GAP_S
        if slot > now():
            await asyncio.sleep(slot - now())
        self._bus.publish(PictureSent(jpeg))

    async def _view_for(self, question: Question) -> View:
        lead_in_s = 0 if question.follow_up or question.held or question.text else _WAKE_WORD_S
        return await self._sight.view_at(question.began_at, since=question.began_at - lead_in_s)

    async def _send_stream(self) -> None:
        while True:
            try:
                view = await self._sight.look()
            except NoPicture:
                await asyncio.sleep(_GAP_S)
                continue
            if self._streams_to(connection := self._line.connection):
                await self.take_slot(view.jpeg)
                if connection and connection.link and connection is self._line.connection:
                    connection.seen = view
                    await connection.link.send_frame(view.jpeg)

    @staticmethod
    def _streams_to(connection: Connection | None) -> bool:
        """Not during a hold, whose connection takes frames only inside the bracket."""
        return bool(connection and connection.link and connection.setup.server_turns)

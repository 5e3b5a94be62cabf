"""Which frame goes with a question, and the rule of one frame a second."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf

from earsight.clock import now
from earsight.config.settings import CameraSettings
from earsight.events import Bus, PictureSent
from earsight.live.connection import LiveConnection
from earsight.live.question import Question
from earsight.live.session import LiveSession
from earsight.types import NoPicture, View
from earsight.vision.frames import FrameSelector

_GAP_S = 1.05  # a little over, or jitter could bring two within a second of each other
_WAKE_WORD_LEAD_S = 2.5  # the wearer began to speak so long before the question itself
_WAIT_FOR_SHARP_S = 4
_WANTED_PICTURE_S = 10


class FrameSender:
    """Applies `camera.send` to a conversation, and spaces out all frames that go to Live."""

    def __init__(
        self, camera: FrameSelector, session: LiveSession, settings: CameraSettings, bus: Bus
    ) -> None:
        self._camera = camera
        self._session = session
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

    def set_active(self, active: bool) -> None:
        """A conversation began or ended."""
        self._camera.set_active(active)
        self._first_question |= not active
        if active and self._settings.send == "stream":
            self._stream = self._stream or asyncio.create_task(self._send_stream())
        elif self._stream:
            self._stream.cancel()
            self._stream = None

    async def first_view(self, question: Question) -> View | None:
        if question.image or not question.uses_camera:
            return question.image
        first, self._first_question = self._first_question, False
        wanted = question.camera == "wanted"
        with suppress(NoPicture):
            if wanted and self._settings.send == "request":  # the camera is at rest
                return await self._camera.look()
            if wanted or self.expected or (self._settings.send == "connect" and first):
                return await self.best_view(question)
        return None

    async def best_view(self, question: Question, *, after_next_frame: bool = False) -> View:
        if after_next_frame:
            await self._camera.look()
        woke = question.addressed and not (question.push_to_talk or question.text)
        since = question.began_at - (_WAKE_WORD_LEAD_S if woke else 0)
        return await self._camera.view_at(question.began_at, since=since)

    async def equivalent(self, view: View) -> View | None:
        """The picture that the model has, if it makes this one needless."""
        connection = self._session.connection
        last = connection.last_view if connection else None
        return last if last and await self._camera.unchanged(last, view) else None

    def streams_to(self, connection: LiveConnection) -> bool:
        """Not during a hold, whose connection takes frames only within a question."""
        streams = self._settings.send == "stream"
        return streams and connection.established and connection.setup.server_turns

    async def take_slot(self, jpeg: bytes) -> None:
        """Every picture that is sent, by any way, waits here first."""
        slot = max(now(), self._next_slot)
        self._next_slot = slot + _GAP_S
        if slot > now():
            await asyncio.sleep(slot - now())
        self._bus.publish(PictureSent(jpeg))

    async def _send_stream(self) -> None:
        while True:
            try:
                view = await self._camera.look()
            except NoPicture:
                await asyncio.sleep(_GAP_S)
                continue
            if (connection := self._session.connection) and self.streams_to(connection):
                await self.take_slot(view.jpeg)
                if connection is self._session.connection:
                    await connection.send_frame(view)


class FrameChoice:
    """One question's frame. It may get better while the wearer speaks, and goes as it stands."""

    def __init__(self, question: Question, frames: FrameSender) -> None:
        self._question = question
        self._frames = frames
        self._chosen = asyncio.Event()
        self._equivalent: View | None = None
        self.view: View | None = None
        self.final = False

    @property
    def missing(self) -> bool:
        """The model would take an old picture for the current view."""
        return self._frames.expected and not (self.view or self._question.system_initiated)

    @contextmanager
    def choosing(self) -> Iterator[None]:
        if self._question.uses_camera:
            self._frames.set_active(True)
        task = None if self.final else asyncio.create_task(self._choose())
        try:
            yield
        finally:
            self.final = True
            if task:
                task.cancel()

    async def wait(self) -> None:
        """Give a frame that is at hand a moment. A slow one is waited for only if it is wanted."""
        moment_s = 0.5 if self._question.audio.ended else 0.2
        wait_s = _WANTED_PICTURE_S if self._question.camera == "wanted" else moment_s
        with suppress(TimeoutError):
            await asyncio.wait_for(self._chosen.wait(), wait_s)

    async def due_on(self, connection: LiveConnection) -> View | None:
        """The view, once it may be sent, unless this connection has no need of it."""
        question, view = self._question, self.view
        streamed = self._frames.streams_to(connection) and not (question.text or question.image)
        last = connection.last_view
        if not view or (last and (streamed or last is self._equivalent)):
            return None
        await self._frames.take_slot(view.jpeg)
        return view

    async def _choose(self) -> None:
        question, frames = self._question, self._frames
        self.view = await frames.first_view(question)
        self._chosen.set()
        if self.view and not question.image:
            self._equivalent = await frames.equivalent(self.view)
            if not question.audio.ended:
                with suppress(NoPicture):
                    await self._improve()
        self.final = True

    async def _improve(self) -> None:
        """The first frame often has motion blur from the turn of the head, so try the next."""
        question, frames = self._question, self._frames
        await asyncio.sleep(question.began_at + _GAP_S - now())
        view = await frames.best_view(question)
        while True:
            if view != self.view:
                self.view, self._equivalent = view, None
                self._equivalent = await frames.equivalent(view)
            if not view.blurred or now() >= question.began_at + _WAIT_FOR_SHARP_S:
                return
            view = await frames.best_view(question, after_next_frame=True)

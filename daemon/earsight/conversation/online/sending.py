"""Sends one question on one connection: first what the model must know, then picture and words."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from earsight.conversation import prompt
from earsight.conversation.online.connection import Connection
from earsight.conversation.online.pictures import Pictures
from earsight.conversation.online.reply import Asked
from earsight.conversation.question import Question
from earsight.live import Link
from earsight.ports import View
from earsight_drivers.types import MIC_BYTES_PER_S

_SLOWEST_UPLINK = 4 * MIC_BYTES_PER_S  # bytes of sound a second
_WANTED_PICTURE_S = 10


class Sending:
    def __init__(self, question: Question, pictures: Pictures) -> None:
        self._question = question
        self._pictures = pictures
        self._chosen = asyncio.Event()
        self._seen_already: View | None = None
        self._choosing = asyncio.create_task(self._choose())

    @property
    def lacks_picture(self) -> bool:
        """The model would take an old picture for the current view."""
        return (
            self._pictures.expected and self._question.view is None and not self._question.unasked
        )

    async def glance(self) -> None:
        """Give a picture that is at hand the moment it needs. A slow one is not waited for,
        unless it was asked for.
        """
        question = self._question
        moment_s = 0.5 if question.ended_at else 0.2
        wait_s = _WANTED_PICTURE_S if question.camera == "wanted" else moment_s
        with suppress(TimeoutError):
            await asyncio.wait_for(self._chosen.wait(), wait_s)

    def close(self) -> None:
        self._choosing.cancel()

    async def send(self, connection: Connection, link: Link, notes: Sequence[str]) -> None:
        if notes:
            await link.send_context(prompt.context(notes))
        if self._question.text is not None:
            await link.send_text(self._question.text, await self._picture_for(connection))
            connection.post(Asked())
        else:
            await self._send_speech(connection, link)

    async def _choose(self) -> None:
        """If the question ends first, the picture goes as it stands."""
        question, pictures = self._question, self._pictures
        question.view = await pictures.choose(question)
        self._chosen.set()
        self._seen_already = await pictures.already_seen(question)
        async for better in pictures.reconsider(question):
            if better != question.view:
                question.view, self._seen_already = better, None
                self._seen_already = await pictures.already_seen(question)

    async def _send_speech(self, connection: Connection, link: Link) -> None:
        question = self._question
        sent = connection.audio_sent[1] if connection.has_heard(question) else 0
        backlog = len(question.audio) - sent
        question.heard = question.heard if sent else ""
        if question.held and connection.setup.server_turns:
            await question.ended.wait()  # or the server would answer at the first pause
        await link.begin_speech()
        picture_due = True
        async for pcm in question.sound_from(sent):
            if picture_due and self._choosing.done() and self._pictures.slot_is_free:
                picture_due = False
                await self._send_picture(connection, link)
            sent += len(pcm)
            connection.audio_sent = (question.id, sent)
            await link.send_audio(pcm)
        if picture_due:
            await self._send_picture(connection, link)
        await link.end_speech()
        connection.post(Asked(upload_s=backlog / _SLOWEST_UPLINK))

    async def _send_picture(self, connection: Connection, link: Link) -> None:
        if jpeg := await self._picture_for(connection):
            await link.send_frame(jpeg)

    async def _picture_for(self, connection: Connection) -> bytes | None:
        view = self._question.view
        known = connection.seen is not None and connection.seen is self._seen_already
        if view is None or known or self._pictures.are_streamed(connection, self._question):
            return None
        await self._pictures.take_slot(view.jpeg)
        connection.seen = view
        return view.jpeg

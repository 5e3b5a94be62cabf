"""Has Live put one utterance into the other language.

Each utterance gets a connection of its own, which opens while it is being spoken. So none is billed
for those before it, and nothing that was said can outlast its own translation.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.events import Bus, Usage
from earsight.gemini import live
from earsight.gemini.live import Cause, LiveClient, LiveError, Setup
from earsight.i18n import msg
from earsight.live import prompt
from earsight.live.connection import LiveConnection, SessionEvent
from earsight.live.question import Question
from earsight.live.reply import ReplyInput, ReplyState, ReplyStep, answer_in
from earsight.live.request import SLOWEST_UPLINK, Retry, RetryPolicy
from earsight.types import Answer

_NO_TRANSLATION = msg("Gemini gave no translation.")


class Translator:
    def __init__(self, client: LiveClient, languages: str, settings: Settings, bus: Bus) -> None:
        self._client = client
        self._instruction = prompt.interpreter(languages)
        self._server_turns = settings.server_turns
        self._bus = bus

    async def translate(self, utterance: Question, deliver: Callable[[Answer], None]) -> None:
        """Deliver the translation once it is whole, or raise `LiveError`. Noise has none.

        It returns later, since Gemini reports the usage only when the audio would have played.
        """
        policy = RetryPolicy()
        while True:
            try:
                return await self._try(utterance, deliver)
            except LiveError as error:
                waited_s = now() - (utterance.audio.ended_at or now())
                manual = not self._server_turns
                retry = policy.after(error.cause, waited_s=waited_s, manual_turns=manual)
                if retry is Retry.GIVE_UP:
                    raise
            self._server_turns |= retry is Retry.WITH_SERVER_TURNS
            await asyncio.sleep(policy.wait_s)

    async def _try(self, utterance: Question, deliver: Callable[[Answer], None]) -> None:
        setup = Setup(self._instruction, [], self._server_turns, interpreting=True)
        connection = LiveConnection(self._client, setup, self._on_session_event)
        tasks = [connection.task]
        try:
            await connection.opened()
            tasks.append(connection.in_background(_send(connection, utterance)))
            await _receive(connection, deliver)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _on_session_event(self, _: LiveConnection, event: SessionEvent) -> None:
        if isinstance(event, Usage):
            self._bus.publish(event)


async def _send(connection: LiveConnection, utterance: Question) -> None:
    if connection.setup.server_turns:
        await utterance.audio.until_ended()  # or the server might answer half of it
    backlog = utterance.audio.size
    await connection.begin_speech()
    async for pcm in utterance.audio.stream(0):
        await connection.send_audio(utterance, pcm)
    await connection.end_speech()
    connection.expect_reply(upload_s=backlog / SLOWEST_UPLINK)


async def _receive(connection: LiveConnection, deliver: Callable[[Answer], None]) -> None:
    reply, step, had_words = ReplyState(now()), None, False
    while step is not ReplyStep.DONE and not reply.whole:
        event, step = await _advance(connection, reply)
        had_words |= isinstance(event, live.Heard)
        if reply.used_tools:  # it was given none
            raise LiveError(Cause.EMPTY, _NO_TRANSLATION)
    if (answer := answer_in(reply, ())) and answer.audio:
        deliver(answer)
    elif answer or had_words:
        raise LiveError(Cause.EMPTY, _NO_TRANSLATION)
    with suppress(LiveError):
        while step is not ReplyStep.DONE:
            _, step = await _advance(connection, reply)


async def _advance(
    connection: LiveConnection, reply: ReplyState
) -> tuple[ReplyInput | None, ReplyStep | None]:
    try:
        async with asyncio.timeout_at(reply.deadline):
            event = await connection.receive()
    except TimeoutError:
        return None, reply.on_deadline(now())
    return event, reply.on(event, now())

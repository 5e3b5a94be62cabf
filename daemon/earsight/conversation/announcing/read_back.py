"""Reads an action back, and takes the wearer's answer: a gesture, or two words repeated."""

import asyncio
from contextlib import suppress

from earsight.actions import Verdict
from earsight.conversation.announcing.queue import Announcements
from earsight.conversation.floor.listener import Listener
from earsight.conversation.floor.password import ANSWER_WITHIN_S
from earsight.conversation.floor.rules import Phase
from earsight.conversation.floor.stage import Stage
from earsight.conversation.waits import first_of, for_ever
from earsight.events import Earcon
from earsight.ports import Commands, Voice

GESTURE_WINDOW_S = 30


class ReadBack:
    def __init__(
        self,
        queue: Announcements,
        stage: Stage,
        listener: Listener,
        voice: Voice,
        commands: Commands,
    ) -> None:
        self._queue = queue
        self._stage = stage
        self._listener = listener
        self._voice = voice
        self._commands = commands

    async def ask(self, text: str) -> Verdict | None:
        """The wearer's answer, or None if they gave none. The caller has the floor."""
        decision = self._stage.decision = asyncio.Future()
        await first_of(self._read_and_wait(text), asyncio.wait([decision]))
        self._voice.stop()
        if not decision.done():
            return None
        self._voice.chime(Earcon.LISTENING if decision.result().approved else Earcon.SLEEPING)
        return decision.result()

    async def _read_and_wait(self, text: str) -> None:
        # From a loudspeaker, a bystander would hear the words as well as the wearer does.
        password = self._commands.password() if self._voice.worn else None
        if not await self._voice.read_out(text):
            return
        if password:
            self._commands.warm()
            await self._voice.say(f"Or say: {password}", secret=True)
        # A double tap counts only for a read-back that was heard whole, and last.
        if await self._voice.played():
            self._stage.floor.take(Phase.CONFIRMING)
            await first_of(
                asyncio.sleep(GESTURE_WINDOW_S),
                self._queue.next(urgent_only=True),
                self._stage.pressed.wait(),
                self._hear(password) if password else for_ever(),
            )

    async def _hear(self, password: str) -> None:
        """There is one try. After it, a double tap and the endpoint still work."""
        with suppress(TimeoutError):
            audio = await asyncio.wait_for(self._listener.overhear(), ANSWER_WITHIN_S)
            if await self._commands.is_password(audio, password):
                self._stage.decide(Verdict(True, "voice"))
            else:
                await self._voice.say("Those were not the words, so it is not approved.")
        await for_ever()

"""Feeds the microphone to the floor, and gathers the sound of each turn."""

import asyncio
from collections import deque

from earsight.clock import now
from earsight.conversation.floor.password import Utterance
from earsight.conversation.floor.rules import BeginTurn, Phase
from earsight.conversation.floor.stage import Stage
from earsight.conversation.question import Question
from earsight.ports import Hearing, Sound, Voice

_PRE_ROLL_S = 0.35  # the detector misses a soft first consonant
_RECENT_SOUNDS = 100


class Listener:
    def __init__(self, hearing: Hearing, voice: Voice, stage: Stage) -> None:
        self._hearing = hearing
        self._voice = voice
        self._stage = stage
        self._recent: deque[Sound] = deque(maxlen=_RECENT_SOUNDS)
        self._overheard: tuple[Utterance, asyncio.Future[bytes]] | None = None
        self.question: Question | None = None
        """The spoken question, from its first word until it has been dealt with."""

    async def run(self) -> None:
        stage, floor = self._stage, self._stage.floor
        async for sound in self._hearing.sounds():
            if self._overheard:  # never into `_recent`, from where it could reach Gemini
                utterance, whole = self._overheard
                if not whole.done() and (audio := utterance.hear(sound)):
                    whole.set_result(audio)
            else:
                self._recent.append(sound)
            if self.question and floor.phase is Phase.CAPTURING:
                self.question.hear(sound.pcm)
                self.question.follow_up &= not sound.wake_word
                if self.question.ended.is_set():
                    stage.obey(floor.end_turn(sound.at))
            stage.obey(floor.hear(sound, speaking=self._voice.speaking))

    def begin(self, turn: BeginTurn) -> Question:
        question = Question(began_at=turn.began_at, follow_up=turn.follow_up, held=turn.held)
        since = turn.began_at - _PRE_ROLL_S
        earlier, self.question = self.question, question
        if earlier and not earlier.replied and not (turn.held and earlier.ended_at):
            # The wearer only paused for thought: it is all one question.
            question.id, question.began_at = earlier.id, earlier.began_at
            question.follow_up &= earlier.follow_up
            question.heard = earlier.heard
            question.hear(bytes(earlier.audio))
            since = max(since, earlier.ended_at or now())
        for sound in self._recent:
            if sound.at > since:
                question.hear(sound.pcm)
        return question

    def goes_on(self, question: Question) -> bool:
        """The wearer has taken this question up again, after a pause."""
        return bool(
            self.question and self.question is not question and self.question.id == question.id
        )

    def dealt_with(self, question: Question) -> None:
        if question is self.question:
            self.question = None

    def forget(self) -> None:
        self._recent.clear()

    async def overhear(self) -> bytes:
        """The next utterance after the device has fallen silent. It opens no turn."""
        whole = asyncio.Future[bytes]()
        self._overheard = (Utterance(), whole)
        try:
            return await whole
        finally:
            self._overheard = None

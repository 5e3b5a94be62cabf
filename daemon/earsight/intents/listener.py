"""Recognises a few commands with no wake word, for as long as somebody waits for one.

All other talk ends here: it is not sent, stored, published or logged.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from earsight.audio.input import AudioInput
from earsight.audio.output import AudioOutput
from earsight.audio.vad import FRAME_S, AudioFrame, Speech
from earsight.clock import now
from earsight.events import Event, Forgotten, State, StateChanged, Transcript
from earsight.intents.engine import IntentEngine
from earsight.speech.grammar import Intent, match, plain
from earsight_drivers.types import MIC_BYTES_PER_S

_LONGEST_S = 4
"""With its pre-roll and the pause that ends it. Longer talk is not even transcribed."""
_PRE_ROLL_FRAMES = 16
_IGNORED_STATES = (State.LISTENING, State.CONFIRMING, State.PRIVATE)


@dataclass(frozen=True, eq=False)
class _Waiter:
    commands: Mapping[str, Sequence[str]]
    heard: asyncio.Future[Intent] = field(default_factory=asyncio.Future)


class CommandListener:
    def __init__(self, audio: AudioInput, output: AudioOutput, intents: IntentEngine) -> None:
        self._audio = audio
        self._output = output
        self._intents = intents
        self._waiters: list[_Waiter] = []
        self._wanted = asyncio.Event()
        self._ignore_before = -inf  # speech that began before this is a turn's, or is private
        self._own_words: set[str] = set()  # of what is being played, or was played last

    @property
    def wanted(self) -> bool:
        return self._wanted.is_set()

    async def hear(self, commands: Mapping[str, Sequence[str]]) -> Intent:
        """Wait until one is said. Each name has sentence templates, as in `en.yaml`.

        Of several callers whose commands fit, the newest gets it.
        """
        self._waiters.append(waiter := _Waiter(commands))
        self._wanted.set()
        try:
            return await waiter.heard
        finally:
            self._waiters.remove(waiter)
            if not self._waiters:
                self._wanted.clear()

    async def offer(self, said: str | AsyncIterator[bytes]) -> str:
        """Hand over a question that opened a turn. Give its words if it was a wanted command."""
        if not self.wanted:
            return ""
        words = said if isinstance(said, str) else await self._transcribe_if_short(said)
        return words if await self._deliver(words) else ""

    def on_event(self, event: Event) -> None:
        match event:
            case StateChanged() if event.state in _IGNORED_STATES:
                self._ignore_before = inf
            case StateChanged():
                self._ignore_before = min(self._ignore_before, now())
            case Transcript() if event.speaker != "wearer":
                earlier = self._own_words if self._output.speaking else set()
                self._own_words = earlier | set(plain(event.text).split())
            case Forgotten():
                self._own_words = set()

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            segmenter = _CommandSegmenter()
            with self._audio.subscribe(speech=self._intents.understands_speech) as frames:
                async for frame in frames:
                    if not self.wanted:
                        break
                    if utterance := segmenter.add(frame):
                        await self._judge(utterance)

    async def _judge(self, utterance: Sequence[AudioFrame]) -> None:
        spoken = [frame for frame in utterance if frame.speech is not Speech.NONE]
        began_at = spoken[0].speech_began_at
        # A worn speaker may be talked over, once the barge-in guard has passed it as free of echo.
        overlaps = any(frame.own_voice for frame in spoken)
        if began_at < self._ignore_before or (overlaps and not self._output.worn):
            return
        suspect = self._own_words if overlaps else set()
        words = await self._transcribe(b"".join(frame.pcm for frame in utterance))
        may_be_echo = suspect.issuperset(plain(words).split())
        if began_at >= self._ignore_before and not may_be_echo:
            await self._deliver(words)

    async def _transcribe_if_short(self, stream: AsyncIterator[bytes]) -> str:
        audio = bytearray()
        async for pcm in stream:
            audio += pcm
            if len(audio) > _LONGEST_S * MIC_BYTES_PER_S:
                return ""
        return await self._transcribe(bytes(audio))

    async def _transcribe(self, audio: bytes) -> str:
        commands: dict[str, list[str]] = {}
        for waiter in self._waiters:
            for name, templates in waiter.commands.items():
                commands.setdefault(name, []).extend(templates)
        return await self._intents.transcribe_among(audio, commands) if commands else ""

    async def _deliver(self, words: str) -> bool:
        for waiter in self._waiters[::-1] if words else ():
            language = await self._intents.language()
            intent = await asyncio.to_thread(match, language.pattern_of(waiter.commands), words)
            if intent and not waiter.heard.done():
                waiter.heard.set_result(intent)
                return True
        return False


class _CommandSegmenter:
    """Cuts frames into utterances that are short enough to be a command; no I/O."""

    def __init__(self) -> None:
        self._frames: deque[AudioFrame] = deque(maxlen=round(_LONGEST_S / FRAME_S))
        self._sure = False

    def add(self, frame: AudioFrame) -> list[AudioFrame] | None:
        self._frames.append(frame)
        self._sure |= frame.speech is Speech.SURE
        if frame.speech is not Speech.NONE:
            return None
        if not self._sure:
            while len(self._frames) > _PRE_ROLL_FRAMES:
                self._frames.popleft()
            return None
        utterance, self._sure = list(self._frames), False
        self._frames.clear()
        return utterance if len(utterance) != self._frames.maxlen else None

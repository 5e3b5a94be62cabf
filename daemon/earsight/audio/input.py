"""The microphone's audio, a frame at a time, with the wake word and the speech that it holds."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from earsight.audio.barge_in import BargeInGuard
from earsight.audio.echo import EchoControl
from earsight.audio.vad import FRAME_S, VOICED, AudioFrame, Endpointer, SpeechDetector
from earsight.audio.wake_word import WakeWord
from earsight.clock import now
from earsight.config.settings import Settings
from earsight.devices.mic import MicProxy
from earsight.devices.speaker import SpeakerProxy
from earsight.worker.model_cache import give_back_memory
from earsight_drivers.types import MIC_BYTES_PER_S

_FRAME_BYTES = round(FRAME_S * MIC_BYTES_PER_S)
_VOICE_TAIL_S, _LEAD_IN_FRAMES = 0.8, 6
_ASLEEP_READ_S = 8 * FRAME_S  # waking the process costs more than the wake word does
_BACKLOG_FRAMES = round(30 / FRAME_S)

log = logging.getLogger(__name__)


class AudioSubscription:
    """One reader's frames, for `async for`. Of a backlog over 30 s, the oldest are dropped."""

    def __init__(self, *, speech: bool) -> None:
        self.speech = speech
        self._frames: deque[AudioFrame] = deque(maxlen=_BACKLOG_FRAMES)
        self._arrived = asyncio.Event()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> AudioFrame:
        while not self._frames:
            self._arrived.clear()
            await self._arrived.wait()
        return self._frames.popleft()

    def put(self, frame: AudioFrame) -> None:
        self._frames.append(frame)
        self._arrived.set()

    def clear(self) -> None:
        self._frames.clear()


class AudioInput:
    def __init__(
        self, mic: MicProxy, speaker: SpeakerProxy, echo: EchoControl, settings: Settings
    ) -> None:
        self._listen = listen = settings.listen
        self._mic = mic
        self._echo = echo
        self._barge_in = BargeInGuard(echo, speaker, listen)
        self._wake_word = WakeWord(listen.wake_word)
        self._detector: SpeechDetector | None = None
        self._endpointer = Endpointer(settings)
        self._wants_wake_word = self._wants_speech = False
        self._voiced_at = 0.0
        self._lead_in: deque[bytes] = deque(maxlen=_LEAD_IN_FRAMES)
        self._subscriptions: list[AudioSubscription] = []
        self._subscribers_want_speech = self._private = False
        # Theirs runs on while the conversation's rests, so that talk in the room opens no turn.
        self._subscribers_endpointer = Endpointer(settings)

    @property
    def has_microphone(self) -> bool:
        """Without one, the frames are silence."""
        return self._mic.connected

    @contextmanager
    def subscribe(self, *, speech: bool = False) -> Iterator[AudioSubscription]:
        """Every frame from now on, but none during privacy.

        `speech` keeps voice activity detection running, which costs CPU. Without it, a frame's
        `speech` means nothing.
        """
        self._subscriptions.append(subscription := AudioSubscription(speech=speech))
        self._subscribers_want_speech |= speech
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)
            self._subscribers_want_speech = any(each.speech for each in self._subscriptions)

    def set_private(self, private: bool) -> None:
        self._private = private
        if private:
            for subscription in self._subscriptions:
                subscription.clear()

    def listen_for(self, *, wake_word: bool, speech: bool, expected: bool) -> None:
        """Choose what to listen for, since each costs CPU. Speech is `expected` once addressed."""
        self._wants_wake_word, self._wants_speech = wake_word, speech
        self._barge_in.wearer_expected = expected

    async def frames(self) -> AsyncIterator[AudioFrame]:
        """For the scheduler, whose reading also feeds the subscribers.

        It never ends and never pauses, so it also serves as a clock.
        """
        log.debug("listening")
        pending = bytearray()
        while True:
            if self._wake_word.name != self._listen.wake_word:
                self._wake_word = await asyncio.to_thread(WakeWord, self._listen.wake_word)
            alert = (
                self._wants_speech or self._subscribers_want_speech or self._echo.possible(now())
            )
            missing_s = max(0.01, FRAME_S - len(pending) / MIC_BYTES_PER_S)
            pcm = await self._mic.read(missing_s if alert else _ASLEEP_READ_S)
            read_at = now()
            pending += self._echo.cancel(pcm, read_at)
            while len(pending) >= _FRAME_BYTES:
                frame = bytes(pending[:_FRAME_BYTES])
                del pending[:_FRAME_BYTES]
                yield self._judge(frame, read_at - len(pending) / MIC_BYTES_PER_S)
                if len(pending) > _ASLEEP_READ_S * MIC_BYTES_PER_S:
                    await asyncio.sleep(0)  # a backlog must not hold up playback

    def _judge(self, frame: bytes, at: float) -> AudioFrame:
        near_own_voice = self._echo.possible(at)
        for_subscribers = self._subscribers_want_speech and not self._private
        self._detect_speech(self._wants_speech or for_subscribers or near_own_voice)
        probability = self._detector(frame) if self._detector else 0.0
        own, shared = self._endpointer, self._subscribers_endpointer
        speech = (own if self._wants_speech else shared).speech
        suppressed = near_own_voice and self._barge_in.suppresses(probability, at, speech)
        for endpointer, listening in (own, self._wants_speech), (shared, for_subscribers):
            if suppressed or not listening:
                endpointer.reset()
            else:
                endpointer.hear(probability, at, may_be_sure=not self._barge_in.may_be_echo(at))
        if probability > VOICED or not self._detector:
            self._voiced_at = at
        woke = self._wants_wake_word and self._hears_wake_word(frame, at) and not suppressed
        own_voice = near_own_voice and self._barge_in.may_be_audible(at)
        judged = AudioFrame(frame, at, woke, own.speech, own.began_at, own_voice, own.pausing)
        if self._subscriptions and not self._private:
            theirs = replace(
                judged,
                speech=shared.speech,
                speech_began_at=shared.began_at,
                pausing=shared.pausing,
            )
            for subscription in self._subscriptions:
                subscription.put(theirs)
        return judged

    def _detect_speech(self, wanted: bool) -> None:
        """The model holds 3 MB and loads in 2 ms, so it is not kept while asleep."""
        if wanted and not self._detector:
            self._detector = SpeechDetector()
        elif self._detector and not wanted:
            self._detector = None
            give_back_memory()

    def _hears_wake_word(self, frame: bytes, at: float) -> bool:
        """While the speech detector runs anyway, the wake word's model rests between utterances."""
        self._lead_in.append(frame)
        heard = False
        while self._lead_in and at < self._voiced_at + _VOICE_TAIL_S:
            heard |= self._wake_word.heard_in(self._lead_in.popleft())
        return heard

"""Gathers the microphone's audio into questions, each with its pre-roll."""

import asyncio
from collections import deque
from dataclasses import replace
from math import inf

from earsight.audio.vad import AudioFrame, Speech
from earsight.clock import now
from earsight.conversation.turn_state import WAKE_WORD_S, BeginTurn
from earsight.live.question import Question, Recording

_PRE_ROLL_S = 0.35  # voice activity detection misses a soft first consonant
_RECENT_FRAMES = 160  # speech waits here while its voice is judged
_WAKE_WORD_LEADS_S = 8
_LONGEST_UTTERANCE_S = 6
_UTTERANCE_PRE_ROLL_FRAMES = 20


class Capture:
    def __init__(self) -> None:
        self._recent: deque[AudioFrame] = deque(maxlen=_RECENT_FRAMES)
        self._local: tuple[Utterance, asyncio.Future[bytes]] | None = None
        self._recording = Recording.whole()
        self._wake_word = b""
        self._woke_at = -inf
        self._opening: bytes | None = None  # the wake word, if this question begins a conversation

    @property
    def ended(self) -> bool:
        """The last question has ended, by our decision or the server's."""
        return self._recording.ended

    def add(self, frame: AudioFrame, *, capturing: bool) -> None:
        if self._local:  # never into `_recent`, from where it could reach Gemini
            utterance, whole = self._local
            if not whole.done() and (audio := utterance.add(frame)):
                whole.set_result(audio)
        else:
            self._recent.append(frame)
        if frame.wake_word:
            self._wake_word, self._woke_at = self.since(frame.at - WAKE_WORD_S), frame.at
        if capturing:
            self._recording.append(frame.pcm, wake_word=frame.wake_word)

    def begin(self, turn: BeginTurn, unanswered: Question | None) -> Question:
        """If the wearer only paused for thought, this and the `unanswered` one are one question."""
        question = Question(
            audio=Recording(),
            began_at=turn.began_at,
            follow_up=turn.follow_up,
            push_to_talk=turn.push_to_talk,
        )
        since = max(turn.began_at - _PRE_ROLL_S, turn.not_before)
        woken = 0 < turn.began_at - self._woke_at + WAKE_WORD_S < _WAKE_WORD_LEADS_S
        self._opening = None if turn.follow_up else self._wake_word if woken else b""
        if (earlier := unanswered) and not (turn.push_to_talk and earlier.audio.ended):
            follow_up = turn.follow_up and not earlier.addressed
            question = replace(
                question, id=earlier.id, began_at=earlier.began_at, follow_up=follow_up
            )
            question.audio.append(bytes(earlier.audio))
            since = max(since, earlier.audio.ended_at or now())
        question.audio.append(self.since(since))
        self._recording.settle(stands=False)
        self._recording = question.audio
        return question

    def since(self, moment: float) -> bytes:
        return b"".join(frame.pcm for frame in self._recent if frame.at > moment)

    def opening(self) -> bytes | None:
        """The speech with which the conversation was begun, if this question did that."""
        if self._opening is None and not self._recording.has_wake_word:
            return None
        return (self._opening or b"") + bytes(self._recording)

    def set_contested(self, contested: bool) -> None:
        if contested:
            self._recording.contest()
        else:
            self._recording.settle(stands=True)

    def end_early(self) -> None:
        self._recording.end_early()

    def go_on(self) -> None:
        self._recording.go_on()

    def end(self) -> None:
        self._recording.end()

    def release(self) -> None:
        """No question is being captured, so hold on to none."""
        self.set_contested(False)
        self._wake_word, self._opening = b"", None
        self._recording = Recording.whole()

    def clear(self) -> None:
        self._recent.clear()
        self._wake_word = b""

    async def local_utterance(self, longest_s: float = _LONGEST_UTTERANCE_S) -> bytes:
        """The next utterance after the device has fallen silent. It opens no turn."""
        whole = asyncio.Future[bytes]()
        self._local = (Utterance(longest_s), whole)
        try:
            return await whole
        finally:
            self._local = None


class Utterance:
    """One stretch of speech that cannot be the device's own; no I/O."""

    def __init__(self, longest_s: float = _LONGEST_UTTERANCE_S) -> None:
        self._longest_s = longest_s
        self._pre_roll: deque[bytes] = deque(maxlen=_UTTERANCE_PRE_ROLL_FRAMES)
        self._audio = bytearray()
        self._overlapping: float | None = None  # start of speech that overlapped our own voice

    def add(self, frame: AudioFrame) -> bytes | None:
        """Give the utterance once it is whole."""
        if self._audio:
            self._audio += frame.pcm
            too_long = frame.at > frame.speech_began_at + self._longest_s
            return bytes(self._audio) if frame.speech is Speech.NONE or too_long else None
        if frame.own_voice:
            self._pre_roll.clear()
            if frame.speech is not Speech.NONE:
                self._overlapping = frame.speech_began_at
            return None
        self._pre_roll.append(frame.pcm)
        if frame.speech is Speech.SURE and frame.speech_began_at != self._overlapping:
            self._audio += b"".join(self._pre_roll)
        return None

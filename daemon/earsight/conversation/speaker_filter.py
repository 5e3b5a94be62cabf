"""Holds speech back until its voice has been judged. Part of `TurnState`; no I/O.

The unit is a phrase: speech from an utterance's start, or from a pause in one that was refused.
It is judged at its first pause, or once there is enough of it, and let in or refused as a whole.
"""

from dataclasses import dataclass
from math import inf

from earsight.audio.vad import FRAME_S, AudioFrame, Speech
from earsight.audio.voiceprint import SpeakerMatch

LEAD_IN_S = 0.1
"""The model is given this much more, since the speech detector is late."""
ENOUGH_S = 1.6
LONGEST_HOLD_S = 3
_NEXT_CHECK_S = 0.7


@dataclass(frozen=True, eq=False)
class CheckSpeaker:
    """Judge the audio from this moment on, and give the result to `TurnState.on_speaker`."""

    since: float


@dataclass
class _Phrase:
    began_at: float
    utterance: float
    after_refused: bool
    """It runs on from refused speech, so only a clear match lets it in."""
    due_at: float
    check: CheckSpeaker | None = None
    pausing: bool = False
    whole: bool = False


class SpeakerFilter:
    def __init__(self) -> None:
        self._phrase: _Phrase | None = None
        self._refused: float | None = None  # when the refused utterance began
        self._pausing = False
        self.refused_until = -inf
        """No audio from before this may be sent."""

    @property
    def holding(self) -> bool:
        return self._phrase is not None

    @property
    def continues_refused(self) -> bool:
        return self._phrase is not None and self._phrase.after_refused

    def refused(self, utterance: float | None) -> bool:
        return utterance is not None and utterance == self._refused

    def admit_from(self, moment: float) -> None:
        """The wake word came in refused speech, so the audio from here on may be sent after all."""
        self.refused_until = min(self.refused_until, moment)

    def reset(self) -> None:
        self._phrase = self._refused = None

    def hold(self, frame: AudioFrame, began_at: float, *, after_refused: bool = False) -> None:
        self._phrase = _Phrase(began_at, frame.speech_began_at, after_refused, began_at + ENOUGH_S)

    def on_audio(self, frame: AudioFrame) -> list[CheckSpeaker]:
        went_on, self._pausing = self._pausing and not frame.pausing, frame.pausing
        ended = frame.speech is Speech.NONE
        if not self._phrase and not ended and self.refused(frame.speech_began_at):
            if went_on:  # the wearer may have begun to speak in the pause
                self.hold(frame, frame.at - FRAME_S, after_refused=True)
            elif not frame.pausing:
                self.refused_until = frame.at
        if not (phrase := self._phrase) or phrase.check:
            return []
        paused, phrase.pausing = frame.pausing and not phrase.pausing, frame.pausing
        over = ended or frame.speech_began_at != phrase.utterance
        phrase.whole = over or frame.at >= phrase.began_at + LONGEST_HOLD_S
        if not (paused or phrase.whole or frame.at >= phrase.due_at):
            return []
        phrase.check = CheckSpeaker(phrase.began_at)
        phrase.due_at = max(phrase.due_at, frame.at + _NEXT_CHECK_S)
        return [phrase.check]

    def on_match(self, check: CheckSpeaker, match: SpeakerMatch, now: float) -> bool | None:
        """Whether the phrase is let in. None if more must be heard, or if it is held no longer."""
        if not (phrase := self._phrase) or check is not phrase.check:
            return None
        if match is SpeakerMatch.TOO_SHORT and not phrase.whole:
            phrase.check = None
            return None
        self._phrase = None
        if match is SpeakerMatch.SAME or not (match is SpeakerMatch.OTHER or phrase.after_refused):
            return True
        self._refused, self.refused_until = phrase.utterance, now
        return False

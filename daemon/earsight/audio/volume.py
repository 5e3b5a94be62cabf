"""One volume for the wearer, made of the speaker's own and of our gain.

A speaker's own volume does the work wherever it can. PipeWire starts a new speaker at 40%, which is
-24 dB, and gain could make up for that only by clipping.
"""

from dataclasses import dataclass, replace

QUIETEST, LOUDEST = 0.05, 2
GAIN_STEP = 2**0.5
SPEAKER_STEP = 0.1
"""Enough to move a headset, which has 15 steps."""
SPEAKER_FLOOR = 0.2
"""-42 dB. Some headsets are silent below it."""
_FAINT, _SPEAKER_JUMP, _GAIN_JUMP = 0.3, 0.3, 2


@dataclass(frozen=True)
class Volume:
    """A step moves one of the two, so it can never go the wrong way."""

    gain: float
    speaker: float | None
    """None if the speaker has no volume of its own."""

    @property
    def level(self) -> float:
        return self.gain * (1 if self.speaker is None else self.speaker)

    def louder(self) -> "Volume":
        if self.speaker is None:
            return self._with_gain(self.gain * GAIN_STEP)
        if self.gain < 1:
            return self._with_gain(min(self.gain * GAIN_STEP, 1))
        if self.speaker < 1:
            return replace(self, speaker=min(round(self.speaker + SPEAKER_STEP, 2), 1))
        return self._with_gain(self.gain * GAIN_STEP)

    def quieter(self) -> "Volume":
        if self.speaker is None:
            return self._with_gain(self.gain / GAIN_STEP)
        if self.gain > 1:
            return self._with_gain(max(self.gain / GAIN_STEP, 1))
        if self.speaker > SPEAKER_FLOOR:
            return replace(self, speaker=max(round(self.speaker - SPEAKER_STEP, 2), SPEAKER_FLOOR))
        return self._with_gain(self.gain / GAIN_STEP)

    def full(self) -> "Volume":
        """A speaker's own maximum is loud in the ear, so no gain is added in the same leap."""
        if self.speaker is None:
            return self._with_gain(LOUDEST)
        return Volume(max(self.gain, 1), max(self.speaker, 1))

    def at(self, level: float) -> "Volume":
        if self.speaker is None:
            return self._with_gain(level)
        level = max(level, QUIETEST)
        speaker = min(max(level, SPEAKER_FLOOR), 1)
        if level <= self.level:  # their scales differ, so trading one for the other could be louder
            speaker = min(speaker, self.speaker)
        return Volume(1, speaker)._with_gain(level / speaker)

    def by(self, change: float) -> "Volume":
        """Neither of the two moves against the change."""
        level = max(self.level + change, min(self.level, QUIETEST))
        if self.speaker is None:
            return self._with_gain(level)
        if change > 0:
            gain = max(self.gain, min(level / max(self.speaker, SPEAKER_FLOOR), 1))
            speaker = max(self.speaker, min(level / gain, 1), SPEAKER_FLOOR)
            return Volume(gain, round(speaker, 2))._with_gain(max(level / speaker, gain))
        if not self.speaker:
            return self
        gain = min(self.gain, max(level / self.speaker, 1))
        speaker = min(self.speaker, max(level / gain, SPEAKER_FLOOR))
        return Volume(gain, round(speaker, 2))._with_gain(level / speaker)

    def is_drastic_after(self, before: "Volume") -> bool:
        """It may be too faint to notice, or much louder than the wearer expects."""
        rise = round((self.speaker or 0) - (before.speaker or 0), 2)
        fades = round(self.level, 2) < _FAINT and self.level < before.level
        return fades or rise > _SPEAKER_JUMP or self.gain > before.gain * _GAIN_JUMP

    def _with_gain(self, gain: float) -> "Volume":
        return replace(self, gain=round(min(max(gain, QUIETEST), LOUDEST), 3))

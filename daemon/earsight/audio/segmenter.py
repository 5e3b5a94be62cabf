"""Cuts continuous speech into utterances that are short enough to transcribe. It does no I/O."""

from collections import deque
from dataclasses import dataclass, field

from earsight.audio.vad import FRAME_S

_ONSET, _SUSTAIN = 0.5, 0.35
_PRE_ROLL_FRAMES = 12
_PAUSES_S = {4: 0.8, 9: 0.22, 12: 0.09, 14.9: FRAME_S}
"""The pause that ends an utterance of up to so many seconds: a long one takes any breath."""


@dataclass
class Segment:
    began_at: float
    pcm: bytearray = field(default_factory=bytearray, repr=False)
    ended: bool = False


class Segmenter:
    def __init__(self) -> None:
        self._pre_roll: deque[bytes] = deque(maxlen=_PRE_ROLL_FRAMES)
        self._open: Segment | None = None
        self._quiet_frames = 0

    def hear(self, pcm: bytes, probability: float, at: float) -> Segment | None:
        """Take the frame that ends `at`. Give the segment that it was added to, if any."""
        self._pre_roll.append(pcm)
        if not self._open:
            if probability < _ONSET:
                return None
            self._open = Segment(at - len(self._pre_roll) * FRAME_S)
        segment = self._open
        segment.pcm += b"".join(self._pre_roll)
        self._pre_roll.clear()
        self._quiet_frames = self._quiet_frames + 1 if probability < _SUSTAIN else 0
        length_s = len(segment.pcm) / len(pcm) * FRAME_S
        pause_s = next((pause for most, pause in _PAUSES_S.items() if length_s < most), 0)
        if self._quiet_frames * FRAME_S >= pause_s:
            segment.ended, self._open = True, None
        return segment

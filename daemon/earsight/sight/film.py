"""The last half minute of frames, in memory only; no I/O."""

from collections import deque

from earsight_drivers.types import Frame

LOOK_BACK_S = 30
MOST_BYTES = 16 * 2**20
"""Thirty full-size photos would take most of a small Pi's spare memory."""


class Film:
    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._keep_s: float = LOOK_BACK_S

    @property
    def expires_at(self) -> float | None:
        """When the oldest frame must go."""
        return self._frames[0].captured_at + self._keep_s if self._frames else None

    @property
    def is_overfull(self) -> bool:
        """Its one frame is over the limit by itself."""
        return bool(self._frames) and len(self._frames[-1].data) > MOST_BYTES

    def add(self, frame: Frame, current_s: float) -> None:
        """Over the limit it thins the frames out, so that they still reach as far back."""
        self._keep_s = max(LOOK_BACK_S, current_s)  # a slow camera's photo is old when it comes
        frames = self._frames
        frames.append(frame)
        while len(frames) > 1 and sum(len(each.data) for each in frames) > MOST_BYTES:
            gaps = [
                (frames[i + 1].captured_at - frames[i - 1].captured_at, i)
                for i in range(1, len(frames) - 1)
            ]
            del frames[min(gaps)[1] if gaps else 0]

    def expire(self, now: float) -> None:
        while (expires_at := self.expires_at) is not None and expires_at <= now:
            self._frames.popleft()

    def since(self, earliest: float) -> list[Frame]:
        return [frame for frame in self._frames if frame.captured_at >= earliest]

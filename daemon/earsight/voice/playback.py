"""The playback queue, paced to real time.

Replies arrive several times faster than they play. They wait here, and not in the speaker, so
that an interruption can silence them at once.
"""

import asyncio
from collections import deque
from dataclasses import dataclass

import numpy as np

from earsight.clock import now
from earsight.config.settings import VoiceSettings
from earsight.ports import EchoReference, SoundOut
from earsight_drivers.types import SAMPLE_BYTES, SPEAKER_BYTES_PER_S, SPEAKER_RATE


@dataclass
class _Clip:
    pcm: bytearray
    words: bool
    """Speech, as opposed to an earcon."""


class Playback:
    def __init__(self, speaker: SoundOut, echo: EchoReference, settings: VoiceSettings) -> None:
        self._speaker = speaker
        self._echo = echo
        self._settings = settings
        self._queue: deque[_Clip] = deque()
        self._ends_at = 0.0  # when what the speaker has been given runs out
        self._words_end_at = 0.0
        self._last_words = b""  # the newest that the speaker was given, to take back on a pause
        self._paused = False
        self._timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._idle.set()
        self.cut_bytes = 0
        self.audible = True
        """Nothing has been lost to an absent speaker since the queue was last empty."""

    @property
    def speaking(self) -> bool:
        return now() < self._words_end_at or any(clip.words for clip in self._queue)

    def add(self, pcm: bytes, *, words: bool) -> None:
        if self._idle.is_set():
            self.audible = True
            self._idle.clear()
        if self._queue and self._queue[-1].words == words:
            self._queue[-1].pcm += pcm
        else:
            self._queue.append(_Clip(bytearray(pcm), words))
        self._feed()

    def pause(self) -> None:
        if unplayed := _length(self._words_end_at - now()):
            self._queue.appendleft(_Clip(bytearray(self._last_words[-unplayed:]), words=True))
        self._paused = True
        self._silence()

    def resume(self) -> None:
        self._paused = False
        self._feed()

    def stop(self) -> None:
        queued = sum(len(clip.pcm) for clip in self._queue if clip.words)
        self.cut_bytes = queued + _length(self._words_end_at - now())
        self._queue.clear()
        self._silence()
        self.resume()

    async def drained(self) -> None:
        await self._idle.wait()

    def _silence(self) -> None:
        if self._ends_at > now():
            self._speaker.flush()
            self._echo.flushed(now())
        self._ends_at = self._words_end_at = 0.0

    def _feed(self) -> None:
        """Top the speaker up to its lead, and come back when a third of that has played."""
        if self._timer:
            self._timer.cancel()
        if self._paused:
            return
        lead_s, moment = self._speaker.lead_s, now()
        while self._queue and (room := _length(min(lead_s, moment + lead_s - self._ends_at))):
            clip = self._queue[0]
            if size := min(room, len(clip.pcm) - len(clip.pcm) % SAMPLE_BYTES):
                self._write(bytes(clip.pcm[:size]), clip.words, max(moment, self._ends_at))
                del clip.pcm[:size]
            if not size or not clip.pcm:
                self._queue.popleft()
        if self._queue or self._ends_at - moment > 0.001:
            due = self._ends_at - (lead_s * 2 / 3 if self._queue else 0)
            self._timer = asyncio.get_running_loop().call_at(due, self._feed)
        else:
            self.audible &= not self._speaker.away
            self._idle.set()

    def _write(self, pcm: bytes, words: bool, at: float) -> None:
        loud = _scaled(pcm, self._settings.volume)
        self._speaker.write(loud)
        self.audible &= not self._speaker.away
        self._ends_at = at + len(pcm) / SPEAKER_BYTES_PER_S
        if words:
            self._words_end_at = self._ends_at
            self._last_words = (self._last_words + pcm)[-_length(self._speaker.lead_s) :]
            self._echo.playing(loud, at)


def _length(seconds: float) -> int:
    return max(0, int(seconds * SPEAKER_RATE)) * SAMPLE_BYTES


def _scaled(pcm: bytes, volume: float) -> bytes:
    if volume == 1:
        return pcm
    return bytes((np.frombuffer(pcm, "<i2") * volume).clip(-32768, 32767).astype("<i2"))

"""A question as it was captured. It stays whole in memory, so that it can be asked again."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from earsight import clock
from earsight.clock import now
from earsight.types import View
from earsight_drivers.types import MIC_BYTES_PER_S

_LARGEST_CHUNK = MIC_BYTES_PER_S // 10  # Live takes 100 ms at most
_OLD_S = 120


class ProvisionalEnd:
    """A question's end that more speech may yet take back. Nothing acts on it until it `holds`."""

    def __init__(self) -> None:
        self.held = False
        self._decided = asyncio.Event()

    def decide(self, *, held: bool) -> None:
        self.held = held
        self._decided.set()

    async def holds(self) -> bool:
        await self._decided.wait()
        return self.held


class Recording:
    """The audio of a question, which can be streamed while it still grows."""

    def __init__(self, pcm: bytes = b"") -> None:
        self._pcm = bytearray(pcm)
        self._changed = asyncio.Event()
        self._ended = asyncio.Event()
        self.ended_at: float | None = None
        self.early_end: ProvisionalEnd | None = None
        """A pause that is probably the end, while that is undecided."""
        self.has_wake_word = False
        self._contested: ProvisionalEnd | None = None

    @classmethod
    def whole(cls, pcm: bytes = b"") -> Self:
        recording = cls(pcm)
        recording.end()
        return recording

    def __bytes__(self) -> bytes:
        return bytes(self._pcm)

    @property
    def size(self) -> int:
        return len(self._pcm)

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    def append(self, pcm: bytes, *, wake_word: bool = False) -> None:
        self.has_wake_word |= wake_word
        if not self.ended:
            self._pcm += pcm
            self._changed.set()

    def end_early(self) -> None:
        if not self.ended:
            self.early_end = ProvisionalEnd()
            self._changed.set()

    def go_on(self) -> None:
        self._decide(held=False)

    def end(self) -> None:
        self._decide(held=True)
        self.ended_at = self.ended_at or now()
        self._ended.set()
        self._changed.set()

    def contest(self) -> None:
        """Speech after its end is with the speaker filter, and may be the wearer's correction."""
        self._contested = self._contested or ProvisionalEnd()

    def settle(self, *, stands: bool) -> None:
        if self._contested:
            self._contested.decide(held=stands)
            self._contested = None

    async def stands(self) -> bool:
        """Wait until no speech contests it, and say whether it may still be acted on."""
        return not self._contested or await self._contested.holds()

    async def until_ended(self) -> None:
        await self._ended.wait()

    async def until_early_end(self) -> ProvisionalEnd | None:
        """None once it has really ended."""
        while not (self.early_end or self.ended):
            await self._next_change()
        return self.early_end

    async def stream(self, offset: int) -> AsyncIterator[bytes]:
        """What has been said so far, then the rest as it comes."""
        while offset < len(self._pcm) or not self.ended:
            if chunk := bytes(self._pcm[offset : offset + _LARGEST_CHUNK]):
                offset += len(chunk)
                yield chunk
                await asyncio.sleep(0)  # a backlog must not hold up the event loop
            else:
                await self._next_change()

    def _decide(self, *, held: bool) -> None:
        if self.early_end:
            self.early_end.decide(held=held)
            self.early_end = None

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()


@dataclass(frozen=True, eq=False, kw_only=True)
class Question:
    text: str | None = None
    """None if it is spoken."""
    audio: Recording = field(default_factory=Recording.whole, repr=False)
    image: View | None = None
    """A picture that came with it, in place of the camera's."""
    camera: Literal["as_set", "wanted", "unwanted"] = "as_set"
    """Whether its asker wants the view sent. At the microphone, `camera.send` decides."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    began_at: float = field(default_factory=now)
    asked_at: float = field(default_factory=clock.stamp)
    follow_up: bool = False
    """It began after an answer, with no wake word or gesture."""
    push_to_talk: bool = False
    """Its end is the wearer's to decide, never the server's."""
    aloud: bool = True
    """Its answer is played."""
    system_initiated: bool = False
    """The daemon put it, not the wearer. It takes no picture, and does not wait for a network."""
    queued_s: float | None = None
    """How long it has waited for the network, if it had to."""
    earlier_effects: Sequence[str] = ()
    """What it had done before it had to wait. A restart meanwhile empties the runner's memory."""

    @property
    def addressed(self) -> bool:
        """If not, it may be somebody's talk, and silence is a legal answer."""
        return not self.follow_up or self.audio.has_wake_word

    @property
    def queued(self) -> bool:
        return self.queued_s is not None

    @property
    def is_about_now(self) -> bool:
        """Only then does the camera's present view belong with it."""
        return not (self.system_initiated or self.queued)

    @property
    def uses_camera(self) -> bool:
        return self.is_about_now and self.camera != "unwanted"

    @property
    def is_old(self) -> bool:
        """What the wearer wanted done then may no longer be wanted."""
        return self.queued and self.asked_at < clock.read().within(_OLD_S).since

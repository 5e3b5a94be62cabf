"""A question. It stays whole in memory until it has its answer, so that it can be asked again."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from earsight import clock
from earsight.clock import now
from earsight.conversation.online.reply import Reply
from earsight.ports import QuestionFrame, View
from earsight_drivers.types import MIC_BYTES_PER_S

_LARGEST_CHUNK = MIC_BYTES_PER_S // 10  # Live takes 100 ms at most
_OLD_S = 120


@dataclass(eq=False)
class Question:
    text: str | None = None
    """None if it is spoken."""
    audio: bytearray = field(default_factory=bytearray, repr=False)
    image: View | None = None
    """A picture that came with it, in place of the camera's."""
    camera: Literal["as_set", "wanted", "unwanted"] = "as_set"
    """Whether its asker wants the view sent. At the microphone, `camera.send` decides."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    began_at: float = field(default_factory=now)
    asked_at: float = field(default_factory=clock.stamp)
    kept_s: float | None = None
    """How long it has waited for the network, if it had to."""
    earlier_effects: Sequence[str] = ()
    """What it had done before it had to wait. A restart meanwhile empties the runner's memory."""
    follow_up: bool = False
    """It may not have been meant for the daemon, so silence is a legal answer."""
    held: bool = False
    """Its end is the wearer's to decide, never the server's."""
    aloud: bool = True
    unasked: bool = False
    """The daemon put it, not the wearer. It takes no picture, and does not wait for a network."""
    view: View | None = None
    """The picture that was chosen for it."""
    heard: str = ""
    """Gemini's transcript of it."""
    recognised: str | None = None
    """The device's transcript, if one had to be made."""
    reply: Reply | None = None
    """On the connection where it was last asked."""
    replied: bool = False
    """Some of an answer has been played."""
    ended_at: float | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event, repr=False)
    _grew: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    @property
    def words(self) -> str:
        """The wearer's, as far as they are known."""
        return "" if self.unasked else (self.text or self.heard or self.recognised or "").strip()

    @property
    def is_about_now(self) -> bool:
        """Only then does the camera's present view belong with it."""
        return not self.unasked and self.kept_s is None

    @property
    def uses_camera(self) -> bool:
        return self.is_about_now and self.camera != "unwanted"

    @property
    def frame(self) -> QuestionFrame:
        fixed = self.image is not None or self.kept_s is not None
        return QuestionFrame(self.image or self.view, fixed)

    @property
    def is_old(self) -> bool:
        """What the wearer wanted done then may no longer be wanted."""
        return self.kept_s is not None and self.asked_at < clock.read().within(_OLD_S).since

    @property
    def waited_s(self) -> float:
        return now() - self.ended_at if self.ended_at else 0.0

    def hear(self, pcm: bytes) -> None:
        if not self.ended.is_set():
            self.audio += pcm
            self._grew.set()

    def end(self) -> None:
        self.ended_at = self.ended_at or now()
        self.ended.set()
        self._grew.set()

    async def sound_from(self, offset: int) -> AsyncIterator[bytes]:
        """What has been said so far, then the rest as it comes."""
        while offset < len(self.audio) or not self.ended.is_set():
            if chunk := bytes(self.audio[offset : offset + _LARGEST_CHUNK]):
                offset += len(chunk)
                yield chunk
                await asyncio.sleep(0)  # a backlog must not hold up the event loop
            else:
                self._grew.clear()
                await self._grew.wait()

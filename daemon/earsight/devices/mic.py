"""Audio that keeps real time, whatever the microphone does."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from earsight.clock import now
from earsight.devices.health import DeviceHealth, Reconnect
from earsight.i18n import msg
from earsight_drivers.types import MIC_BYTES_PER_S, MIC_RATE, DeviceError, Microphone, byte_count

LATE_S = 0.35
"""Audio this overdue was left out. Under `listen.silence_ms`, so only an early end waits for it."""
LAST_LOOK_S = 0.02
LONGEST_BURST_S = 2.5
LONGEST_FILL_S = 5
HUNG_S = 5
ZEROS_S = 10
ZEROS_REOPEN_S = 40
"""Zeros most often mean muted, so it stays open for a while to catch the first word after."""
DROPPED_S = 5
"""Zeros for this long, where a link drops silently, are taken for a drop."""
GATED_RECONNECT_S = 300
"""Behind a noise gate such a drop cannot be told from quiet, so this bounds how long one lasts."""
GATED_ALIVE_S = 1

HUNG = (
    msg("The microphone has stopped sending sound."),
    "Check its connection. If it sends nothing while it is quiet, set devices.mic_gated.",
)
ZEROS = (
    msg("The microphone sends only silence."),
    "Check that it is not muted. If it has a noise gate, set devices.mic_gated.",
)
DROPPED = (
    msg("The microphone has gone silent, as it does when its link drops."),
    "It is being reconnected. If the microphone has a noise gate, set devices.mic_gated.",
)


@dataclass
class _Plugged:
    mic: Microphone
    gated: bool
    fault: asyncio.Future[Exception] = field(default_factory=asyncio.Future)
    stale: bool = False
    """What it has gathered so far is from a time of privacy."""
    listened_s: float = 0
    nothing_s: float = 0
    """How long it has sent nothing, which is also how much has been filled in."""
    zeros_s: float = 0
    burst_s: float = 0
    """The most that it has lately sent at once. It may well take as long to send more."""

    @property
    def drops_silently(self) -> bool:
        return getattr(self.mic, "drops_silently", False)

    def patience_s(self, seconds: float) -> float:
        if self.nothing_s:
            return seconds
        return max(seconds, self.burst_s) + LATE_S

    def note_audio(self, pcm: bytes) -> None:
        length_s = len(pcm) / MIC_BYTES_PER_S
        self.listened_s += length_s
        self.nothing_s = 0
        self.zeros_s = self.zeros_s + length_s if pcm == bytes(len(pcm)) else 0
        self.burst_s = min(LONGEST_BURST_S, max(length_s, self.burst_s - length_s / 10))

    def note_gap(self, length_s: float) -> None:
        self.listened_s += length_s
        self.nothing_s += length_s

    def give_up(self, error: Exception) -> None:
        if not self.fault.done():
            self.fault.set_result(error)


class MicProxy:
    """The caller reads the driver itself, so no task wakes in between."""

    def __init__(self, health: DeviceHealth, *, gated: bool) -> None:
        self._health = health
        self._gated = gated
        self._plugged: _Plugged | None = None
        self._copies: dict[object, bytearray] = {}
        self._reconnected_in_vain = False
        """The zeros have outlasted a reconnection, so they most likely mean muted."""
        self.given_until: float | None = None
        self._stale = False

    @property
    def connected(self) -> bool:
        return self._plugged is not None

    def discard_backlog(self) -> None:
        """When it is next served, drop what the driver has gathered meanwhile."""
        self._stale = True

    @contextmanager
    def overheard(self) -> Iterator[bytearray]:
        """Gathers a copy of what is read meanwhile."""
        self._copies[key := object()] = bytearray()
        try:
            yield self._copies[key]
        finally:
            del self._copies[key]

    async def serve(self, mic: Microphone) -> None:
        self._plugged = _Plugged(mic, self._gated or mic.gated, stale=self._stale)
        self._stale = False
        try:
            raise await self._plugged.fault
        finally:
            self._plugged = None

    async def read(self, seconds: float) -> bytes:
        """About `seconds` of 16 kHz audio that ends now, or more if more has gathered.

        It never fails, and keeps real time: what the microphone leaves out comes as silence.
        """
        since = max(self.given_until or now(), now() - LONGEST_FILL_S)
        plugged = self._plugged
        pcm = b""
        if plugged and plugged.stale:
            plugged.stale = False
            await _take(plugged, 0, LATE_S)
            plugged = plugged if plugged is self._plugged else None
        if plugged and (pcm := await _wait_for(plugged, seconds)):
            plugged.note_audio(pcm)
        else:
            if plugged and plugged is self._plugged and not plugged.nothing_s:
                pcm = await _take(plugged, 0, 0)  # the last word's end, too short to fill a read
            await asyncio.sleep(since + seconds - now())
            gap_s = min(now() - since, LONGEST_FILL_S)  # the process may have been frozen
            pcm = pcm.ljust(byte_count(gap_s, MIC_RATE), b"\0")
            if plugged:
                plugged.note_gap(gap_s)
        self.given_until = now()
        if plugged and not plugged.fault.done():
            self._judge(plugged)
        for copy in self._copies.values():
            copy += pcm
        return pcm

    def _judge(self, plugged: _Plugged) -> None:
        alive = not plugged.nothing_s and not plugged.zeros_s
        self._reconnected_in_vain &= not alive
        if plugged.gated and plugged.drops_silently and plugged.zeros_s >= GATED_RECONNECT_S:
            plugged.give_up(Reconnect())
        elif alive or (plugged.gated and plugged.listened_s >= GATED_ALIVE_S):
            self._health.works("mic")
        elif plugged.nothing_s >= HUNG_S:
            plugged.give_up(DeviceError(*HUNG))
        elif (
            plugged.drops_silently
            and plugged.zeros_s >= DROPPED_S
            and not self._reconnected_in_vain
        ):
            self._reconnected_in_vain = True
            plugged.give_up(DeviceError(*DROPPED))
        elif plugged.zeros_s >= ZEROS_REOPEN_S:
            plugged.give_up(DeviceError(*ZEROS))
        elif plugged.zeros_s >= ZEROS_S:
            self._health.failed(["mic"], DeviceError(*ZEROS))


async def _wait_for(plugged: _Plugged, seconds: float) -> bytes:
    """A stall of the loop runs out a deadline while the audio is waiting, so look once more.

    Silence in its place would end the turn in the middle of a word.
    """
    pcm = await _take(plugged, seconds, plugged.patience_s(seconds))
    for _ in range(3):  # the look may stall too
        if pcm or plugged.fault.done():
            break
        began = now()
        pcm = await _take(plugged, seconds, LAST_LOOK_S)
        if now() - began < 2 * LAST_LOOK_S:
            break
    return pcm


async def _take(plugged: _Plugged, seconds: float, patience_s: float) -> bytes:
    try:
        async with asyncio.timeout(patience_s):
            return await plugged.mic.read(seconds)
    except TimeoutError:
        pass
    except Exception as error:
        plugged.give_up(error)
    return b""

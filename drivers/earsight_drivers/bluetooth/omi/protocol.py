"""What Omi's firmware sends, and what it means. There is no I/O here."""

from earsight_drivers.bluetooth.packets import COUNTER_BYTES, Counter
from earsight_drivers.types import Gesture

AUDIO = "19b10001-e8f2-537e-4f6c-d104768a1214"
CODEC = "19b10002-e8f2-537e-4f6c-d104768a1214"
PHOTO = "19b10005-e8f2-537e-4f6c-d104768a1214"
PHOTO_CONTROL = "19b10006-e8f2-537e-4f6c-d104768a1214"
BUTTON = "23ba7925-0000-1000-7450-346eac492e92"
HAPTIC = "cab1ab96-2ea5-4f4d-bb56-874b72cfc984"
BATTERY = "00002a19-0000-1000-8000-00805f9b34fb"

ONE_PHOTO = b"\xff"
NO_PHOTOS = b"\x00"
PHOTO_CHUNK_BYTES = 202
BUZZES_S = {b"\x01": 0.1, b"\x02": 0.3, b"\x03": 0.5}

GLASS_BUFFER_BYTES = 2592
"""Omi Glass fills this while nobody listens, such as at the start of privacy, and sends it first.

Each frame takes two bytes more than its size, and a quiet one is small: it holds 0.6 s or more.
"""

MOST_LOST = 500
"""Frames that one gap counts for, however long it is."""

_HEADER_BYTES = COUNTER_BYTES + 1
_GESTURES = {1: Gesture.TAP, 2: Gesture.DOUBLE_TAP, 3: Gesture.HOLD, 5: Gesture.RELEASE}


class AudioFrames:
    """A packet is a counter, a fragment's number, and the fragment. Fragment 0 starts a frame.

    Nothing marks a frame's end, so it is given out when the next one starts.
    """

    def __init__(self, stale_bytes: int = 0) -> None:
        self._stale_bytes = stale_bytes
        self._counter = Counter()
        self._position = self._start = 0
        """Of the last packet and of its frame's first, on a count that never wraps."""
        self._pieces: dict[int, bytes] = {}
        self._packets_per_frame = 1
        self._full_piece = 0
        """The size of a fragment that another may follow, once frames are seen to be split."""

    def feed(self, packet: bytes) -> list[bytes | None]:
        """The frames that this completes, with None for each that was lost."""
        if self._stale_bytes > 0:
            self._stale_bytes -= len(packet) - _HEADER_BYTES + 2
            return []
        if len(packet) <= _HEADER_BYTES or (missed := self._counter.missed_before(packet)) is None:
            return []
        fragment = packet[COUNTER_BYTES]
        self._position += missed + 1
        start, frames = self._position - fragment, []
        if self._pieces and start != self._start:
            frames = self._close(packets=start - self._start)
        self._start = start
        self._pieces[fragment] = packet[_HEADER_BYTES:]
        return frames

    def _close(self, packets: int) -> list[bytes | None]:
        """So many packets were sent from this frame's start to that of the next to be seen."""
        numbers, pieces = list(self._pieces), list(self._pieces.values())
        self._pieces = {}
        whole = numbers == list(range(len(pieces)))
        unseen = packets - numbers[-1] - 1
        if whole and not unseen:
            self._packets_per_frame = packets
            self._full_piece = len(pieces[0]) if packets > 1 else self._full_piece
        elif len(pieces[-1]) == self._full_piece:  # so the gap begins with the rest of this frame
            whole = False
            unseen -= max(1, self._packets_per_frame - numbers[-1] - 1)
        # Frames differ in length, so the number in a long gap is an estimate.
        lost = max(1, round(unseen / self._packets_per_frame)) if unseen > 0 else 0
        return [b"".join(pieces) if whole else None, *[None] * min(lost, MOST_LOST)]


class Button:
    """The firmware reports a release after every press, but only a hold has use for one."""

    def __init__(self) -> None:
        self._held = False

    def feed(self, packet: bytes) -> Gesture | None:
        gesture = _GESTURES.get(int.from_bytes(packet[:4], "little"))
        if gesture in (Gesture.HOLD, Gesture.RELEASE):
            was_held, self._held = self._held, gesture is Gesture.HOLD
            return gesture if self._held != was_held else None
        return gesture


def split_orientation(upload: bytes, name: str) -> tuple[bytes, int]:
    """The JPEG, and the quarter turns clockwise that make it upright."""
    if upload[0] < 4:  # from firmware 2.1.1; a JPEG itself begins with 0xff
        return upload[1:], upload[0]
    return upload, 3 if name == "OpenGlass" else 2

"""Numbered packets, as both makes of glasses send them. There is no I/O here."""

from dataclasses import dataclass, field

COUNTER_BYTES = 2
PHOTO_END = b"\xff\xff"
LARGEST_PHOTO = 500_000


class Counter:
    """A 16-bit count that wraps, and may start anywhere."""

    def __init__(self) -> None:
        self._last: int | None = None

    def missed_before(self, packet: bytes) -> int | None:
        """How many packets were lost just before this one. None if it is a repeat."""
        number = int.from_bytes(packet[:COUNTER_BYTES], "little")
        step = 1 if self._last is None else (number - self._last) % 0x10000
        self._last = number
        if step == 0:
            return None
        return step - 1 if step < 0x8000 else 0  # a step back is a new start


@dataclass(frozen=True)
class Upload:
    """A photo has ended. `data` is None if any of it was lost."""

    data: bytes | None = field(repr=False)


class PhotoChunks:
    """Chunks are numbered from 0. There is no length, no checksum and no second sending."""

    def __init__(self) -> None:
        self._data: bytearray | None = None
        self._next = 0

    def feed(self, packet: bytes) -> Upload | None:
        if packet == PHOTO_END:
            data, self._data = self._data, None
            return Upload(bytes(data) if data else None)
        index = int.from_bytes(packet[:COUNTER_BYTES], "little")
        if index == 0:
            self._data = bytearray()
        elif index != self._next or len(self._data or b"") > LARGEST_PHOTO:
            self._data = None
        if self._data is not None:
            self._data += packet[COUNTER_BYTES:]
        self._next = index + 1
        return None

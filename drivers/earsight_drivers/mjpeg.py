"""Cuts a stream into JPEGs by their own markers, since cameras get multipart headers wrong."""

from earsight_drivers.pictures import JPEG_END, MAX_BYTES

JPEG_START = b"\xff\xd8\xff"
START_OF_SCAN = 0xDA


class FrameTooLarge(ValueError):
    pass


class JpegSplitter:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._at = 0
        """How far the current JPEG has been read. Zero between two."""
        self._in_scan = False

    def feed(self, data: bytes) -> list[bytes]:
        """The JPEGs that `data` completes. `FrameTooLarge` if one is over the limit."""
        self._buffer += data
        jpegs = []
        while self._find_scan() and (jpeg := self._take_through_end()):
            jpegs.append(jpeg)
        if len(self._buffer) > MAX_BYTES:
            raise FrameTooLarge(f"a frame is over {MAX_BYTES // 1_000_000} MB")
        return jpegs

    def _find_start(self) -> bool:
        start = self._buffer.find(JPEG_START)
        del self._buffer[: start if start >= 0 else 1 - len(JPEG_START)]
        self._at = 2 if start >= 0 else 0
        return start >= 0

    def _find_scan(self) -> bool:
        """Step over the headers, because a thumbnail in them has an end marker of its own."""
        while not self._in_scan:
            if not self._at and not self._find_start():
                return False
            if len(self._buffer) < self._at + 4:
                return False
            lead, marker, high, low = self._buffer[self._at : self._at + 4]
            if lead != 0xFF:  # it was no JPEG after all
                del self._buffer[:2]
                self._at = 0
            elif marker == 0xFF:  # padding
                self._at += 1
            else:
                self._at += 2 + (high << 8 | low)
                self._in_scan = marker == START_OF_SCAN
        return True

    def _take_through_end(self) -> bytes:
        end = self._buffer.find(JPEG_END, self._at)
        if end < 0:
            self._at = max(self._at, len(self._buffer) - 1)
            return b""
        jpeg = bytes(self._buffer[: end + len(JPEG_END)])
        del self._buffer[: len(jpeg)]
        self._at, self._in_scan = 0, False
        return jpeg

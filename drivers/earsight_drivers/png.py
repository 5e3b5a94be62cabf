"""Pillow refuses a PNG for a bad checksum in an optional chunk, which libpng only skips."""

import struct
import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 1000


def without_damaged_extras(data: bytes) -> bytes:
    """Any other data is left as it is. Pillow checks only the chunks before the pixels."""
    if not data.startswith(SIGNATURE):
        return data
    view = memoryview(data)
    kept, kept_to, at = [], 0, len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        if at + 8 > len(data):
            break
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT" or (end := at + size + 12) > len(data):
            break
        is_optional = kind[:1].islower()
        if is_optional and zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(
            data[end - 4 : end]
        ):
            kept.append(view[kept_to:at])
            kept_to = end
        at = end
    return b"".join([*kept, view[kept_to:]]) if kept else data

"""LC3 at 16 kHz, 10 ms and 32 kbit/s, through Debian's liblc3. Its binding has no wheel for ARM."""

import ctypes
import ctypes.util
from ctypes import c_char_p, c_int, c_void_p

RATE = 16_000
FRAME_BYTES = 40
PCM_BYTES = 320
_FRAME_US = 10_000
_S16 = 0


def find_library() -> ctypes.CDLL | None:
    """It blocks."""
    if not (name := ctypes.util.find_library("lc3")):
        return None
    library = ctypes.CDLL(name)
    for set_up in library.lc3_setup_encoder, library.lc3_setup_decoder:
        set_up.argtypes, set_up.restype = [c_int, c_int, c_int, c_void_p], c_void_p
    library.lc3_encode.argtypes = [c_void_p, c_int, c_char_p, c_int, c_int, c_void_p]
    library.lc3_decode.argtypes = [c_void_p, c_char_p, c_int, c_int, c_void_p, c_int]
    return library


class Lc3:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._memory = [
            ctypes.create_string_buffer(size(_FRAME_US, RATE))
            for size in (library.lc3_encoder_size, library.lc3_decoder_size)
        ]
        self._encoder = library.lc3_setup_encoder(_FRAME_US, RATE, RATE, self._memory[0])
        self._decoder = library.lc3_setup_decoder(_FRAME_US, RATE, RATE, self._memory[1])

    def encode(self, pcm: bytes) -> bytes:
        frame = ctypes.create_string_buffer(FRAME_BYTES)
        self._library.lc3_encode(
            self._encoder, _S16, pcm.ljust(PCM_BYTES, b"\0"), 1, len(frame), frame
        )
        return frame.raw

    def decode(self, frame: bytes | None) -> bytes:
        """A `parts.Decode`."""
        pcm = ctypes.create_string_buffer(PCM_BYTES)
        self._library.lc3_decode(self._decoder, frame, len(frame or b""), _S16, pcm, 1)
        return pcm.raw

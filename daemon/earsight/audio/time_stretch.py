"""Changes the speed of speech and keeps its pitch, with Sonic, which comes with espeak-ng."""

import ctypes
import ctypes.util
import weakref
from functools import cache

from earsight.i18n import msg
from earsight_drivers.types import SAMPLE_BYTES, SPEAKER_RATE

NOT_INSTALLED = msg("The speed of the voice cannot be changed.")
FIX = msg("Install the Sonic library (on Debian, libsonic0), and restart.")


@cache
def library() -> ctypes.CDLL | None:
    if not (name := ctypes.util.find_library("sonic")):
        return None
    sonic = ctypes.CDLL(name)
    sonic.sonicCreateStream.restype = ctypes.c_void_p
    return sonic


class TimeStretcher:
    """One stream. It holds back a few pitch periods, until it is flushed."""

    def __init__(self, sonic: ctypes.CDLL) -> None:
        self._sonic = sonic
        self._stream = ctypes.c_void_p(sonic.sonicCreateStream(SPEAKER_RATE, 1))
        weakref.finalize(self, sonic.sonicDestroyStream, self._stream)

    def process(self, pcm: bytes, speed: float) -> bytes:
        self._sonic.sonicSetSpeed(self._stream, ctypes.c_float(speed))
        self._sonic.sonicWriteShortToStream(self._stream, pcm, len(pcm) // SAMPLE_BYTES)
        return self._read()

    def flush(self) -> bytes:
        self._sonic.sonicFlushStream(self._stream)
        return self._read()

    def _read(self) -> bytes:
        samples = self._sonic.sonicSamplesAvailable(self._stream)
        buffer = ctypes.create_string_buffer(samples * SAMPLE_BYTES)
        self._sonic.sonicReadShortFromStream(self._stream, buffer, samples)
        return buffer.raw

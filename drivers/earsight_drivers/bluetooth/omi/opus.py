"""Opus, through Debian's libopus."""

import opuslib_next

from earsight_drivers.types import MIC_RATE, SAMPLE_BYTES

LONGEST_FRAME = 1920


class OpusDecoder:
    """A `parts.Decode`."""

    def __init__(self) -> None:
        self._decoder = opuslib_next.Decoder(MIC_RATE, 1)
        self._samples = MIC_RATE // 50

    def __call__(self, frame: bytes | None) -> bytes:
        try:
            pcm: bytes = self._decoder.decode(
                frame or b"", LONGEST_FRAME if frame else self._samples
            )
        except opuslib_next.OpusError:
            return bytes(self._samples * SAMPLE_BYTES)
        self._samples = len(pcm) // SAMPLE_BYTES
        return pcm

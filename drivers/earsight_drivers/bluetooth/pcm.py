"""Sound that comes uncompressed, or nearly."""

import numpy as np

from earsight_drivers.sound import Converter
from earsight_drivers.types import MIC_RATE

NARROW_RATE = 8000


class PcmDecoder:
    """A `parts.Decode`. A lost frame is the one before it at half its loudness."""

    def __init__(self, rate: int = NARROW_RATE, *, mu_law: bool = False) -> None:
        self._mu_law = mu_law
        self._convert = Converter((rate, 1), (MIC_RATE, 1))
        self._last = np.zeros(0, "<i2")

    def __call__(self, frame: bytes | None) -> bytes:
        if frame is None:
            self._last = self._last // 2
        elif self._mu_law:
            self._last = _expanded(np.frombuffer(frame, np.uint8))
        else:
            self._last = np.frombuffer(frame, "<i2", len(frame) // 2)
        return self._convert(self._last.tobytes())


def _expanded(codes: np.ndarray) -> np.ndarray:
    """G.711: a sign, a three-bit exponent and a four-bit mantissa, all inverted."""
    bits = (~codes).astype(np.int32)
    size = ((((bits & 0x0F) << 3) + 0x84) << ((bits >> 4) & 7)) - 0x84
    return np.array(np.where(bits & 0x80, -size, size), "<i2")

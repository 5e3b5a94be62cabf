"""Short, quiet tunes, told apart by their shape: rising, falling, ticks, low, insistent."""

from functools import cache

import numpy as np

from earsight.events import Earcon
from earsight_drivers.types import SPEAKER_RATE

# (peak level, notes as (hertz, seconds)). A rest is 0 Hz. All fit a telephone's band.
_TUNES = {
    Earcon.LISTENING: (0.10, [(660, 0.05), (990, 0.07)]),
    Earcon.WAITING: (0.05, [(820, 0.06)]),
    Earcon.SLEEPING: (0.06, [(740, 0.06), (494, 0.10)]),
    Earcon.IGNORED: (0.04, [(440, 0.09)]),
    Earcon.ERROR: (0.14, [(370, 0.12), (0, 0.04), (330, 0.18), (0, 0.1)]),
    Earcon.ALARM: (0.22, [(1175, 0.10), (1568, 0.10), (0, 0.12)] * 3),
    Earcon.SHUTTER: (0.14, [(2600, 0.03), (0, 0.04), (1900, 0.03)]),
    Earcon.CAPTURING: (0.04, [(523, 0.08), (0, 0.08), (523, 0.08)]),
    Earcon.MESSAGE: (0.10, [(784, 0.07), (1047, 0.07), (784, 0.07), (0, 0.1)]),
}


@cache
def render(earcon: Earcon) -> bytes:
    level, notes = _TUNES[earcon]
    tune = np.concatenate([_note(hertz, seconds) for hertz, seconds in notes])
    return bytes((tune * level * 32767).astype("<i2"))


def _note(hertz: float, seconds: float) -> np.ndarray:
    t = np.arange(round(seconds * SPEAKER_RATE)) / SPEAKER_RATE
    fade = np.minimum(1, np.minimum(t, seconds - t) / 0.012)  # a hard edge would click
    return np.asarray(np.sin(2 * np.pi * hertz * t) * fade)

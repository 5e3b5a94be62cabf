"""Undoes the smear of a turning head. It blocks, so it runs in a thread.

During one exposure a head turns at a steady rate, so each point is drawn out into the same short
line. Along that line an edge becomes a ramp, and its two corners give away the line's length.
A Wiener filter then takes the line out. The filter is linear, so it invents no letters.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

LARGEST = 1280
"""In pixels. A smeared picture holds no more detail than this, and more would take too long."""

Pixels = NDArray[np.float32]

_TILE = 128
_LENGTHS = np.arange(6, 48, 0.25, dtype=np.float32)
_GRAIN = 1.2  # in pixels; what is finer is mostly noise
_MOST_DETAIL_LEFT = 0.4  # along the line, as a share of that across it
_LEAST_ECHO = 0.25  # of a possible 0.5
_DAMPING = 0.01
_MARGIN = 64


def unsmeared(picture: Image.Image) -> Image.Image | None:
    """None unless it shows one straight smear: a wrong guess would only add ghosts."""
    if min(picture.size) <= 2 * _TILE:
        return None
    light, *colour = picture.convert("YCbCr").split()
    pixels = np.asarray(light, np.float32)
    if (line := _line_in(pixels)) is None:
        return None
    light = Image.fromarray(_without(line, pixels).clip(0, 255).astype(np.uint8))
    mended = Image.merge("YCbCr", [light, *colour]).convert("RGB")
    mended.info = picture.info
    return mended


def _line_in(pixels: Pixels) -> complex | None:
    """As x + yj, in pixels."""
    waves = _waves(_TILE, _TILE).ravel()
    power = _detail_in(pixels).ravel() * np.exp(-((2 * np.pi * _GRAIN * np.abs(waves)) ** 2))
    headings = np.exp(1j * np.radians(np.arange(180))).astype(np.complex64)
    along = (waves * headings[:, None].conj()).real
    shares = power * (along / np.abs(waves).clip(min=1e-6)) ** 2
    details = shares.sum(axis=1)
    calmest = int(details.argmin())
    if not details[calmest] < _MOST_DETAIL_LEFT * details.max():
        return None
    near = np.arange(calmest - 12, calmest + 13) % len(headings)
    echoes = np.array([-_correlation(shares[each], along[each]) for each in near])
    heading, length = np.unravel_index(echoes.argmax(), echoes.shape)
    if echoes[heading, length] < _LEAST_ECHO or length in (0, len(_LENGTHS) - 1):
        return None
    return complex(headings[near[heading]] * _LENGTHS[length])


def _detail_in(pixels: Pixels) -> Pixels:
    """The power of each wave in the picture's corners and specks, as a mean over its tiles."""
    bends = np.diff(pixels[:, 1:-1], 2, axis=0) + np.diff(pixels[1:-1], 2, axis=1)
    fade = np.outer(np.hanning(_TILE), np.hanning(_TILE)).astype(np.float32)
    rows = sliding_window_view(bends, (_TILE, _TILE))[:: _TILE // 2, :: _TILE // 2]
    powers = [(np.abs(np.fft.rfft2(tiles * fade)) ** 2).mean(axis=0) for tiles in rows]
    return np.asarray(np.mean(powers, axis=0), np.float32)


def _correlation(power: Pixels, frequencies: Pixels) -> Pixels:
    """Of the detail with itself, shifted by each of the lengths."""
    sums, edges = np.histogram(frequencies, 512, weights=power)
    middles = (edges[:-1] + edges[1:]) / 2
    return np.asarray(np.cos(2 * np.pi * np.outer(_LENGTHS, middles)) @ sums / sums.sum())


def _without(line: complex, pixels: Pixels) -> Pixels:
    grey = pixels.mean()
    # The transform joins opposite sides, so both fade out, or the seam would ring.
    padded = np.pad(pixels - grey, _MARGIN, "linear_ramp")
    waves = _waves(*padded.shape)
    smear = np.sinc((waves * line.conjugate()).real)
    gain = smear / (smear**2 + _DAMPING * (2 * np.pi * np.abs(waves)) ** 2)
    mended = np.fft.irfft2(np.fft.rfft2(padded) * gain, padded.shape)
    return np.asarray(mended[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] + grey, np.float32)


def _waves(height: int, width: int) -> NDArray[np.complex64]:
    """The frequency of each term of a transform, as x + yj, in cycles to a pixel."""
    return np.asarray(np.fft.rfftfreq(width) + 1j * np.fft.fftfreq(height)[:, None], np.complex64)

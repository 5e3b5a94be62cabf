"""Moonshine base and Whisper base.en, encoder-decoder models as `build` converts them."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earsight.speech.beam_search import BeamSearch, Cache, DecoderStep, Vocabulary
from earsight.worker.model_cache import onnx_session
from earsight_drivers.types import MIC_RATE

Samples = NDArray[np.float32]


class SpeechModel:
    """Runs the encoder once, and the decoder a token at a time with a key-value cache."""

    def __init__(self, folder: Path, end: int, width: int) -> None:
        self._vocabulary = Vocabulary(folder / "pieces.json", end)
        self._encoder = onnx_session(folder / "encoder.onnx")
        self._decoder = onnx_session(folder / "decoder.onnx")
        self._embeddings, self._width = folder / "embeddings.data", width

    def _encode(self, features: NDArray[np.float32], prompt: list[int]) -> BeamSearch:
        feed = {"features": features[None], "first_place": np.array([0])}
        names = [each.name for each in self._encoder.get_outputs()]
        encoded = dict(zip(names, self._encoder.run(None, feed), strict=True))
        past = {name.replace("sound", "past"): tensor[:, :, :0] for name, tensor in encoded.items()}
        log_probs = self._decode(encoded, [prompt], past)
        return BeamSearch(self._vocabulary, log_probs, past, partial(self._advance, encoded))

    def _advance(self, encoded: Cache, steps: Sequence[DecoderStep], past: Cache) -> NDArray[Any]:
        rows = [step.row for step in steps]
        for name, tensor in past.items():
            past[name] = tensor[rows]
        return self._decode(encoded, [[step.token] for step in steps], past)

    def _decode(self, encoded: Cache, tokens: list[list[int]], past: Cache) -> NDArray[Any]:
        feed = {
            "embeddings": np.array([[*map(self._embedded, row)] for row in tokens], np.float32),
            "first_place": np.array([next(iter(past.values())).shape[2]]),
        }
        logits, *presents = self._decoder.run(None, feed | encoded | past)
        past.update(zip(list(past), presents, strict=True))
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))

    def _embedded(self, token: int) -> NDArray[np.float16]:
        """From the disk, since a sentence needs only a few rows of this large table."""
        return np.fromfile(self._embeddings, "<f2", self._width, offset=token * self._width * 2)


class Moonshine(SpeechModel):
    """It takes the raw waveform at any length, so a short utterance costs little."""

    _START, _END = 1, 2

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "moonshine", self._END, width=416)

    def encode(self, samples: Samples) -> BeamSearch:
        return self._encode(samples[None], [self._START])


class Whisper(SpeechModel):
    """It encodes a window of a few seconds, in place of the 30 that it was trained on."""

    _END, _START, _EARLIER_TEXT, _FIRST_TIME = 50256, 50257, 50360, 50363
    _PROMPT = "Voice commands: timer, add, list, undo, volume, scan."
    """Single words, since it would repeat a whole command when it is unsure."""
    _SHORTEST_WINDOW_S = 6

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "whisper", self._END, width=512)

    def encode(self, samples: Samples) -> BeamSearch:
        window = max(self._SHORTEST_WINDOW_S, len(samples) // MIC_RATE + 2) * MIC_RATE
        hint = self._vocabulary.tokens(self._PROMPT)
        # Asked for times, it marks the sentence's end. Otherwise a short window makes it repeat.
        prompt = [self._EARLIER_TEXT, *hint, self._START, self._FIRST_TIME]
        return self._encode(_log_mel(np.pad(samples, (0, window - len(samples)))), prompt)

    def _decode(self, encoded: Cache, tokens: list[list[int]], past: Cache) -> NDArray[Any]:
        log_probs = super()._decode(encoded, tokens, past)
        ending = np.exp(log_probs[:, self._END]) + np.exp(log_probs[:, self._FIRST_TIME :]).sum(
            axis=1
        )
        log_probs[:, self._END] = np.log(ending + 1e-30)
        return log_probs[:, : self._END + 1]


def _log_mel(samples: Samples) -> NDArray[np.float32]:
    """Whisper's log-mel spectrogram, with a hop of 10 ms."""
    frames = sliding_window_view(np.pad(samples, (200, 199)), 400)[::160]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1].astype(np.float32))) ** 2
    levels = np.log10(_mel_filters() @ power.T + 1e-10)
    return np.asarray(levels.clip(min=levels.max() - 8) / 4 + 1, np.float32)


@cache
def _mel_filters() -> NDArray[np.float32]:
    """80 triangular filters on Slaney's mel scale: linear up to 1 kHz, and logarithmic above."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27)) * 1000
    hertz = np.fft.rfftfreq(400, 1 / MIC_RATE)
    bands = [np.interp(hertz, c, [0, 2 / (c[2] - c[0]), 0]) for c in sliding_window_view(edges, 3)]
    return np.array(bands, np.float32)

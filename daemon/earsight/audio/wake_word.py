"""The wake word, from a microWakeWord model."""

import json
from collections import deque
from pathlib import Path

import numpy as np
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from earsight.problems import StartupError
from earsight_drivers.types import MIC_RATE

_NARROW_CUTOFF = 0.85
"""A headset's 8 kHz audio scores a little lower, so a stricter model would miss half its calls."""
_RECENT_FRAMES = 78  # the word, and a second of the room ahead of it


class WakeWord:
    def __init__(self, name: str) -> None:
        self.name = name
        self._model = _load(name)
        self._features = MicroWakeWordFeatures()
        self._recent: deque[bytes] = deque(maxlen=_RECENT_FRAMES)

    def heard_in(self, frame: bytes) -> bool:
        self._recent.append(frame)
        scores = map(self._model.process_streaming_prob, self._features.process_streaming(frame))
        score = max(filter(None, scores), default=0)
        heard = score > self._model.probability_cutoff or (
            score > _NARROW_CUTOFF and _is_narrowband(b"".join(self._recent))
        )
        if heard:  # forget it, or one utterance would fire many times
            self._model.reset()
            self._recent.clear()
        return heard


def _is_narrowband(pcm: bytes) -> bool:
    samples = np.frombuffer(pcm, "<i2")
    power = np.abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
    return bool(power[np.fft.rfftfreq(len(samples), 1 / MIC_RATE) > 4500].sum() < power.sum() / 1e5)


def _load(name: str) -> MicroWakeWord:
    built_in = [model.value for model in Model]
    if name in built_in:
        return MicroWakeWord.from_builtin(Model(name))
    manifest = Path(name).expanduser().with_name(f"{Path(name).stem or '_'}.json") if name else None
    if manifest is None or not manifest.is_file():
        raise StartupError(
            f"listen.wake_word: {name!r} is not one of {', '.join(built_in)}, "
            "nor the path of a model with its .json manifest"
        )
    try:
        weights = manifest.parent / json.loads(manifest.read_bytes())["model"]
        # The library would crash the process on anything but a TensorFlow Lite file.
        if weights.read_bytes()[4:8] != b"TFL3":
            raise ValueError(f"{weights.name} is not a TensorFlow Lite model")
        return MicroWakeWord.from_config(manifest)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StartupError(f"listen.wake_word: cannot load {manifest}: {error!r}") from None

"""The wake word, from a microWakeWord model."""

import json
from pathlib import Path

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from earsight.problems import StartupError


class WakeWord:
    def __init__(self, name: str) -> None:
        self._model = _load(name)
        self._features = MicroWakeWordFeatures()

    def heard_in(self, pcm: bytes) -> bool:
        hits = [self._model.process_streaming(f) for f in self._features.process_streaming(pcm)]
        if any(hits):
            self._model.reset()  # or one utterance would fire many times
        return any(hits)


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

"""Piper's neural voices: which one, whether the host can run it, and its ready-made phrases.

Piper is under the GPL and installed apart. Only a worker process imports it.
"""

import hashlib
import json
import os
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from earsight.config.settings import OfflineSettings, Settings
from earsight.i18n import is_english, language_code
from earsight.worker.model_cache import cached_model, host_memory_bytes, onnx_session
from earsight_drivers.types import SPEAKER_RATE

DEFAULT_VOICES = {
    "en": "en_US-ljspeech-medium",
    "de": "de_DE-thorsten-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
}
"""Their recordings are free for any use: see docs/reference/licences.md."""
HAS_MEMORY_TO_SPARE = host_memory_bytes() > 1.5e9
_LEAST_GFLOPS = 20
"""Of one core. That makes speech about three times as fast as it is said."""


def voice_for(settings: OfflineSettings, language: str | None) -> str | None:
    """The user's choice if it is of this language, and otherwise the default. It may be absent."""
    code, chosen = language_code(language), settings.piper_voice
    if not settings.neural_voice:
        return None
    if chosen and chosen.partition("_")[0] == code:
        return chosen
    return DEFAULT_VOICES.get(code) if HAS_MEMORY_TO_SPARE else None


def voices_wanted(settings: Settings) -> list[str]:
    """Those to install. The user's own choice is not held to the host's memory or speed."""
    offline = settings.offline
    if not offline.neural_voice:
        return []
    voices = {voice_for(offline, language) for language in (None, settings.language)}
    if HAS_MEMORY_TO_SPARE and gflops() < _LEAST_GFLOPS:
        voices.clear()
    return sorted(filter(None, voices | {offline.piper_voice}))


def engine_installed() -> bool:
    return find_spec("piper") is not None


def gflops() -> float:
    """In CPU time, which load barely changes. BLAS keeps matrices this small on one thread."""
    matrices = np.ones((size := 64, size, size), np.float32)
    product = matrices @ matrices
    start, rounds = time.thread_time(), 30
    for _ in range(rounds):
        np.matmul(matrices, matrices, out=product)
    return rounds * 2 * size**4 / (time.thread_time() - start) / 1e9


def fixed_phrases(voice: str) -> list[str]:
    """Messages of the device's own. No others are ever kept, so `forget` has none to reach."""
    messages = Path(__file__).with_name("fixed_phrases.txt").read_text("utf-8").splitlines()
    if is_english(language := voice.partition("-")[0].replace("_", "-")):
        return messages
    from earsight.i18n import catalog

    return [*filter(None, map(catalog.load(language).get, messages))]


def phrase_file(model: Path, sentence: str) -> Path:
    """Beside the model, so that it moves and goes with it. Only `earsight models` writes one."""
    return model.with_suffix(".phrases") / f"{hashlib.sha256(sentence.encode()).hexdigest()}.pcm"


# The rest runs in a worker.


def make_phrase(model: Path, sentence: str) -> None:
    file = phrase_file(model, sentence)
    file.parent.mkdir(exist_ok=True)
    with (part := file.with_suffix(".part")).open("wb") as stream:
        stream.write(render(model, sentence))
        stream.flush()
        os.fsync(stream.fileno())
    part.rename(file)


def render(model: Path, text: str) -> bytes:
    # Between double brackets it would read phonemes, not words.
    chunks = _load(model).synthesize(text.replace("[", "[ "))
    return b"".join(
        bytes(soxr.resample(chunk.audio_int16_array, chunk.sample_rate, SPEAKER_RATE))
        for chunk in chunks
    )


@cached_model(mib=0 if HAS_MEMORY_TO_SPARE else 210)
def _load(model: Path) -> Any:
    from piper import PiperConfig, PiperVoice

    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
    return PiperVoice(onnx_session(model), config)

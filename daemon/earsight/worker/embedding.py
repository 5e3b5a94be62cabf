"""In the worker process: turns texts into vectors, which lie close where meanings do."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earsight.worker.model_cache import cached_model, onnx_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

LONGEST_TOKENS = 256
SCALE = 400
"""A unit vector's parts are stored times this, a byte each. Next to none is over 127 / 400."""


@cached_model(mib=70)
def _load(folder: Path) -> "tuple[CompiledTokenizer, InferenceSession]":
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=LONGEST_TOKENS)
    return tokenizer.compile(), onnx_session(folder / "onnx/model_quantized.onnx")


def embed(folder: Path, texts: Sequence[str]) -> list[bytes]:
    """One at a time: a quantised model's result would depend on the rest of its batch."""
    tokenizer, session = _load(folder)
    vectors = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        scaled = np.rint(mean / np.linalg.norm(mean) * SCALE)
        vectors.append(scaled.clip(-127, 127).astype(np.int8).tobytes())
    return vectors

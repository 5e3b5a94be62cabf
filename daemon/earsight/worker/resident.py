"""In the child: keeps loaded models, as many as there is room for."""

import gc
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

T = TypeVar("T")

ROOM_MIB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20 // 2
"""Half of the memory. On a Pi Zero 2 W that is one large model at a time."""

_held: dict[tuple[object, Path], tuple[int, Any]] = {}
"""The least recently used comes first."""


def resident(mib: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Marks a function that loads a model of about this size, so that the model is kept."""

    def keeping(load: Callable[[Path], T]) -> Callable[[Path], T]:
        @wraps(load)
        def kept(path: Path) -> T:
            key = load, path
            if not (entry := _held.pop(key, None)):
                while _held and mib + sum(size for size, _ in _held.values()) > ROOM_MIB:
                    del _held[next(iter(_held))]
                    gc.collect()
                entry = mib, load(path)
            _held[key] = entry
            return cast(T, entry[1])

        return kept

    return keeping


def onnx_session(path: Path) -> "InferenceSession":
    """A session that gives back its scratch memory, and leaves a core for the daemon."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = False
    options.intra_op_num_threads = min(3, max(1, (os.cpu_count() or 1) - 1))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

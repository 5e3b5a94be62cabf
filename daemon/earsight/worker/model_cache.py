"""In the child: keeps loaded models, as many as there is room for."""

import ctypes
import gc
import os
from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions

T = TypeVar("T")

ROOM_MIB = 220
"""What a Pi Zero 2 W can spare: one large model at a time."""

_loaded: dict[tuple[object, Path], tuple[int, Any]] = {}
"""The least recently used comes first."""


def cached_model(mib: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Marks a function that loads a model, so that it is cached. One of size 0 is never evicted."""

    def decorator(load: Callable[[Path], T]) -> Callable[[Path], T]:
        @wraps(load)
        def cached(path: Path) -> T:
            key = load, path
            if not (entry := _loaded.pop(key, None)):
                make_room(mib)
                entry = mib, load(path)
                give_back_memory()
            _loaded[key] = entry
            return cast(T, entry[1])

        return cached

    return decorator


def has_room(mib: int, load: Callable[[Path], object]) -> bool:
    """Whether this `cached_model` can be used with no other being evicted."""
    others = (size for (each, _), (size, _) in _loaded.items() if each is not unwrap(load))
    return not mib or mib + sum(others) <= ROOM_MIB


def host_memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def host_is_small() -> bool:
    """It has 512 MB, and so nothing to spare beyond `ROOM_MIB`."""
    return host_memory_bytes() < 700 * 2**20


def make_room(mib: int) -> None:
    for key in [key for key, (size, _) in _loaded.items() if size]:
        if mib + sum(size for size, _ in _loaded.values()) > ROOM_MIB:
            del _loaded[key]
            gc.collect()
            give_back_memory()


def give_back_memory() -> None:
    """Return the heap's free pages to the system. glibc would keep them for this process."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        trim(0)


def onnx_session(path: Path) -> "InferenceSession":
    import onnxruntime

    return onnxruntime.InferenceSession(path, onnx_options(), providers=["CPUExecutionProvider"])


def onnx_options() -> "SessionOptions":
    """For a session that holds no scratch memory of its own, and leaves a core for the daemon."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.intra_op_num_threads = min(3, max(1, (os.cpu_count() or 1) - 1))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options

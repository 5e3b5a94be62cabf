"""Keeps the process small while it sleeps, which is nearly all of the time."""

import ctypes
import gc
import platform

from earsight.events import Event, State, StateChanged
from earsight.worker.model_cache import give_back_memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Each thread would get a heap of its own, which keeps what a picture once needed."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
        # Left to itself, glibc raises these until the heap keeps whole uploads too.
        _glibc.mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
        _glibc.mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)


def shrink() -> None:
    """After a large input, which a reference cycle could keep for minutes."""
    gc.collect()
    give_back_memory()


def shrink_on_sleep(event: Event) -> None:
    if event == StateChanged(State.ASLEEP):
        give_back_memory()

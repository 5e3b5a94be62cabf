"""Keeps the process small while it sleeps, which is nearly all of the time."""

import ctypes
import platform

from earsight.events import Event, State, StateChanged

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Each thread would get a heap of its own, which keeps what a picture once needed."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def shrink_on_sleep(event: Event) -> None:
    if _glibc and event == StateChanged(State.ASLEEP):
        _glibc.malloc_trim(0)

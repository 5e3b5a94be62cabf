"""Keeps C libraries from writing over the terminal."""

import ctypes
import os
import platform
from functools import cache


@cache
def silence_c_libraries() -> None:
    """Point C's `stderr` at nothing. Python writes to the descriptor, and is not affected.

    ALSA, JACK, PortAudio and FFmpeg all chatter there, some with no switch to stop it, and
    FFmpeg repeats URLs with their passwords. Redirecting the descriptor would lose our own log.
    """
    if platform.libc_ver()[0] != "glibc":  # elsewhere the variable may be read-only
        return
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    if nowhere := libc.fopen(os.devnull.encode(), b"we"):
        ctypes.c_void_p.in_dll(libc, "stderr").value = nowhere

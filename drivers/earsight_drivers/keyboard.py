"""The keys of the terminal that the daemon runs in, as a button."""

import asyncio
import os
import signal
import termios
import tty
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

from earsight_drivers.types import Gesture, Parts

HELP = "Keys: Space is a tap, D a double tap, and H starts and ends a hold."
_GESTURES = {b" ": Gesture.TAP, b"d": Gesture.DOUBLE_TAP, b"h": Gesture.HOLD}


def is_in_foreground(terminal: int) -> bool:
    """A job in the background is stopped if it reads its terminal, or sets its modes."""
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return False


class Keyboard:
    def __init__(self, terminal: int) -> None:
        self._terminal = terminal
        self._gestures: asyncio.Queue[Gesture] = asyncio.Queue()
        self._holding = False

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        loop = asyncio.get_running_loop()
        with ExitStack() as on_exit:
            on_exit.callback(self._restore, termios.tcgetattr(self._terminal))
            on_exit.callback(loop.remove_reader, self._terminal)
            on_exit.callback(loop.remove_signal_handler, signal.SIGCONT)
            loop.add_signal_handler(signal.SIGCONT, self._take_terminal)  # after Ctrl-Z
            self._take_terminal()
            yield Parts(keys=self)

    async def next_gesture(self) -> Gesture:
        return await self._gestures.get()

    def _take_terminal(self) -> None:
        if is_in_foreground(self._terminal):
            tty.setcbreak(self._terminal)  # which also drops what was typed before
            asyncio.get_running_loop().add_reader(self._terminal, self._read)

    def _restore(self, modes: list[int | list[bytes | int]]) -> None:
        if is_in_foreground(self._terminal):
            termios.tcsetattr(self._terminal, termios.TCSAFLUSH, modes)

    def _read(self) -> None:
        typed = b""
        with suppress(OSError):
            typed = os.read(self._terminal, 4096) if is_in_foreground(self._terminal) else b""
        if not typed:
            asyncio.get_running_loop().remove_reader(self._terminal)
        # Only a key by itself counts. Pasted text, or the left arrow's ESC [ D, must not approve.
        elif gesture := _GESTURES.get(typed.lower()):
            if gesture is Gesture.HOLD:  # a terminal does not tell when a key is let go
                self._holding = not self._holding
                gesture = Gesture.HOLD if self._holding else Gesture.RELEASE
            self._gestures.put_nowait(gesture)

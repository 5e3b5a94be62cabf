"""The sound server's events, through libpulse, which runs on the event loop.

`pactl subscribe` gives the same events, but costs 5 MiB, and cannot be asked whether it has passed
on all that the server has sent so far.
"""

import asyncio
import ctypes
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_int, c_short, c_uint32, c_ulong, c_void_p
from enum import IntEnum
from functools import cache
from typing import Any

_NO_AUTOSPAWN = 1
_READY = 4  # the states after it are failed and terminated
_FACILITY_BITS, _REMOVED = 0x0F, 0x20


class Facility(IntEnum):
    SINK = 0
    SOURCE = 1
    SINK_INPUT = 2
    SOURCE_OUTPUT = 3


class _PollFd(ctypes.Structure):
    _fields_ = (("fd", c_int), ("events", c_short), ("revents", c_short))


_Poll = CFUNCTYPE(c_int, POINTER(_PollFd), c_ulong, c_int, c_void_p)
_OnEvent = CFUNCTYPE(None, c_void_p, c_int, c_uint32, c_void_p)
_OnSuccess = CFUNCTYPE(None, c_void_p, c_int, c_void_p)


class Subscription:
    def __init__(self, on_event: Callable[[Facility, int, bool], None]) -> None:
        """`on_event` is told what changed, its index, and whether it was removed."""
        self.settled = asyncio.Event()
        """From now on no event is missed, unless it has ended."""
        self.ended = asyncio.Event()
        self._pa = _library()
        self._mainloop: c_void_p | None = None
        self._descriptors: set[tuple[int, int]] = set()
        self._asked = False

        def callback(_: Any, kind: int, index: int, __: Any) -> None:
            on_event(Facility(kind & _FACILITY_BITS), index, bool(kind & _REMOVED))

        # C keeps no reference to these.
        self._on_event = _OnEvent(callback)
        self._on_success = _OnSuccess(lambda *_: self.settled.set())
        self._on_poll = _Poll(self._poll)

    @contextmanager
    def opened(self) -> Iterator[None]:
        pa = self._pa
        self._mainloop = mainloop = c_void_p(pa.pa_mainloop_new())
        pa.pa_mainloop_set_poll_func(mainloop, self._on_poll, None)
        api = c_void_p(pa.pa_mainloop_get_api(mainloop))
        self._context = context = c_void_p(pa.pa_context_new(api, b"earsight"))
        try:
            pa.pa_context_set_subscribe_callback(context, self._on_event, None)
            pa.pa_context_connect(context, None, _NO_AUTOSPAWN, None)
            self.catch_up()
            yield
        finally:
            self._mainloop = None
            self._wait_on(set())
            pa.pa_context_disconnect(context)
            pa.pa_context_unref(context)
            pa.pa_mainloop_free(mainloop)

    def catch_up(self) -> None:
        """Notice all that the server has sent so far. It never waits."""
        if not self._mainloop:
            return
        while self._pa.pa_mainloop_iterate(self._mainloop, False, None) > 0:
            pass
        state = self._pa.pa_context_get_state(self._context)
        if state > _READY:
            self.ended.set()
            self.settled.set()
        elif state == _READY and not self._asked:
            self._asked = True
            mask = sum(1 << facility for facility in Facility)
            operation = self._pa.pa_context_subscribe(self._context, mask, self._on_success, None)
            self._pa.pa_operation_unref(c_void_p(operation))
            self.catch_up()

    def _poll(self, descriptors: Any, count: int, *_: Any) -> int:
        """Look at libpulse's descriptors, and leave the waiting for them to the event loop."""
        self._wait_on({(each.fd, each.events) for each in descriptors[:count]})
        return int(self._pa.poll(descriptors, c_ulong(count), 0))

    def _wait_on(self, descriptors: set[tuple[int, int]]) -> None:
        loop = asyncio.get_running_loop()
        for fd, _ in self._descriptors - descriptors:
            loop.remove_reader(fd)
            loop.remove_writer(fd)
        for fd, events in descriptors - self._descriptors:
            if events & select.POLLIN:
                loop.add_reader(fd, self.catch_up)
            if events & select.POLLOUT:
                loop.add_writer(fd, self.catch_up)
        self._descriptors = descriptors


@cache
def _library() -> ctypes.CDLL:
    """It is there wherever `pactl` is."""
    pa = ctypes.CDLL("libpulse.so.0")
    for name in "mainloop_new", "mainloop_get_api", "context_new", "context_subscribe":
        getattr(pa, f"pa_{name}").restype = c_void_p
    return pa

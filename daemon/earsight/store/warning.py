"""Tells the wearer that the store is failing, which the status alone would not."""

import math
from collections.abc import Callable

from earsight.clock import now
from earsight.events import Earcon, Event, Problem
from earsight.ports import Announcement

AGAIN_AFTER_S = 3600
"""A nearly full disk takes one write and refuses the next."""


class StoreWarning:
    def __init__(self, post: Callable[[Announcement], None]) -> None:
        self._post = post
        self._told_at = -math.inf

    def notice(self, event: Event) -> None:
        if not isinstance(event, Problem) or event.part != "store":
            return
        if now() >= self._told_at + AGAIN_AFTER_S:
            self._told_at = now()
            self._post(Announcement(f"{event.message} You can still talk to me.", Earcon.ERROR))

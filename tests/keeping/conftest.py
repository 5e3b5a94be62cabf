import asyncio
import time
from datetime import date, datetime

import pytest


class Wall:
    """The time of day. It follows the loop's clock, and a test can set it."""

    def __init__(self):
        self._loop = asyncio.get_running_loop()
        self._offset = datetime.combine(date.today(), datetime.min.time()).timestamp()
        self._offset += 12 * 3600 - self._loop.time()

    def __call__(self):
        return self._loop.time() + self._offset

    def skip(self, *, minutes=0, hours=0, days=0):
        self._offset += 60 * (minutes + 60 * (hours + 24 * days))


@pytest.fixture
async def wall(monkeypatch):
    """It starts at noon, so that no test meets midnight by chance."""
    monkeypatch.setattr(time, "time", clock := Wall())
    return clock


@pytest.fixture
def quietly(wear, wall):
    """A daemon that listens for no wake word and loads no model, which makes a test cheap."""
    cheap = "listen.mode=push", "memory.by_meaning=false", "offline.recognition=false"
    return lambda *assignments, **options: wear(*cheap, *assignments, **options)

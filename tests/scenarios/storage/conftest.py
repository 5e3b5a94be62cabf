from datetime import date, datetime, time

import pytest


@pytest.fixture
async def wall(host):
    """It starts at noon, so that no test meets midnight by chance."""
    host.set(datetime.combine(date.today(), time(12)).timestamp())
    return host


@pytest.fixture
def quietly(wear, wall):
    """A daemon that listens for no wake word and loads no model, which makes a test cheap."""
    cheap = "listen.mode=push", "memory.by_meaning=false", "offline.recognition=false"
    return lambda *assignments, **options: wear(*cheap, *assignments, **options)

import asyncio

import pytest
from hypothesis import settings

from earsight import clock
from tests.fast_clock import FastClockLoop
from tests.host_clock import HostClock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "fast_clock: run on a loop that skips idle time")


def pytest_asyncio_loop_factories(config, item):
    if item.get_closest_marker("fast_clock"):
        return {"fast": FastClockLoop}
    return {"real": asyncio.new_event_loop}


@pytest.fixture
async def gemini(tmp_path, monkeypatch):
    """The stand-in, with the SDK pointed at it. A test that expects a refusal must take it."""
    from tests.standins.live import LiveStandIn
    from tests.wearer import foreign_variables

    for name in foreign_variables():
        monkeypatch.delenv(name)
    async with LiveStandIn(tmp_path) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.refusals == []


@pytest.fixture
async def host(monkeypatch):
    """The host's clocks, which the test can set."""
    loop = asyncio.get_running_loop()
    if isinstance(loop, FastClockLoop):
        yield loop.host
        return
    monkeypatch.setattr(clock, "read_host", host := HostClock(loop.time))
    with clock.Clock().installed():
        yield host


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def wear(gemini, home):
    """`async with wear("listen.mode=push") as wearer` runs the daemon against the stand-in."""
    from tests.wearer import wearing

    return lambda *assignments, **options: wearing(home, *assignments, **options)

import asyncio

from hypothesis import settings

from tests.fast_clock import FastClockLoop

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "fast_clock: run on a loop that skips idle time")


def pytest_asyncio_loop_factories(config, item):
    if item.get_closest_marker("fast_clock"):
        return {"fast": FastClockLoop}
    return {"real": asyncio.new_event_loop}

"""The fixtures that tests of several kinds share."""

import asyncio
import gc
import logging
from contextlib import AsyncExitStack

import pytest
from aiohttp import web, web_app
from aiohttp.test_utils import TestServer
from hypothesis import settings

from earsight import clock
from earsight.config.settings import OfflineSettings
from earsight.config.tools import ShellSettings
from earsight.tools.sandbox import Sandbox
from earsight.worker.models import RECOGNITION
from tests.support.fast_clock import FastClockLoop
from tests.support.host_clock import HostClock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "fast_clock: run on a loop that skips idle time")


def pytest_asyncio_loop_factories(config, item):
    if item.get_closest_marker("fast_clock"):
        return {"fast": FastClockLoop}
    return {"real": asyncio.new_event_loop}


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every import


def pytest_runtest_teardown():
    web_app._cached_build_middleware.cache_clear()  # it would keep every test's daemon in memory


@pytest.fixture(autouse=True)
def restore_log_levels():
    """A command that runs in this process sets logging up, which would empty a later `caplog`."""
    levels = {name: logging.getLogger(name).level for name in ("", "earsight", "earsight_drivers")}
    yield
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


@pytest.fixture
async def gemini(tmp_path, monkeypatch):
    """The fake, with the SDK pointed at it. A test that expects a refusal must take it."""
    from tests.fakes.live import FakeLive
    from tests.support.wearer import foreign_variables

    for name in foreign_variables():
        monkeypatch.delenv(name)
    async with FakeLive(tmp_path) as server:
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
    """`async with wear("listen.mode=push") as wearer` runs the daemon against the fake."""
    from tests.support.wearer import wearing

    return lambda *assignments, **options: wearing(home, *assignments, **options)


@pytest.fixture
def no_key(gemini, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    gemini.refuse_connections()


@pytest.fixture
def recognition():
    """The setting that turns the real model on."""
    if not RECOGNITION.find(OfflineSettings()):
        pytest.skip("needs the model that `earsight models` fetches")
    return "offline.recognition=true"


@pytest.fixture
def google(gemini):
    return gemini.interactions


@pytest.fixture
def quietly(wear):
    """A daemon that listens for no wake word, which makes a long wait cheap."""
    return lambda *assignments, **options: wear("listen.mode=push", *assignments, **options)


@pytest.fixture
def sandbox(tmp_path):
    if fault := Sandbox(ShellSettings(), tmp_path).fault():
        pytest.skip(fault)


class Site:
    """A web server on loopback that notes each path that it is asked for."""

    def __init__(self):
        self.asked = []
        self.pages = {}
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._answer)
        self.server = TestServer(app)

    @property
    def host(self):
        return f"127.0.0.1:{self.server.port}"

    def url(self, path="/"):
        return f"http://{self.host}{path}"

    def redirect(self, path, to):
        self.pages[path] = {"status": 302, "headers": {"Location": to}}

    async def _answer(self, request):
        self.asked.append(request.path)
        return web.Response(**self.pages.get(request.path, {"text": "hello"}))


@pytest.fixture
async def sites():
    async with AsyncExitStack() as stack:
        pair = Site(), Site()
        for site in pair:
            await stack.enter_async_context(site.server)
        yield pair

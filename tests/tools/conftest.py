from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from earsight.config.tools import ShellSettings
from earsight.tools.sandbox import Sandbox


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

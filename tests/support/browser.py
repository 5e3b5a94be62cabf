"""Real browsers, headless, and ways to use the page. A browser's microphone is a sound file."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect
from yarl import URL

from tests.fakes.pulse import Pulse

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1200, "height": 780}}
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
FIREFOX = os.environ.get("PAGE_TESTS_FIREFOX")
AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")

_FLAGS = [
    *("--headless", "--no-sandbox", "--remote-debugging-port=0", "--mute-audio"),
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-extensions"),
    *("--disable-background-timer-throttling", "--disable-renderer-backgrounding"),
    *("--disable-dev-shm-usage", "--no-startup-window", "--no-proxy-server"),
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *("--deny-permission-prompts", "--use-fake-device-for-media-stream"),
]

_FIREFOX_PREFERENCES = {
    "media.navigator.streams.fake": True,
    "media.audio_loopback_dev": "Microphone",  # in place of the fake one's tone
    "media.navigator.permission.disabled": True,
    "network.dns.forceResolve": "127.0.0.1",
}


def chromium_only(needs):
    return pytest.mark.skipif(bool(FIREFOX), reason=f"only Chromium gives a test {needs}")


expect.set_options(timeout=60_000)


@contextmanager
def chromium(folder, microphone):
    """Gives its DevTools address. It is a process of its own, so it outlives each test's loop."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    own = f"--user-data-dir={folder}", f"--use-file-for-fake-audio-capture={microphone}"
    with subprocess.Popen([program, *_FLAGS, *own], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "DevTools listening" in line)
            process.stderr.close()
            yield address.split()[-1]
        finally:
            process.terminate()


@asynccontextmanager
async def in_chromium(address):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.connect_over_cdp(address)
        async with _visiting(browser, permissions=["microphone", "camera"]) as visit:
            yield visit


@asynccontextmanager
async def in_firefox(program, microphone):
    """A stock Firefox, through WebDriver BiDi. It runs no audio without a sound server."""
    with Pulse() as pulse:
        pulse.add_speaker("speaker")
        pulse.add_mic("mic").play(microphone)
        async with async_playwright() as playwright:
            browser = await playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=_FIREFOX_PREFERENCES,
                env=os.environ | pulse.env,
            )
            async with browser, _visiting(browser) as visit:
                yield visit


@asynccontextmanager
async def _visiting(browser, **defaults):
    """Gives a function that opens a link in a profile of its own.

    A script error, or content that the page's policy refuses, fails the test.
    """
    faults, contexts = [], []

    async def visit(link, size=PHONE, script="", **options):
        options = {"locale": "en-GB", **defaults, **size, **options}
        contexts.append(await browser.new_context(ignore_https_errors=True, **options))
        page = await contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        if script:
            await page.add_init_script(script)
        await page.goto(link)
        return page

    try:
        yield visit
    finally:
        for context in contexts:
            await context.close()
    # Firefox reports a socket that fails as a script error.
    faults = [each for each in faults if "establish a connection" not in each]
    assert faults == [], faults


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def tap(target):
    await (target.click() if FIREFOX else target.tap())  # Playwright cannot touch in Firefox


async def open_view(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def type_in(page, text):
    await page.get_by_label("Question", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def answer_dialog(page, verb, **fields):
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        control = dialog.locator(f"[name={name}]")
        is_choice = await control.evaluate("control => Boolean(control.options)")
        await (control.select_option if is_choice else control.fill)(value)
    await button(dialog, verb).click()
    await expect(dialog).to_be_hidden()


async def eventually(page, expression):
    for _ in range(600):
        if await page.evaluate(expression):
            return
        await asyncio.sleep(0.1)
    raise AssertionError(f"never true: {expression}")


class Network:
    """A relay on loopback between the browser and the daemon, which can stall or go down."""

    def __init__(self, link):
        self._link = URL(link)
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._writers, self._down = [], False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1")
        self.link = str(self._link.with_port(self._server.sockets[0].getsockname()[1]))
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        self._flowing.set()

    def stall(self):
        self._flowing.clear()

    def cut(self):
        self._down = True
        while self._writers:
            self._writers.pop().transport.abort()

    def mend(self):
        self._down = False
        self._flowing.set()

    async def _serve(self, reader, writer):
        if self._down:
            writer.transport.abort()
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._link.port)
        self._writers += [writer, far_writer]
        await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))

    async def _pump(self, reader, writer):
        with suppress(ConnectionError):
            while (data := await reader.read(2**16)) and await self._flowing.wait():
                if not writer.is_closing():
                    writer.write(data)
        writer.close()

"""Real Chromium, headless, with a sound file as its microphone."""

import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1200, "height": 780}}

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"),
]

expect.set_options(timeout=30_000)


@asynccontextmanager
async def chromium(microphone=None):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    flags = [*_FLAGS, *([f"--use-file-for-fake-audio-capture={microphone}"] if microphone else [])]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=flags)
        try:
            yield browser
        finally:
            await browser.close()


async def opened(browser, link, size, script="", **options):
    """A page in a profile of its own. Its `faults` are script errors and refused content."""
    context = await browser.new_context(ignore_https_errors=True, **size, **options)
    page = await context.new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda line: "Policy" in line.text and page.faults.append(line.text))
    if script:
        await page.add_init_script(script)
    await page.goto(link)
    return page

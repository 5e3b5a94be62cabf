"""The page, in a real browser."""

import re

import numpy as np
import soundfile
from playwright.async_api import expect
from yarl import URL

from earsight.events import Problem
from tests.fakes.interactions import makes
from tests.fakes.live import calls, says
from tests.support import media
from tests.support.api import LOOPBACK_HTTPS, link, phone_as_glasses
from tests.support.browser import DESKTOP, PHONE, chromium, opened
from tests.support.media import resemblance
from tests.support.wearer import QUESTION, until

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"

OVERHEARING = """
window.overheard = { samples: [], stopped: 0 };
const { start, stop } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (at) {
  overheard.samples.push(...this.buffer.getChannelData(0).map((each) => each * 32768));
  start.call(this, at);
};
AudioBufferSourceNode.prototype.stop = function () {
  overheard.stopped++;
  stop.call(this);
};
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def type_in(page, text):
    await page.get_by_label("Question", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def eventually(page, expression):
    for _ in range(300):
        if await page.evaluate(expression):
            return
        await page.wait_for_timeout(100)
    raise AssertionError(f"never true: {expression}")


async def test_a_phone_talks_over_https_and_outlives_a_restart(wear, gemini, tmp_path):
    """The browser plays its microphone's file in a loop, so the question cuts into the reply."""
    question = media.speech(QUESTION)
    scene = np.concatenate([media.silence(1), question, media.silence(2.5)])
    soundfile.write(tmp_path / "mic.wav", scene, media.RATE)

    def asked_since(count):
        turns = [turn for turn in gemini.turns[count:] if turn.ended_at and turn.frames]
        return any(resemblance(bytes(t.audio), question, media.RATE) > 0.6 for t in turns)

    hum = np.full(20 * 24_000, 321, "<i2").tobytes()
    gemini.otherwise = lambda turn: turn.say("A green field.", pcm=hum)
    settings = *LOOPBACK_HTTPS, "listen.mode=open", "listen.barge_in=speech"
    async with chromium(tmp_path / "mic.wav") as browser:
        async with wear(*settings, glasses=phone_as_glasses()) as wearer:
            url = await link(wearer, remote=True)
            page = await opened(browser, url, PHONE, OVERHEARING)
            await expect(page.get_by_text("No phone is connected.")).to_be_visible()
            await button(page, "Use this device").click()
            await until(lambda: asked_since(0), 30)
            await expect(page.get_by_role("log")).to_contain_text(QUESTION)
            await expect(page.get_by_role("log")).to_contain_text("A green")
            await expect(page.get_by_alt_text("The picture that was sent")).to_be_visible()
            await expect(page.get_by_text("No phone is connected.")).to_be_hidden()
            await eventually(page, "overheard.samples.filter((each) => each === 321).length > 4800")
            await eventually(page, "overheard.stopped > 0")
        await expect(page.locator("#state")).to_have_text("Offline")
        before, port = len(gemini.turns), f"control.phone_port={URL(url).port}"
        async with wear(*settings, port, glasses=phone_as_glasses()) as wearer:
            await until(lambda: asked_since(before), 30)
            await wearer.request("DELETE", "/v1/phones/1")
            await until(lambda: "mic" in [each.part for each in wearer.seen(Problem)][3:])
    assert page.faults == []


async def test_a_laptop_is_the_remote_control(wear, gemini):
    gemini.script.append(calls("add_to_list", {"list": "shop", "item": f"{MARKUP}\u202e"}, MARKUP))
    gemini.otherwise = says("Noted.", 0.1)
    gemini.interactions.script.append(makes("image/jpeg", media.picture("CAT"), seconds=0))
    async with chromium() as browser, wear("tools.add_to_list.policy=ask") as wearer:
        url = await link(wearer)
        page = await opened(browser, url, DESKTOP)
        await type_in(page, "Note it.")
        await expect(page.get_by_role("log")).to_contain_text(MARKUP)
        await expect(page.locator(".approval h3")).to_contain_text(f"{MARKUP}\\u202e")
        assert await wearer.items("shop") == []
        await button(page, "Approve").click()
        await expect(page.locator("#lists")).to_contain_text(MARKUP)
        await expect(page.locator(".approval")).to_have_count(0)
        await expect(page.locator("#spend")).to_contain_text(re.compile(r"\$0\.0\d*[1-9]"))

        await button(page, "Hold to talk").focus()
        await page.keyboard.down("Space")
        await wearer.reaches("listening")
        await wearer.say(QUESTION)
        await page.keyboard.up("Space")
        await expect(page.get_by_role("log")).to_contain_text(QUESTION)

        await button(page, "Tasks").click()
        await wearer.request("POST", "/v1/tasks", json={"request": MARKUP, "kind": "image"})
        await expect(page.get_by_alt_text(MARKUP)).to_have_js_property("naturalWidth", 640)
        await button(page, "History").click()
        await expect(page.locator("#conversations")).to_contain_text(MARKUP)
        assert await page.locator("b, img[src=x]").count() == 0

        await button(page, "Settings").click()
        await page.get_by_label("Starts with").select_option("push")
        await expect(page.locator("#toast")).to_have_text("Saved.")
        assert (await wearer.get("/v1/config"))["listen"]["mode"] == "push"
        await page.get_by_label("Language").fill("not a language")
        await page.keyboard.press("Tab")
        await expect(page.locator("#toast")).to_contain_text("gemini.language")
        await button(page, "Private").click()
        await expect(page.locator("#state")).to_have_text("Private")

        await wearer.request("DELETE", "/v1/phones/1")
        await expect(page.get_by_text("This device has been revoked.")).to_be_visible()
        await page.goto(url)
        await expect(page.get_by_text("This link has been used")).to_be_visible()
    assert page.faults == []

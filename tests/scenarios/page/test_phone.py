"""A browser as the glasses, and its pairing."""

import numpy as np
from playwright.async_api import expect
from yarl import URL

from earsight.api import tokens
from tests.support import media
from tests.support.api import LOOPBACK_HTTPS, link, phone_as_glasses
from tests.support.browser import (
    FIREFOX,
    Network,
    button,
    chromium_only,
    eventually,
    open_view,
    type_in,
)
from tests.support.media import resemblance
from tests.support.wearer import QUESTION, until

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

KEEPING_TRACKS = """
window.tracks = [];
window.contexts = [];
window.AudioContext = class extends AudioContext {
  constructor(options) {
    super(options);
    contexts.push(this);
  }
};
const open = window.MediaDevices?.prototype.getUserMedia;
if (open) MediaDevices.prototype.getUserMedia = async function (wanted) {
  const stream = await open.call(this, wanted);
  tracks.push(...stream.getTracks());
  return stream;
};
"""
ALL_STOPPED = "tracks.length && tracks.every((track) => track.readyState === 'ended')"


async def use(page):
    await button(page, "Use this device").click()
    await expect(page.locator("#device-state")).to_have_text("In use")


async def test_a_phone_talks_over_https_outlives_a_restart_and_is_revoked(wear, gemini, visit):
    """The browser plays its microphone's file in a loop, so the question cuts into the reply."""
    question = media.speech(QUESTION)

    def asked_since(count):
        turns = [turn for turn in gemini.turns[count:] if turn.ended_at and turn.frames]
        return any(resemblance(bytes(t.audio), question, media.RATE) > 0.6 for t in turns)

    hum = np.full(20 * 24_000, 321, "<i2").tobytes()
    gemini.otherwise = lambda turn: turn.say("A green field.", pcm=hum)
    settings = *LOOPBACK_HTTPS, "listen.mode=open", "listen.barge_in=speech"
    async with wear(*settings, glasses=phone_as_glasses()) as wearer:
        url = await link(wearer, remote=True)
        page = await visit(url, script=OVERHEARING + KEEPING_TRACKS)
        await expect(page.get_by_text("No phone is connected.")).to_be_visible()
        await use(page)
        await expect(button(page, "Stop using it")).to_be_focused()
        await until(lambda: asked_since(0))
        await expect(page.get_by_role("log")).to_contain_text(QUESTION)
        await expect(page.get_by_role("log")).to_contain_text("A green")
        await expect(page.get_by_alt_text("The picture that was sent")).to_be_visible()
        await expect(page.get_by_text("No phone is connected.")).to_be_hidden()
        await eventually(page, "overheard.samples.filter((each) => each === 321).length > 4800")
        await eventually(page, "overheard.stopped > 0")
    await expect(page.locator("#messages")).to_contain_text("start it with earsight run")
    before, port = len(gemini.turns), f"control.phone_port={URL(url).port}"
    async with wear(*settings, port, glasses=phone_as_glasses()) as wearer:
        await until(lambda: asked_since(before))
        await wearer.request("DELETE", "/v1/phones/1")
        await expect(page.get_by_text("This device has been revoked.")).to_be_visible()
        assert await page.evaluate(ALL_STOPPED)
        assert QUESTION not in await page.content()


@chromium_only("one permission without the other")
async def test_a_refused_part_is_named_and_the_rest_goes_on(quietly, gemini, visit):
    async with quietly(glasses=phone_as_glasses()) as wearer:
        blind = await visit(await link(wearer), permissions=["microphone"])
        await use(blind)
        await expect(blind.locator("#messages")).to_contain_text("The camera is not allowed.")

        deaf = await visit(await link(wearer), permissions=["camera"])
        await use(deaf)
        await expect(blind.locator("#messages")).to_contain_text("Another device has taken over.")
        await button(deaf, "Hold to talk").focus()
        await deaf.keyboard.down("Space")
        await expect(deaf.locator("#messages")).to_contain_text("no microphone is connected")
        await deaf.keyboard.up("Space")
        assert (wearer.states, gemini.turns) == ([], [])

        await deaf.get_by_role("switch", name="Send the glasses' view").check()
        await type_in(deaf, "What is this?")
        await until(lambda: gemini.turns and gemini.turns[0].frames)
        await open_view(deaf, "Today")
        await deaf.go_back()
        await expect(deaf.locator("#device-state")).to_have_text("In use")
        await expect(deaf.locator("#messages")).to_contain_text("The microphone is not allowed.")
        await expect(blind.locator("#messages")).to_contain_text("Another device has taken over.")


async def test_a_stall_is_shown_and_loses_no_question(quietly, visit):
    async with (
        quietly(glasses=phone_as_glasses()) as wearer,
        Network(await link(wearer)) as network,
    ):
        page = await visit(network.link, script=KEEPING_TRACKS)
        await page.clock.install()
        await page.reload()
        await use(page)
        await button(page, "Hold to talk").focus()
        await page.keyboard.down("Space")
        await expect(page.get_by_alt_text("The picture that was sent")).to_be_visible()
        await page.keyboard.up("Space")
        await expect(page.get_by_role("log")).to_contain_text(QUESTION)
        await wearer.reaches("asleep")
        await page.evaluate("contexts[0].suspend()")  # as a phone call does
        await expect(page.locator("#device-state")).to_contain_text("No sound")
        await page.evaluate("contexts[0].resume()")
        await expect(page.locator("#device-state")).to_have_text("In use")
        network.stall()
        await type_in(page, "Is anybody there?")
        await page.clock.run_for(5000)
        assert await page.locator("#state").text_content() == "Offline"
        assert await page.locator("#device-state").text_content() == "Not connected"
        await page.clock.run_for(10_000)
        await expect(page.locator("#messages")).to_contain_text("may not have arrived")
        await expect(page.get_by_label("Question", exact=True)).to_have_value("Is anybody there?")

        network.cut()
        await page.clock.fast_forward(120_000)
        await eventually(page, ALL_STOPPED)
        assert QUESTION not in await page.content()
        network.mend()
        await expect(page.locator("#device-state")).to_have_text("In use")
        await button(page, "Private").click()
        await expect(page.locator("#state")).to_have_text("Private")
        await expect(page.locator("#device-state")).to_have_text("Off while private")
        network.cut()
        await expect(page.locator("#state")).to_have_text("Offline")
        await expect(button(page, "Private")).to_have_attribute("aria-pressed", "true")


async def test_a_link_outlives_a_restart_or_says_that_it_is_too_old(quietly, visit, host):
    async with quietly(*LOOPBACK_HTTPS) as wearer:
        old = await link(wearer, remote=True)
        host.skip(tokens.INVITATION_S + 1)
        page = await visit(old)
        await expect(page.get_by_text("This link has been used, or is too old.")).to_be_visible()
        new = await link(wearer, remote=True)
    async with quietly(*LOOPBACK_HTTPS, f"control.phone_port={URL(new).port}") as wearer:
        for url in new, await link(wearer, remote=True):
            await page.goto("about:blank")
            await page.goto(url)
            await expect(page.locator("#state")).to_have_text("Asleep")
        (phone,) = (await wearer.get("/v1/phones"))["items"]
        name = "Firefox on Linux" if FIREFOX else "Chrome on Linux"
        assert (phone["name"], phone["connected"]) == (name, True)
        await open_view(page, "Settings")
        await expect(page.get_by_text(f"This is device {phone['id']},")).to_be_visible()

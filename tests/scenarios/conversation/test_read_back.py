"""A gesture or the two words approve only what reached the wearer whole."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from earsight.audio import tts
from earsight_drivers.types import Parts
from tests.fakes.glasses import Glasses
from tests.fakes.live import calls
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

ASKS = "listen.mode=push", "tools.add_to_list.policy=ask"
ITEM = "a dozen large brown eggs from the market by the station"


class SilentGlasses(Glasses):
    """With no speaker, and a display of one short row if `columns` is given."""

    rows = 2

    def __init__(self, columns=0):
        super().__init__()
        self.columns, self.screens = columns, []

    @property
    def parts(self):
        return dict.fromkeys(["mic", "buttons", *["display"] * bool(self.columns)], self)

    @asynccontextmanager
    async def connect(self):
        async with super().connect():
            yield Parts(mic=self, buttons=self, display=self)

    def spell(self, text):
        return text

    async def show(self, text):
        self.screens.append(text)


@pytest.fixture
def no_espeak(monkeypatch):
    def fail(text, language):
        raise tts.CannotSpeak("No such file or directory: 'espeak-ng'")

    monkeypatch.setattr(tts, "synthesize", fail)


async def is_asked(wearer, gemini):
    gemini.script.append(calls("add_to_list", {"list": "shopping", "item": ITEM}))
    await wearer.type("Add it.")
    await until(lambda: any("May I" in text for text in wearer.told))


async def double_taps_change_nothing(wearer):
    for _ in range(20):
        await asyncio.sleep(1)
        await wearer.press("double_tap")
    assert await wearer.items("shopping") == []


async def test_an_error_chime_is_no_read_back_but_the_endpoint_approves(wear, gemini, no_espeak):
    async with wear(*ASKS) as wearer:
        await is_asked(wearer, gemini)
        await double_taps_change_nothing(wearer)
        assert "voice" in await wearer.problems()
        (request,) = (await wearer.get("/v1/approvals"))["items"]
        await wearer.request("POST", f"/v1/approvals/{request['id']}", json={"approve": True})
        await asyncio.sleep(1)
        assert await wearer.items("shopping") == [ITEM]


async def test_with_no_speaker_and_no_display_a_gesture_approves_nothing(wear, gemini):
    async with wear(*ASKS, glasses=SilentGlasses()) as wearer:
        await is_asked(wearer, gemini)
        await double_taps_change_nothing(wearer)


async def test_a_display_serves_once_it_has_shown_the_last_page(wear, gemini, no_espeak):
    async with wear(*ASKS, glasses=(glasses := SilentGlasses(columns=20))) as wearer:
        await is_asked(wearer, gemini)
        await asyncio.sleep(3)
        await wearer.press("double_tap")
        await until(lambda: "approve" in glasses.screens[-1])
        await asyncio.sleep(2)
        assert await wearer.items("shopping") == []
        await wearer.press("double_tap")
        await asyncio.sleep(1)
        assert await wearer.items("shopping") == [ITEM]
        assert (await wearer.get("/v1/calls"))["items"][0]["approved_by"] == "gesture"

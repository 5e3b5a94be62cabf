"""The sentences with which `watch` and `interpret` start, without being asked about."""

import pytest

from tests.fakes.live import calls
from tests.support.modes import modes_on, until_told

pytestmark = pytest.mark.fast_clock


@pytest.mark.parametrize(
    ("words", "mode", "about"),
    [
        ("Tell me when it boils", "watch", "when it boils"),
        ("Keep describing what I see", "watch", "keep describing what I see"),
        ("Interpret between English and Spanish", "interpret", "English and Spanish"),
    ],
)
async def test_the_device_recognises_the_request(wear, gemini, recognition, words, mode, about):
    gemini.script.append(calls("start_mode", {"mode": mode, "about": about}))
    async with wear(recognition) as wearer:
        await wearer.ask(words)
        await until_told(wearer, about)
        assert await modes_on(wearer) == [mode] and "confirming" not in wearer.states


@pytest.mark.parametrize(
    ("words", "mode", "asks"),
    [
        ("Could you let me know when the pasta starts boiling?", "watch", False),
        ("Keep an eye out for the number nine bus.", "watch", False),
        ("Please be our interpreter between Polish and Thai.", "interpret", False),
        ("At what temperature does water boil?", "watch", True),
        ("What is the difference between Spanish and Portuguese?", "interpret", True),
    ],
)
async def test_the_model_alone_cannot_start_one(quietly, gemini, words, mode, asks):
    gemini.script.append(calls("start_mode", {"mode": mode, "about": "this and that"}))
    async with quietly() as wearer:
        await wearer.type(words)
        await until_told(wearer, "this and that")
        assert await modes_on(wearer) == ([] if asks else [mode])

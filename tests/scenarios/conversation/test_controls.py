"""The volume, the speed, the status and repeating, through the model and with no network."""

import asyncio
import tomllib

import pytest

from earsight import events
from tests.fakes.live import DEFAULT_REPLY, calls
from tests.support.tasks import model_calls
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock


async def voice(wearer):
    """What the controls can change. The section holds more."""
    section = (await wearer.get("/v1/config"))["voice"]
    return {name: section[name] for name in ("volume", "speed")}


async def model_does(wearer, gemini, **arguments):
    return await model_calls(gemini, wearer, "device", **arguments)


async def test_the_device_itself_tells_of_what_the_model_changed(quietly, gemini, home):
    async with quietly() as wearer:
        await model_does(wearer, gemini, do="volume", amount=50)
        await model_does(wearer, gemini, do="louder", amount=20)
        await model_does(wearer, gemini, do="faster")
        await until(lambda: len(wearer.told) == 3)
    assert wearer.told == ["Volume 50 percent.", "Volume 70 percent.", "Speed 1.25."]
    saved = tomllib.loads((home / "config.toml").read_text())
    assert saved["voice"] == {"volume": 0.7, "speed": 1.25}


@pytest.mark.parametrize(
    ("arguments", "read_back", "approved"),
    [
        ({"do": "volume", "amount": 0}, "volume to 5 percent", {"volume": 0.05, "speed": 1}),
        ({"do": "quieter", "amount": 40}, "volume to 10 percent", {"volume": 0.1, "speed": 1}),
        ({"do": "volume", "amount": 200}, "volume to 200 percent", {"volume": 2, "speed": 1}),
        ({"do": "speed", "amount": 3}, "speed of the voice to 3", {"volume": 0.5, "speed": 3}),
    ],
)
async def test_a_drastic_change_waits_for_approval(quietly, gemini, arguments, read_back, approved):
    async with quietly("voice.volume=0.5") as wearer:
        await model_does(wearer, gemini, **arguments)
        await wearer.reaches("confirming")
        await asyncio.sleep(10)
        assert wearer.told[0].startswith(f"May I set the {read_back}?")
        assert await voice(wearer) == {"volume": 0.5, "speed": 1}
        await wearer.press("double_tap")
        await until(lambda: len(wearer.told) == 2)
        assert await voice(wearer) == approved


async def test_small_rises_do_not_add_up_to_a_blast(quietly, gemini):
    async with quietly("voice.volume=0.5") as wearer:
        for percent in 90, 170:
            await model_does(wearer, gemini, do="volume", amount=percent)
        await wearer.reaches("confirming")
        assert (await voice(wearer))["volume"] == 0.9


async def test_the_model_is_given_the_status(quietly, gemini):
    async with quietly("voice.volume=0.5") as wearer:
        assert (await model_does(wearer, gemini, do="status"))["output"] == {
            "status": "All is well. No device here tells me its battery.",
            "volume_percent": 50,
            "speed": 1,
        }


async def test_geminis_voice_follows_the_speed_and_so_does_its_repeat(quietly, gemini):
    async with quietly("voice.speed=2") as wearer:
        await wearer.type("Hello.", speak=True)
        fast = len(wearer.glasses.played)
        assert fast == pytest.approx(24_000, rel=0.05)
        await wearer.request("PATCH", "/v1/config", json={"voice": {"speed": 1}})
        gemini.script.append(calls("device", {"do": "repeat"}, then="Sure."))
        await wearer.type("Say that again.", speak=True)
        await until(lambda: wearer.heard(DEFAULT_REPLY))


async def test_a_double_tap_repeats_an_announcement_not_the_answer_before(quietly, gemini):
    async with quietly() as wearer:
        await wearer.type("Hello.", speak=True)
        await model_does(wearer, gemini, do="quieter")
        await until(lambda: wearer.told)
        await wearer.reaches("asleep")
        await wearer.press("double_tap")
        await wearer.answered()
    assert wearer.told == ["Volume 71 percent."] * 2
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_a_double_tap_repeats_while_a_follow_up_is_awaited(wear, gemini):
    async with wear() as wearer:
        await wearer.ask()
        assert await wearer.answered() == "listening"
        await wearer.press("double_tap")
        await until(lambda: wearer.heard(DEFAULT_REPLY) == 2, 5)


async def test_what_was_erased_is_not_repeated(quietly, gemini):
    async with quietly() as wearer:
        await wearer.type("Hello.", speak=True)
        await wearer.request("POST", "/v1/forget", json={"minutes": 5})
        assert wearer.seen(events.Forgotten)
        await wearer.press("double_tap")
        await asyncio.sleep(10)
    assert wearer.heard(DEFAULT_REPLY) == 1


async def test_the_speed_is_set_with_no_key(quietly, no_key):
    async with quietly() as wearer:
        for words, speed in (
            ("Speak faster", 1.25),
            ("Set the speed to 0.8", 0.8),
            ("Normal speed", 1),
        ):
            assert (await wearer.type(words))[1]["reply"] == f"Speed {speed}."
            assert (await voice(wearer))["speed"] == speed

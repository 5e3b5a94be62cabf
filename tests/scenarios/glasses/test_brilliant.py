import asyncio
import ctypes.util

import numpy as np
import pytest

from earsight.events import TextShown
from earsight.types import NoPicture
from earsight_drivers.types import Gesture
from tests.fakes.brilliant import OWNERS_APP, Frame, Halo
from tests.support import media
from tests.support.devices import listening, until
from tests.support.glasses import likeness, recorded_question, running, same_picture, worn
from tests.support.shared import recording

pytestmark = pytest.mark.fast_clock

REPLY = "A ceiling, with a lamp."


@pytest.fixture
def halo(bluez, room, tmp_path):
    return bluez.add(Halo(room, tmp_path / "flash"), paired=True)


@pytest.fixture
def frame(bluez, room, tmp_path):
    return bluez.add(Frame(room, tmp_path / "flash"), paired=True)


def shown(glasses):
    return [" ".join(lines).strip() for lines in glasses.screens]


@pytest.mark.parametrize("sound", ["lc3", "pcm", "frame"])
async def test_a_whole_turn(bluez, room, wear, gemini, monkeypatch, tmp_path, sound):
    glasses = bluez.add(
        (Frame if sound == "frame" else Halo)(room, tmp_path / "flash"), paired=True
    )
    if sound == "pcm":
        find = ctypes.util.find_library
        monkeypatch.setattr(ctypes.util, "find_library", lambda n: None if n == "lc3" else find(n))
    elif sound == "lc3" and not ctypes.util.find_library("lc3"):
        pytest.skip("needs liblc3")
    breath, words = recorded_question()
    room.view = recording("glasses/openglass_24.jpeg").read_bytes()
    gemini.script.append(lambda turn: turn.say(REPLY, pcm=media.speech(REPLY, 24_000).tobytes()))
    async with worn(wear, room, glasses="brilliant") as wearer:
        await asyncio.sleep(3)
        await wearer.say(breath)
        await wearer.answered()
        status = await wearer.get("/v1/status")
        assert glasses.mic_format[0] == ("lc3" if sound == "lc3" else "pcm")
    [turn] = gemini.turns
    assert likeness(turn.audio, words) > 0.9 and same_picture(turn.frames[0], room.view)
    assert "[listening]" in shown(glasses) and f"[speaking] {REPLY}" in shown(glasses)
    assert status["problems"] == [] and status["devices"][0]["battery_percent"] == 85
    if sound == "frame":
        assert "only shown" in status["devices"][0]["notes"][0] and glasses.exposures >= 10
    else:
        assert likeness(glasses.played, media.speech(REPLY), glasses.speaker_format[1]) > 0.9

    assert [(f.name, f.read_text()) for f in (tmp_path / "flash").iterdir()] == [
        ("main.lua", OWNERS_APP)
    ]
    assert glasses.printed[-2:] == ["ended", "my app"] and not glasses.mic_format


async def test_taps_and_clicks(halo):
    async with running("brilliant") as rig:
        await rig.speaker.wait_until_back()
        halo.emulator.inject_imu_tap("single")
        halo.emulator.inject_imu_tap("triple")
        halo.emulator.inject_button_double()
        halo.emulator.inject_button_single()
        halo.emulator.inject_imu_tap("double")
        await asyncio.sleep(1)
    assert rig.gestures == [Gesture.TAP, Gesture.DOUBLE_TAP, Gesture.TAP, Gesture.DOUBLE_TAP]


async def test_text_is_drawn_and_stays_text(halo):
    async with running("brilliant") as rig:
        await rig.speaker.wait_until_back()
        await asyncio.sleep(0.5)
        halo.misses = 1
        rig.bus.publish(TextShown("Café “x') print('y”\0 " + "wide words " * 22))
        await until(lambda: "Cafe" in shown(halo)[-1])
        assert shown(halo)[-1].startswith("Cafe \"x') print('y\"") and len(halo.screens[-1]) == 12
        assert np.asarray(halo.emulator.get_framebuffer())[..., :3].any()
        await until(lambda: shown(halo)[-1].startswith("w"))
        assert not rig.problems()


async def test_the_camera_sleeps_and_its_fault_never_ends_the_sound(halo, room):
    async with running("brilliant") as rig, listening(rig.mic, 0.1) as heard:
        await until(lambda: halo.shots)
        await until(lambda: halo.camera_asleep, 10)
        assert halo.shots == 1
        halo.camera_works = False
        room.sound(speech := media.speech("Is it still there?"))
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        assert "Capture error" in rig.problems()["camera"]
        halo.camera_works = True
        await until(lambda: not rig.problems())
        await asyncio.sleep(1)
        assert likeness(heard, speech) > 0.9 and halo.connections == 1


async def test_out_of_range_and_back(frame, room, wear, gemini):
    async with worn(wear, room, glasses="brilliant") as wearer:
        await until(lambda: frame.mic_format)
        frame.leave()
        await asyncio.sleep(10)
        assert set(await wearer.problems()) == {"mic", "camera"} and not frame.mic_format
        frame.mic_format = ("pcm", 16_000)  # as another app may leave it
        frame.in_range = True
        await until(lambda: frame.mic_format == ("pcm", 8000))
        await asyncio.sleep(2)
        await wearer.ask()
        await wearer.answered()
        assert len(gemini.turns) == 1 and not await wearer.problems()


async def test_a_program_that_fails_is_reported_and_started_again(halo):
    async with running("brilliant") as rig, listening(rig.mic, 0.1):
        await until(lambda: halo.mic_format)
        halo.write(halo.characteristics[0], b"\3")
        await until(rig.problems)
        assert "interrupted" in rig.problems()["mic"]
        await until(lambda: not rig.problems())
        assert halo.connections == 2


async def test_unpaired_glasses_are_paired_and_their_battery_is_followed(bluez, room, tmp_path):
    halo = bluez.add(Halo(room, tmp_path))
    async with running(f"brilliant:{halo.address.lower()}") as rig:
        await rig.speaker.wait_until_back()
        halo.emulator.set_battery_level(15)
        await until(lambda: rig.said)
    assert halo.bonded and "15 percent" in rig.said[0].text

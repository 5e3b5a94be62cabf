"""Real PyAudio and PulseAudio, in real time."""

import asyncio

import numpy as np
import pytest
import soundfile

from earsight_drivers.types import Gesture
from tests.fakes.headset import Headset
from tests.fakes.pulse import in_environment
from tests.support import media
from tests.support.devices import listening, seconds_of, tone, until
from tests.support.glasses import likeness, recorded_question, running, worn
from tests.support.shared import recording

REMOTE = "org.bluez.MediaControl1"


pulse = pytest.fixture(in_environment, name="pulse")


@pytest.fixture
def hum(tmp_path):
    def make(hertz):
        soundfile.write(
            path := tmp_path / f"{hertz}.wav", np.frombuffer(tone(hertz, 90, 8000), "<i2"), 8000
        )
        return path

    return make


@pytest.fixture
async def headset(pulse, bluez, monkeypatch):
    (headset := Headset()).sound_through(pulse, monkeypatch)
    yield bluez.add(headset, paired=True)
    if life := headset.life:
        headset.drop()
        await asyncio.wait([life])


async def test_a_question_at_8_khz_is_answered_in_the_headset(
    headset, room, wear, gemini, tmp_path
):
    breath, words = recorded_question()
    breath = breath[: len(breath) - len(words) + 24_000]
    soundfile.write(
        question := tmp_path / "question.wav", np.append(media.silence(0.5), breath), 16_000
    )
    photo = recording("glasses/openglass_24.jpeg")
    gemini.otherwise = lambda turn: turn.say("Hum.", pcm=tone(1500, 1, 24_000))
    devices = {"glasses": "headset", "camera": f"file:{photo}"}
    async with worn(wear, room, "devices.mic_gated=true", **devices) as wearer:
        while not (await wearer.get("/v1/status"))["devices"][0]["connected"]:
            await asyncio.sleep(0.1)
        with headset.speaker.recording() as played:
            # A loaded machine drops sound, and the wearer would then ask again.
            while not any(likeness(turn.audio, words[:16_000]) > 0.8 for turn in gemini.turns):
                await asyncio.to_thread(headset.mic.play(question).wait)
                await asyncio.sleep(1)
            await until(lambda: seconds_of(1500, played(), 24_000) > 0.3)
    assert headset.profile == "headset-head-unit-msbc" and gemini.pictures


async def test_no_other_microphone_is_used_when_it_vanishes_or_leaves(headset, pulse, hum):
    pulse.add_mic("room").play(hum(1000))
    pulse.add_mic("bluez_input.98_59_49_FF_FF_FF.0").play(hum(1000))

    async def is_heard():
        await until(lambda: headset.mic)
        headset.mic.play(hum(500))
        heard.clear()
        await until(lambda: seconds_of(500, heard, 16_000) and not rig.problems())
        assert not seconds_of(1000, heard, 16_000)

    async with running("headset") as rig, listening(rig.mic) as heard:
        await is_heard()
        assert rig.speaker.worn
        rig.set_private(True)
        await until(lambda: "ALSA" not in pulse.pactl("list", "source-outputs"))
        rig.set_private(False)
        heard.clear()
        await until(lambda: seconds_of(500, heard, 16_000))

        headset.switch_to("headset-head-unit-cvsd")  # by the owner's hand
        await until(lambda: headset.profile == "off")
        await is_heard()
        assert headset.profile == "headset-head-unit-cvsd"

        headset.leave()
        await until(lambda: "cannot be reached" in rig.problems().get("mic", ""))
        heard.clear()
        await until(lambda: len(heard) > 16_000)
        assert not any(heard)
        headset.in_range = True
        await is_heard()


async def test_one_that_connects_in_private_records_nothing_until_privacy_ends(headset, pulse, hum):
    pulse.add_mic("room")
    headset.in_range = False
    with pulse.recorders_opened() as opened:
        async with running("headset") as rig, listening(rig.mic) as heard:
            rig.set_private(True)
            headset.in_range = True
            await rig.speaker.wait_until_back()
            await until(lambda: "Corked: no" not in pulse.pactl("list", "sink-inputs"))
            assert opened() == 1  # which feeds the virtual microphone
            headset.mic.play(hum(500))
            rig.set_private(False)
            await until(lambda: seconds_of(500, heard, 16_000))
            assert opened() > 1


async def test_its_button_and_battery_but_not_another_remotes_button(headset, bluez):
    async with running(f"headset:{headset.address}") as rig:
        await rig.speaker.wait_until_back()
        bluez.publish(headset.path, REMOTE, Connected=True)
        for key in "Play", "Next", "Pause":
            await bluez.press(key)
        other = bluez.add(Headset("98:59:49:FF:FF:FF"), paired=True)
        bluez.publish(other.path, REMOTE, Connected=True)
        await bluez.press("Next")
        bluez.publish(headset.path, "org.bluez.Battery1", Percentage=10)
        await until(lambda: "battery" in rig.problems())
    assert rig.gestures == [Gesture.TAP, Gesture.DOUBLE_TAP, Gesture.TAP]


async def test_with_no_sound_server_the_status_says_so(headset, pulse):
    pulse.stop()
    async with running("headset") as rig:
        await until(rig.problems)
        assert "needs a sound server" in rig.problems()["mic"]

import asyncio

import numpy as np
import pytest

from earsight.types import NoPicture
from earsight_drivers.types import Gesture
from tests.fakes.live import calls
from tests.fakes.omi import AUDIO, Glass, OpenGlass, Pendant
from tests.support import media
from tests.support.devices import listening, now, until
from tests.support.glasses import likeness, recorded_question, running, same_picture, worn
from tests.support.shared import recording

pytestmark = pytest.mark.fast_clock

MILK, SOAP = media.picture("MILK"), media.picture("SOAP")


@pytest.mark.parametrize("model", [Glass, OpenGlass])
async def test_a_recorded_question_and_a_real_photo_reach_the_model(
    model, bluez, room, wear, gemini
):
    breath, words = recorded_question()
    glasses = bluez.add(model(room), paired=True)
    gemini.script.append(calls("look"))
    async with worn(wear, room, glasses="omi", speaker="none") as wearer:
        await until(lambda: glasses.uploads >= 2)
        await asyncio.sleep(5)
        room.view = recording("glasses/openglass_24.jpeg").read_bytes()
        await wearer.say(breath)
        await wearer.answered()
        [status] = (await wearer.get("/v1/status"))["devices"]
        assert not await wearer.problems()
    assert likeness(gemini.turns[0].audio, words) > 0.9
    assert gemini.pictures and all(same_picture(jpeg, room.view) for _, jpeg in gemini.pictures)
    assert (status["battery_percent"], status["loss_percent"]) == (80, 0)
    assert status["parts"] == ["mic", "camera"] and "no button" in status["notes"][0]


async def test_a_photo_too_slow_for_the_question_is_not_replaced_by_an_old_one(
    bluez, room, wear, gemini
):
    glasses = bluez.add(Glass(room), paired=True)
    async with worn(wear, room, glasses="omi", speaker="none") as wearer:
        await asyncio.sleep(8)
        glasses.upload_s, room.view = 10, SOAP
        await wearer.ask()
        await wearer.answered()
    [turn] = gemini.turns
    assert turn.frames == [] and "no current picture" in " ".join(turn.notes).lower()


async def test_the_camera_rests_and_never_gives_the_view_from_before_its_rest(bluez, room):
    glasses = bluez.add(Glass(room), paired=True)
    async with running("omi", mic="none", speaker="none") as rig:
        await asyncio.sleep(8)
        uploads, room.view = glasses.uploads, SOAP
        await asyncio.sleep(35)
        assert glasses.uploads == uploads and AUDIO not in glasses.subscribed
        asked_at = now()
        frame = await rig.frames.capture()
        assert same_picture(frame.data, SOAP) and asked_at < frame.captured_at < now() - 1.5
        await rig.frames.capture()
        assert glasses.uploads == uploads + 3  # straight after one photo, the next is fresh


async def test_a_slow_photo_after_quick_ones_is_no_fault(bluez, room):
    glasses = bluez.add(Glass(room), paired=True)
    async with running("omi", mic="none", speaker="none") as rig:
        await asyncio.sleep(10)
        glasses.upload_s = 15
        assert same_picture((await rig.frames.capture()).data, MILK) and not rig.problems()


async def test_a_photo_with_a_gap_is_taken_again(bluez, room):
    glasses = bluez.add(Glass(room), paired=True)
    async with running("omi", mic="none", speaker="none") as rig:
        await rig.frames.capture()
        glasses.spoils = 2
        assert same_picture((await rig.frames.capture()).data, MILK)
        assert glasses.spoils < 0


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"camera_works": False}, "sends nothing"),
        ({"camera_works": None}, "link failed"),
        ({"spoils": 99}, "damaged"),
        ({"mtu": 185}, "only 182 bytes"),
    ],
)
async def test_a_camera_fault_never_ends_the_sound(bluez, room, fault, words):
    vars(glasses := bluez.add(Glass(room), paired=True)).update(fault, upload_s=0.5)
    async with running("omi", speaker="none") as rig, listening(rig.mic, 0.1) as heard:
        await until(lambda: "camera" in rig.problems())
        assert words in rig.problems()["camera"]
        await asyncio.sleep(1)
        room.sound(speech := media.speech("Is it still there?"))
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        await asyncio.sleep(2)
        assert likeness(heard, speech) > 0.9
        assert list(rig.problems()) == ["camera"] and glasses.connections == 1


@pytest.mark.parametrize("mtu", [247, 50], ids=["whole", "in fragments"])
async def test_lost_packets_are_concealed_and_counted(bluez, room, wear, gemini, mtu):
    pendant = bluez.add(Pendant(room), paired=True)
    pendant.mtu, pendant.loses = mtu, lambda counter: counter % 25 == 0
    async with worn(wear, room, glasses="omi", speaker="none") as wearer:
        await wearer.ask(question := "How long should I boil an egg for, roughly?")
        await wearer.answered()
        [status] = (await wearer.get("/v1/status"))["devices"]
    # Which syllables are hit depends on when the link came up: this scores 0.87 to 0.99.
    assert likeness(gemini.turns[0].audio, media.speech(question)) > 0.8
    assert 3 < status["loss_percent"] < 12


async def test_the_pendant_has_a_button_buzzes_and_may_be_quiet_for_long(bluez, room, wear, gemini):
    pendant = bluez.add(Pendant(room), paired=True)
    _, words = recorded_question()
    async with worn(wear, room, glasses="omi", speaker="none") as wearer:
        await asyncio.sleep(20)
        pendant.click(1, 5)
        await wearer.reaches("listening")
        await wearer.say(words)
        await wearer.answered()
        status = await wearer.get("/v1/status")
    assert likeness(gemini.turns[0].audio, words) > 0.9
    assert pendant.buzzes == [100] and pendant.connections == 1
    assert status["problems"] == [] and wearer.told == []
    assert "no camera" in status["devices"][0]["notes"][0]


async def test_what_the_glasses_recorded_before_we_listened_is_dropped(bluez, room):
    bluez.add(Glass(room), paired=True)
    async with running("omi", speaker="none", camera="none") as rig:
        await asyncio.sleep(room.sound(media.speech("This was private.")) + 0.1 - now())
        async with listening(rig.mic, 0.1) as heard:
            await asyncio.sleep(2)
    assert 0 < np.abs(np.frombuffer(heard, "<i2")).max() < 300


async def test_gestures(bluez, room):
    pendant = bluez.add(Pendant(room), paired=True)
    async with running("omi", speaker="none") as rig:
        pendant.click(1, 5, 2, 5, 4, 3, 3, 5)
        await asyncio.sleep(1)
    assert rig.gestures == [Gesture.TAP, Gesture.DOUBLE_TAP, Gesture.HOLD, Gesture.RELEASE]


async def test_a_low_battery_is_announced_once_at_each_level(bluez, room):
    pendant = bluez.add(Pendant(room), paired=True)
    async with running("omi", speaker="none") as rig:
        for percent in 21, 19, 22, 18, 9, 8:
            pendant.drain(percent)
            await asyncio.sleep(0.2)
        assert [said.text[-15:] for said in rig.said] == [" at 19 percent.", "s at 9 percent."]
        assert "low" in rig.problems()["battery"]
        pendant.drain(35)
        await until(lambda: not rig.problems())


async def test_an_unknown_codec_is_named(bluez, room):
    bluez.add(Pendant(room), paired=True).codec = 99
    async with running("omi", speaker="none") as rig:
        assert "codec 99" in rig.problems()["mic"]

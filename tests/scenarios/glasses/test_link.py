"""The link that both makes share."""

import asyncio
import gc
import os

import numpy as np
import pytest
from bleak import BleakClient

from earsight.config.settings import DeviceSettings
from earsight.devices import catalog
from earsight.devices.manager import choose_devices
from earsight.problems import StartupError
from earsight_drivers.types import DeviceError
from tests.fakes.bluez import ADAPTER, HCI
from tests.fakes.brilliant import Halo
from tests.fakes.omi import AUDIO, Glass, Pendant
from tests.support import media
from tests.support.devices import listening, now, until
from tests.support.glasses import likeness, running, worn

pytestmark = pytest.mark.fast_clock

STRANGER = "C0:99:99:99:99:99"
KINDS = ["headset", "brilliant", "omi"]


@pytest.mark.parametrize("kind", KINDS)
async def test_with_no_bluetooth_at_all_the_daemon_stays_up_and_says_so(kind, room, wear):
    async with worn(wear, room, glasses=kind, speaker="none") as wearer:
        problem = (await wearer.problems())["mic"]
        assert "no Bluetooth" in problem["message"] and "bluez" in problem["fix"]
        assert (await wearer.type("Hello?"))[0] == 200


@pytest.mark.parametrize("kind", KINDS)
async def test_each_missing_piece_is_named_in_turn(kind, bluez):
    async def says(words):
        await until(lambda: words in rig.problems()["mic"])

    bluez.remove(HCI)
    await bluez.crash()
    async with running(kind, speaker="none") as rig:
        await says("Bluetooth is not running")
        await bluez.start()
        await says("no Bluetooth adapter")
        bluez.publish(HCI, ADAPTER, Powered=False, Roles=["central"])
        await says("switched off")
        bluez.change(HCI, ADAPTER, Powered=True)
        await says("is paired")


async def test_a_bluez_that_cannot_start_is_not_blamed_on_the_glasses(bluez):
    await bluez.fail_to_start()
    with pytest.raises(DeviceError, match="Bluetooth is not running"):
        async with catalog.device("mic", "omi").connect():
            pass


async def test_a_first_try_that_the_radio_aborts_is_no_drop(bluez, room):
    glasses, bluez.aborts = bluez.add(Pendant(room), paired=True), 1
    async with catalog.device("mic", "omi").connect() as parts:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(parts.watch(), 2)
    assert glasses.connections == 2


@pytest.mark.parametrize("kind", ["omi", "brilliant"])
async def test_a_hundred_drops_leak_nothing(kind, bluez, room, tmp_path):
    glasses = bluez.add(Pendant(room) if kind == "omi" else Halo(room, tmp_path), paired=True)
    driver = catalog.device("mic", kind)

    async def drops(count):
        for _ in range(count):
            async with driver.connect() as parts:
                asyncio.get_running_loop().call_later(0.05, glasses.drop)
                with pytest.raises(ExceptionGroup) as caught:
                    await parts.watch()
            assert caught.group_contains(DeviceError, match="disconnected")
        del parts, caught
        await asyncio.sleep(0.5)
        gc.collect()
        clients = sum(type(each) is BleakClient for each in gc.get_objects())
        descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
        return descriptors, len(asyncio.all_tasks()), await bluez.clients(), clients

    before = await drops(2)
    after = await drops(100)
    assert all(late <= early for early, late in zip(before, after, strict=True)), (before, after)
    assert glasses.connections == 102


async def test_out_of_range_and_back_never_to_a_strangers(bluez, room, wear, gemini):
    glasses = bluez.add(Glass(room), paired=True)
    async with worn(wear, room, glasses="omi", speaker="none", camera="none") as wearer:
        await until(lambda: glasses.subscribed)
        stranger = bluez.add(Pendant(room, STRANGER))
        glasses.leave()
        await asyncio.sleep(20)
        assert glasses.address in (await wearer.problems())["mic"]["message"]
        assert not (await wearer.get("/v1/status"))["devices"][0]["connected"]
        glasses.in_range = True
        await until(lambda: glasses.subscribed)
        await asyncio.sleep(3)
        await wearer.ask()
        await wearer.answered()
        assert len(gemini.turns) == 1 and not await wearer.problems()
        assert wearer.told == ["The microphone is not working."] and not stranger.connections


@pytest.mark.parametrize("kind", ["omi", "brilliant"])
async def test_privacy_stops_the_sound_at_the_glasses_and_keeps_the_link(
    kind, bluez, room, tmp_path
):
    glasses = bluez.add(Glass(room) if kind == "omi" else Halo(room, tmp_path), paired=True)

    def sends():
        return AUDIO in glasses.subscribed if kind == "omi" else glasses.mic_format

    async with running(kind, speaker="none", camera="none") as rig, listening(rig.mic) as heard:
        await until(sends)
        rig.set_private(True)
        await until(lambda: not sends(), 2)
        await asyncio.sleep(0.6)  # quiet, of which Omi Glass's buffer holds more than of speech
        await asyncio.sleep(room.sound(media.speech("This is private.")) + 0.1 - now())
        rig.set_private(False)
        await asyncio.sleep(2)
        assert np.abs(np.frombuffer(bytes(heard), "<i2")).max() < 300
        await asyncio.sleep(room.sound(speech := media.speech("This is not.")) + 1 - now())
        assert likeness(heard, speech) > 0.9 and glasses.connections == 1 and not rig.problems()


async def test_only_paired_glasses_are_taken_and_of_two_neither_is_guessed(bluez, room):
    theirs = bluez.add(Pendant(room, STRANGER), paired=True)
    bluez.change(theirs.path, "org.bluez.Device1", Paired=False, Trusted=False)  # merely seen
    async with running("omi", speaker="none") as rig:
        await asyncio.sleep(20)
        assert rig.problems()["mic"] == "No Omi device is paired."
        ours, old = (bluez.add(Pendant(room, f"C0:00:00:00:00:0{n}"), paired=True) for n in "12")
        await until(lambda: f"one Omi device: {ours.address}, {old.address}" in str(rig.problems()))
        bluez.remove(old.path)
        await until(lambda: ours.connections)
    assert not theirs.connections and not ours.life and not bluez.scanners


async def test_a_link_left_by_a_crash_is_taken_up_and_a_dead_bluez_is_noticed(bluez, room):
    pendant = bluez.add(Pendant(room), paired=True)
    bluez.link_up(pendant)
    async with running("omi", speaker="none") as rig, listening(rig.mic) as heard:
        await until(lambda: any(heard))
        await bluez.crash()
        await until(lambda: "not running" in rig.problems().get("mic", ""), 10)
        pendant.drop()
        await bluez.start()
        await until(lambda: not rig.problems())


async def test_parts_that_name_the_same_glasses_share_one_link():
    chosen = choose_devices(DeviceSettings(mic="omi", camera="omi", speaker="none"))
    assert chosen["mic"] is chosen["camera"]


@pytest.mark.parametrize("kind", KINDS)
async def test_a_malformed_address_stops_start_up(kind):
    with pytest.raises(StartupError, match="not a Bluetooth address"):
        choose_devices(DeviceSettings(glasses=f"{kind}:12:34"))

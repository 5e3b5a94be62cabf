"""A headset on the real Bluetooth plugin of PipeWire, under WirePlumber, in real time."""

import asyncio

import pytest

from earsight.cli.checks import check_standalone
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.devices import selftest
from earsight_drivers import sound_server
from tests.fakes.radio import RATE, paired_headset
from tests.support.devices import listening, seconds_of, tone, until
from tests.support.glasses import running, worn


@pytest.fixture
async def headset(monkeypatch, no_system_bus):
    async with paired_headset(monkeypatch) as headset:
        headset.voice.background = tone(500, 3, RATE)
        yield headset


async def hears_and_is_heard(rig, heard, headset):
    heard.clear()
    await until(lambda: seconds_of(500, heard, 16_000) > 0.2 and not rig.problems())
    await is_heard(rig, headset)


async def is_heard(rig, headset):
    headset.voice.played.clear()
    rig.speaker.write(tone(1000, 1, 24_000))
    await until(lambda: seconds_of(1000, headset.voice.played, RATE) > 0.2)


async def test_a_dropped_voice_link_comes_back_at_the_volume_it_had(headset):
    async with running("headset") as rig, listening(rig.mic) as heard:
        await hears_and_is_heard(rig, heard, headset)
        headset.send("AT+VGS=3")  # turned down by its own buttons
        await until(lambda: "OK" in headset.told)
        await asyncio.sleep(1)
        headset.told.clear()
        headset.voice.drop()
        await until(lambda: rig.said)
        await hears_and_is_heard(rig, heard, headset)
        assert [each.text for each in rig.said] == [
            "The microphone and speaker stopped working for a while."
        ]
        headset.voice.drop()  # and this time a restart comes first
    async with running("headset") as rig, listening(rig.mic) as heard:
        await hears_and_is_heard(rig, heard, headset)
        assert not rig.said
    assert headset.connections == 1 and set(headset.gains) == {3}


async def test_a_card_with_no_profiles_is_made_anew(headset, monkeypatch):
    """PipeWire makes one by chance, in about one connection in 100 on a busy host."""
    real_cards = sound_server.cards

    async def cards():
        empty = {"profiles": {}, "active_profile": None} if headset.connections == 1 else {}
        return [card | empty for card in await real_cards()]

    monkeypatch.setattr(sound_server, "cards", cards)
    async with running("headset") as rig, listening(rig.mic) as heard:
        await hears_and_is_heard(rig, heard, headset)
    assert headset.connections > 1


@pytest.mark.parametrize("sends_media_keys", [True, False])
async def test_doctor_tells_whether_the_button_gets_through(
    headset, home, monkeypatch, sends_media_keys
):
    monkeypatch.setattr(selftest, "TAP_S", 60 if sends_media_keys else 3)
    settings = Settings.model_validate({"devices": {"glasses": "headset"}})
    await until(lambda: headset.bluez.gateway and headset.bluez.media_owner)
    examining = asyncio.create_task(check_standalone(settings, Paths(home, home), lambda: None))
    await until(lambda: any(headset.voice.played) and headset.in_call)  # the beep
    if sends_media_keys:
        await headset.bluez.press("Play")
    else:
        for count, command in enumerate(("AT+CHUP", "AT+BVRA=1"), 1):
            headset.send(command)
            await until(lambda count=count: headset.told.count("ERROR") == count)
    button = next(finding for finding in await examining if finding.id == "button")
    assert (button.ok, bool(button.fix)) == ((True, False) if sends_media_keys else (None, True))


async def test_the_whole_range_of_volume_is_reached_but_only_by_asking(
    headset, room, wear, monkeypatch
):
    async def command(text, gain):
        reply = (await wearer.type(text))[1]["reply"]
        await until(lambda: abs(headset.gains[-1] - gain) <= 0.5)
        return reply

    monkeypatch.delenv("GEMINI_API_KEY")
    async with worn(wear, room, glasses="headset") as wearer:
        await until(lambda: headset.in_call and headset.gains)
        while not (await wearer.get("/v1/status"))["devices"][0]["connected"]:
            await asyncio.sleep(0.1)
        assert set(headset.gains) == {6}
        assert await command("Louder", 7.5) == "Volume 50 percent."
        assert await command("Full volume", 15) == "Volume 100 percent."
        assert await command("Louder", 15) == "Volume 141 percent."
        assert await command("Volume to 30 percent", 4.5) == "Volume 30 percent."
        assert await command("Quieter", 3) == "Volume 20 percent."

        await command("Full volume", 15)
        await list_a_stale_volume(headset)
        assert await command("Quieter", 4.5) == "Volume 30 percent."


async def list_a_stale_volume(headset):
    """Put the node at 40% and leave the card's route, as PipeWire does once in 100 connections."""
    node = f"bluez_output.{headset.address.replace(':', '_')}.1"
    setting = headset.server.spawn("pw-cli", "set-param", node, "Props", "{channelVolumes:[0.064]}")
    assert await asyncio.to_thread(setting.wait) == 0

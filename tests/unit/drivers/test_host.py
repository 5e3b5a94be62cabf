"""Real PyAudio, on a PulseAudio or a PipeWire of our own."""

import asyncio
import subprocess
import sys
import threading
import time
import wave
from pathlib import Path

import pyaudio
import pytest

from earsight.devices import connection
from tests.fakes.pipewire import PipeWire
from tests.fakes.pulse import Pulse, in_environment
from tests.support.devices import listening, running, seconds_of, tone, until

pulse = pytest.fixture(in_environment, name="pulse")


@pytest.fixture(params=[Pulse, PipeWire])
def server(request, monkeypatch):
    yield from in_environment(monkeypatch, request.param)


@pytest.fixture
def hum(tmp_path):
    def make(hertz):
        path = tmp_path / f"{hertz}.wav"
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(tone(hertz, 120, 16_000))
        return path

    return make


async def test_named_devices_carry_sound_both_ways_with_no_noise_on_stderr(pulse, hum, capfd):
    pulse.add_mic("laptop").play(hum(1000))
    pulse.add_mic("bluez_input.1", "Café Glasses").play(hum(500))
    pulse.add_mic("bluez_input.2", "Smart Glasses").play(hum(2000))
    speaker = pulse.add_speaker("ear")
    with speaker.recording() as played:
        async with running(mic="host:smart glasses", speaker="host:ear") as rig:
            await rig.speaker.wait_until_back()
            async with listening(rig.mic, 0.096) as heard:
                rig.speaker.write(tone(700, 1, 24_000))
                await until(lambda: seconds_of(700, played(), 24_000) > 0.5)
                await until(lambda: seconds_of(2000, heard, 16_000) > 0.5)
            assert not rig.problems()
    assert not seconds_of(1000, heard, 16_000) and not seconds_of(500, heard, 16_000)
    assert capfd.readouterr().err == ""
    assert "ALSA" not in pulse.pactl("list", "clients")


async def test_a_start_that_hangs_holds_up_no_other_stream(pulse, hum, monkeypatch):
    start, hung, released = pyaudio.pa.start_stream, threading.Event(), threading.Event()

    def hang_once(stream):
        if not hung.is_set():
            hung.set()
            released.wait()
        start(stream)

    monkeypatch.setattr(pyaudio.pa, "start_stream", hang_once)
    pulse.add_mic("glasses").play(hum(500))
    pulse.add_speaker("ear")
    async with running(speaker="host:ear"):
        try:
            await until(hung.is_set)
            async with running(mic="host:glasses") as rig, listening(rig.mic) as heard:
                await until(lambda: seconds_of(500, heard, 16_000))
        finally:
            released.set()


@pytest.mark.parametrize("name", ["host", "host:glasses"])
async def test_a_microphone_that_vanishes_is_never_replaced_by_another(pulse, hum, name):
    pulse.add_mic("room").play(hum(1000))
    glasses = pulse.add_mic("glasses")
    glasses.play(hum(500))
    pulse.pactl("set-default-source", "glasses")
    async with running(mic=name) as rig, listening(rig.mic) as heard:
        await until(lambda: seconds_of(500, heard, 16_000))
        await asyncio.to_thread(glasses.unplug)
        await until(lambda: "glasses was not found" in rig.problems().get("mic", ""))
        assert not seconds_of(1000, heard, 16_000)
        heard.clear()
        await until(lambda: len(heard) > 32_000)
        assert not any(heard)

        pulse.add_mic("glasses").play(hum(500))
        await until(lambda: seconds_of(500, heard, 16_000) and not rig.problems())
        assert not seconds_of(1000, heard, 16_000) and len(rig.said) == 1


async def test_no_monitor_is_taken_by_default_and_a_first_microphone_is_taken_at_once(
    server, hum, monkeypatch
):
    monkeypatch.setattr(connection, "backoff_s", lambda *_, **__: 3600)  # no retry comes by itself
    server.add_speaker("ear")
    server.spawn("paplay", "--device=ear", "--latency-msec=100", hum(1000))
    async with running(mic="host:ear.monitor") as rig, listening(rig.mic) as heard:
        await until(lambda: seconds_of(1000, heard, 16_000))
    async with running(mic="host") as rig, listening(rig.mic) as heard:
        await until(lambda: rig.problems() == {"mic": "There is no microphone."})
        server.add_mic("usb").play(hum(500))
        await until(lambda: seconds_of(500, heard, 16_000) and not rig.problems())
    assert not seconds_of(1000, heard, 16_000)


async def test_a_microphone_that_the_server_moves_is_moved_back_unheard(pulse, hum):
    pulse.add_mic("room").play(hum(1000))
    pulse.add_mic("glasses").play(hum(500))
    async with running(mic="host:glasses") as rig, listening(rig.mic) as heard:
        await until(lambda: seconds_of(500, heard, 16_000))
        stream = pulse.pactl("list", "short", "source-outputs").splitlines()[-1].split()[0]
        pulse.pactl("move-source-output", stream, "room")
        time.sleep(0.5)  # the loop is busy, and the room's sound piles up
        await until(lambda: rig.said)
        since = len(heard)
        await until(lambda: seconds_of(500, heard[since:], 16_000) and not rig.problems())
    assert not seconds_of(1000, heard, 16_000)


async def test_the_speaker_rests_wakes_and_flushes(pulse):
    speaker = pulse.add_speaker("ear")
    with speaker.recording() as played:
        async with running(speaker="host") as rig:
            await rig.speaker.wait_until_back()
            await until(lambda: "Corked: no" not in pulse.pactl("list", "sink-inputs"))
            rig.speaker.write(tone(500, 60, 24_000))
            await until(lambda: seconds_of(500, played(), 24_000))
            rig.speaker.flush()
            rig.speaker.write(tone(1000, 0.5, 24_000))
            await until(lambda: seconds_of(1000, played(), 24_000), 30)
            assert not rig.problems()


async def test_devices_come_back_after_the_server_restarts(pulse, hum, capfd):
    pulse.add_mic("glasses")
    pulse.add_speaker("ear")
    async with running(mic="host:glasses", speaker="host:ear") as rig, listening(rig.mic) as heard:
        await rig.speaker.wait_until_back()
        pulse.stop()
        await until(lambda: len(rig.problems()) == 2 and rig.speaker.away)
        pulse.start()
        pulse.add_mic("glasses").play(hum(500))
        pulse.add_speaker("ear")
        await until(lambda: seconds_of(500, heard, 16_000) and not rig.problems())
    assert capfd.readouterr().err == ""


async def test_devices_that_are_not_there_are_problems_and_the_rest_goes_on(pulse):
    pulse.add_speaker("ear")
    async with running(mic="host:ear", speaker="host:nose", camera="host:no such cam") as rig:
        await until(lambda: len(rig.problems()) == 3)
        assert all("was not found" in message for message in rig.problems().values())


async def test_a_plain_alsa_device_needs_no_server(pulse, hum, tmp_path, monkeypatch, capfd):
    pulse.add_mic("wire").play(hum(500))
    (tmp_path / ".asoundrc").write_text(
        f'pcm.usb_card {{ type pulse; server "{pulse.env["PULSE_SERVER"]}"; device wire }}'
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    script = """
import asyncio
from tests.support.devices import listening, running, seconds_of, until
async def main():
    async with running(mic="host:USB", speaker="host:hdmi") as rig, listening(rig.mic) as heard:
        await until(lambda: seconds_of(500, heard, 16_000) and rig.problems())
        print(rig.problems())
asyncio.run(main())
"""
    # A process of its own, because ALSA reads its configuration once.
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])
    printed = capfd.readouterr()
    assert printed.out == "{'speaker': 'The speaker hdmi was not found.'}\n"
    assert "ALSA" not in printed.err and "jack" not in printed.err

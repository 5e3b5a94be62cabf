import asyncio
import json
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
import soundfile

from earsight.cli import doctor, live_check
from earsight.config.paths import Paths
from earsight_drivers.types import Gesture
from tests.fakes.bluez import BlueZ
from tests.fakes.glasses import Glasses
from tests.fakes.interactions import answers
from tests.fakes.live import KEY, says
from tests.fakes.omi import Glass
from tests.support import media
from tests.support.installed import NO_DEVICES, earsight
from tests.support.wearer import until

MCP_SERVER = Path(__file__).parents[2] / "fakes" / "mcp_server.py"


@pytest.fixture
def examine(gemini, home, monkeypatch, tmp_path):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-server")

    async def run(*arguments):
        doctor.add_arguments(parser := ArgumentParser())
        findings = await doctor.examine(parser.parse_args(arguments), Paths(home, home))
        assert all(finding.fix for finding in findings if finding.ok is False)
        return {finding.id: finding for finding in findings}

    return run


async def test_the_command_tries_each_part_and_sets_its_status(gemini, home, tmp_path):
    soundfile.write(speech := tmp_path / "speech.wav", media.speech("Testing. " * 20), media.RATE)
    (view := tmp_path / "view.jpg").write_bytes(media.picture("MILK"))
    home.mkdir()
    (home / "environment").write_text(f'GEMINI_API_KEY="{KEY}"\n')
    (home / "config.toml").write_text(f"""
        devices.mic = "file:{speech}"
        devices.speaker = "file:{tmp_path}/out.wav"
        devices.camera = "file:{view}"
        mcp.shop = {{ command = "{sys.executable}", args = ["{MCP_SERVER}"] }}
        mcp.gone = {{ command = "{tmp_path}/absent" }}
    """)
    done = await earsight(home, "doctor", "--json", env={"GEMINI_API_KEY": ""})
    found = {item["id"]: item for item in json.loads(done.out)["items"]}
    assert done.status == 1 and KEY not in done.out + done.err
    for id in "key", "model", "mic", "speaker", "voice", "mcp.shop":
        assert found[id]["ok"], found[id]
    assert "640x480" in found["camera"]["message"] and "dB" in found["mic"]["message"]
    assert "cannot start" in found["mcp.gone"]["message"] and "sandbox" in found
    assert media.read(tmp_path / "out.wav").max() > 4000 and gemini.turns == []


async def test_all_is_well_with_status_0(gemini, home):
    done = await earsight(home, "doctor", *NO_DEVICES, "--set", "tools.run_command.policy=deny")
    assert done.status == 0 and "FAILED" not in done.out and done.out.startswith("ok      key ")


@pytest.mark.fast_clock
async def test_a_wrong_key_is_told_from_a_wrong_model_and_from_no_network(examine, gemini):
    async def verdicts():
        found = await examine(*NO_DEVICES, "--live")
        gemini.refusals.clear()
        assert "question" not in found
        return found["key"].ok, found["model"].ok

    gemini.key = "another"
    assert await verdicts() == (False, None)
    gemini.key, gemini.models = KEY, set()
    assert await verdicts() == (None, False)
    gemini.refuse_connections()
    assert await verdicts() == (None, False)


async def test_a_headset_needs_bluetooth_and_a_sound_server(examine):
    found = await examine("--glasses", "headset", "--speaker", "none", "--mic", "none")
    assert (found["bluetooth"].ok, found["audio_server"].ok) == (False, False)


@pytest.mark.fast_clock
async def test_slow_glasses_are_waited_for(examine, monkeypatch):
    async with BlueZ() as bluez:
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", bluez.address)
        bluez.add(Glass(Glasses()), paired=True)
        found = await examine("--glasses", "omi", "--speaker", "none")
    assert [found[id].ok for id in ("bluetooth", "mic", "camera", "speaker")] == [*[True] * 3, None]


async def test_a_running_daemon_tries_the_devices_that_it_holds(examine, wear):
    async with wear() as wearer:
        wearer.glasses.view = None
        examining = asyncio.create_task(examine())
        await until(lambda: wearer.glasses.writes or examining.done())  # the beep
        wearer.glasses.press(Gesture.TAP)
        found = await examining
        assert found["button"].ok and "listening" not in wearer.earcons
    assert found["mic"].ok and found["speaker"].ok and wearer.glasses.writes
    assert (found["camera"].ok, found["camera"].fix) == (False, "Uncover it.")


@pytest.mark.fast_clock
@pytest.mark.parametrize("right", [True, False])
async def test_live_asks_aloud_about_a_picture_and_runs_a_task(examine, gemini, home, right):
    gemini.script.append(
        says(f"It says {' or '.join(live_check.WORDS)}." if right else "I see none.")
    )
    gemini.interactions.script.append(answers("51" if right else "Fifty."))
    found = await examine(*NO_DEVICES, "--live")
    assert (found["question"].ok, found["task"].ok) == (right, right)
    [turn, *_] = gemini.turns
    assert len(turn.audio) > 32_000 and len(turn.frames) == 1 and turn.text is None
    assert "17 times 3" in gemini.interactions.created[0].text

"""The installed command, run by hand on a host with PipeWire."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from earsight.cli import run
from earsight.config.paths import Paths
from earsight.config.settings import DeviceSettings, Settings
from earsight.devices.manager import choose_devices
from tests.fakes.pipewire import PipeWire
from tests.fakes.pulse import in_environment
from tests.support import installed
from tests.support.devices import until

IMPATIENT = f"""#!{sys.executable}
from earsight import cli
from earsight.cli import run
from earsight.devices import health
from earsight_drivers import portaudio
portaudio.OPEN_S, health.STUCK_S, run.NOTICE_S = 2, 1, 2
raise SystemExit(cli.main())
"""


@pytest.fixture
def server(monkeypatch):
    for server in in_environment(monkeypatch, PipeWire):
        monkeypatch.delenv("PULSE_SERVER")  # found as a desktop's is: a named one is waited for
        monkeypatch.setenv("PULSE_RUNTIME_PATH", f"{server.folder}/pulse")
        yield server


def is_open(path, pid):
    with suppress(OSError):  # one was closed just now
        return path in map(Path.readlink, Path(f"/proc/{pid}/fd").iterdir())
    return False


@pytest.mark.parametrize("named", [("--mic", "host", "--speaker", "none"), ()])
async def test_a_hung_portaudio_is_recovered_from_by_a_restart_in_place(
    server, gemini, home, tmp_path, monkeypatch, named
):
    (command := tmp_path / "earsight").write_text(IMPATIENT)
    command.chmod(0o755)
    monkeypatch.setattr(installed, "COMMAND", command)
    server.add_mic("usb")
    server.add_speaker("ear")
    os.mkfifo(trap := tmp_path / ".asoundrc")  # Pa_Initialize reads it, and never returns
    devices = *named, "--camera", "none"  # with none named, it hangs in the first try at start-up
    env = {"HOME": str(tmp_path)}
    with (log := tmp_path / "log").open("w") as stderr, trap.open("r+b", buffering=0):
        async with installed.daemon(home, *devices, env=env, stderr=stderr) as daemon:
            await until(lambda: is_open(trap, daemon.process.pid))
            trap.unlink()
            await until(lambda: "ALSA" in server.pactl("list", "source-outputs"))
            await until(lambda: "ready" in log.read_text().rpartition("restarting")[2])
    assert "restarting" in log.read_text()


async def test_the_page_stands_in_only_where_there_is_no_speaker_either(server, home):
    def needs_the_page():
        chosen = choose_devices(DeviceSettings(camera="none"))
        return run.needs_the_page(Settings(), Paths(home, home), chosen)

    assert await needs_the_page()
    server.add_speaker("ear")
    assert not await needs_the_page()


async def test_doctor_does_not_take_its_own_beep_for_a_microphone(server, gemini, home):
    server.add_speaker("ear")
    done = await installed.earsight(home, "doctor", "--camera", "none")
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert done.status == 1 and "FAILED mic There is no microphone." in lines
    assert any(line.startswith("ok speaker") for line in lines)

import subprocess
import sys

import pytest

from earsight.config.settings import DeviceSettings
from earsight.devices import catalog
from earsight.devices.manager import choose_devices
from earsight.problems import StartupError

URL = "http://127.0.0.1:1/shot"


def kinds(**settings):
    chosen = choose_devices(DeviceSettings(**settings))
    return {part: type(device).__name__ for part, device in chosen.items()}


def test_a_webcam_that_nobody_chose_is_used_only_if_it_exists():
    assert ("camera" in kinds()) == catalog.DEFAULT_WEBCAM.exists()
    assert kinds(camera="host") == {"mic": "HostMic", "speaker": "HostSpeaker", "camera": "Webcam"}


def test_a_flag_overrides_one_part_of_the_glasses():
    assert kinds(glasses="host", speaker="none", camera=URL) == {
        "mic": "HostMic",
        "camera": "HttpCamera",
    }


def test_glasses_never_get_the_hosts_microphone_by_default():
    with pytest.raises(StartupError, match="no microphone"):
        kinds(glasses=URL)
    assert kinds(glasses=URL, mic="none") == {"camera": "HttpCamera", "speaker": "HostSpeaker"}


@pytest.mark.parametrize(
    ("part", "name", "cause"),
    [
        ("mic", "hots", "'hots' is not a device"),
        ("mic", "", "not a device"),
        ("mic", "http://me:hunter2@127.0.0.1/", "not a device"),
        ("mic", "file:", "needs a path"),
        ("mic", "file:/no/such.wav", "No such file"),
        ("mic", "file:/", "not a plain file"),
        ("mic", "file:" + "x" * 300, "too long"),
        ("mic", "file:" + "x" * 5000, "at most 4096"),
        ("mic", f"file:{__file__}", "holds no sound"),
        ("mic", "command:", "needs a program"),
        ("mic", "command:no-such-program hunter2", "'no-such-program' was not found"),
        ("speaker", "command:cat 'hunter2", "No closing quotation"),
        ("speaker", "file:/no/such/out.wav", "cannot write"),
        ("camera", f"file:{__file__}", "not a picture or a video"),
        ("camera", "http://me:hunter2@127.0.0.1:port/", "valid port"),
        ("camera", "rtsp://", "needs a host"),
        ("camera", "rtps://me:hunter2@127.0.0.1/", "'rtps' is not a device"),
        ("glasses", "file:x", "Choose from: none, brilliant[:ADDRESS], headset[:ADDRESS], host"),
    ],
)
def test_a_bad_device_is_one_line_that_names_the_part_and_the_cause(part, name, cause, capfd):
    with pytest.raises(StartupError) as caught:
        kinds(**{part: name})
    line = str(caught.value)
    assert line.startswith(f"{part}: ") and cause in line
    assert "\n" not in line and "hunter2" not in line
    assert capfd.readouterr().err == ""


def test_a_host_without_pyaudio_can_use_the_other_drivers():
    script = """
import sys
sys.modules["pyaudio"] = None
from earsight.devices import catalog
print(type(catalog.device("mic", "command:cat")).__name__)
catalog.device("mic", "host")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "CommandMic\n"
    assert "BadDevice: this device needs a library" in done.stderr

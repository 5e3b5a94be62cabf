"""A private PipeWire and WirePlumber, with the same virtual devices as `Pulse`.

They run with the distribution's settings and those that `earsight service install` adds, but see
none of the host's cards, cameras or buses. `radio.py` gives them a Bluetooth headset.
"""

import subprocess
import time
from pathlib import Path

from tests.fakes.bluez import private_bus_command
from tests.fakes.pulse import Pulse

_SHIPPED = Path(__file__).parents[2] / "systemd"
_NO_HARDWARE_0_4 = """
alsa_monitor.enabled = false
v4l2_monitor.enabled = false
libcamera_monitor.enabled = false
"""
_NO_HARDWARE_0_5 = """
wireplumber.profiles = { main = { hardware.audio = disabled, hardware.video-capture = disabled } }
"""


class PipeWire(Pulse):
    programs = ("pipewire", "pipewire-pulse", "wireplumber", "pactl", "dbus-daemon", "cc")

    def __init__(self, system_bus=None):
        self._system_bus = system_bus

    @property
    def sco_socket(self):
        return self.folder / "sco"

    def start(self):
        self._servers = [self.spawn(*private_bus_command(bus := self.folder / "bus"))]
        self._wait_for(bus.exists)
        self.env |= {
            "PULSE_SERVER": f"unix:{self.folder}/pulse/native",
            "PIPEWIRE_RUNTIME_DIR": str(self.folder),
        }
        homes = ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
        own = dict.fromkeys(homes, str(self.folder)) | {
            "PULSE_RUNTIME_PATH": f"{self.folder}/pulse",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={bus}",
            "DBUS_SYSTEM_BUS_ADDRESS": self._system_bus or f"unix:path={bus}",
        }
        self._configure_wireplumber()
        shim = {"LD_PRELOAD": self._build_shim(), "FAKE_SCO_SOCKET": str(self.sco_socket)}
        self._servers.append(self.spawn("pipewire", env=own))
        self._wait_for((self.folder / "pipewire-0").exists)
        self._servers += [
            self.spawn("wireplumber", env=own | shim),
            self.spawn("pipewire-pulse", env=own),
        ]
        self._wait_for(lambda: not self.spawn("pactl", "get-sink-mute", "@DEFAULT_SINK@").wait())

    def stop(self):
        for server in self._servers:
            server.terminate()
            server.wait()

    def _wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert all(server.poll() is None for server in self._servers), "PipeWire ended"
            assert time.monotonic() < deadline, "no PipeWire"
            time.sleep(0.05)

    def _configure_wireplumber(self):
        if "libwireplumber 0.4." in subprocess.check_output(
            ["wireplumber", "--version"], text=True
        ):
            files = {
                "main.lua.d/80-tests.lua": _NO_HARDWARE_0_4,
                "bluetooth.lua.d/80-earsight.lua": (_SHIPPED / "wireplumber.lua").read_text(),
            }
        else:
            files = {
                "wireplumber.conf.d/80-tests.conf": _NO_HARDWARE_0_5,
                "wireplumber.conf.d/80-earsight.conf": (_SHIPPED / "wireplumber.conf").read_text(),
            }
        for name, text in files.items():
            (path := self.folder / "wireplumber" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def _build_shim(self):
        source, shim = Path(__file__).with_name("sco_shim.c"), f"{self.folder}/sco_shim.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", shim], check=True)
        return shim

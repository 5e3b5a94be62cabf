"""The service's whole life under a real systemd, beside PipeWire and WirePlumber. Opt-in."""

import json
from functools import partial

import pytest

from tests.scenarios.hosts import debian
from tests.scenarios.hosts.container import Container, until

PACKAGES = (
    *("systemd", "systemd-sysv", "dbus", "dbus-user-session", "libpam-systemd", "sudo"),
    *("bubblewrap", "wireplumber", "pipewire-pulse", "libspa-0.2-bluetooth"),
    *("pulseaudio-utils", "libasound2-plugins"),
)
SET_UP = """
set -e
useradd --create-home --uid 1000 pi
echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi
systemd-run --quiet --working-directory=/srv python3 -m tests.scenarios.hosts.systemd_guest
"""
CONFIGURE = """
mkdir -p .config/earsight
printf '%s\\n' >.config/earsight/config.toml 'offline.recognition = false' \
    'memory.by_meaning = false' 'tools.run_command.policy = "allow"'
"""
VIRTUAL_DEVICES = """
pactl load-module module-null-sink sink_name=speaker
pactl load-module module-remap-source source_name=mic master=speaker.monitor
"""


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("release", debian.RELEASES)
def test_install_sandbox_cold_start_watchdog_and_uninstall(tmp_path, release):
    root = debian.folder_for("unshare", "nsenter") / release
    debian.bootstrap(root, release, "amd64", "minbase", PACKAGES)
    debian.install_earsight(root)
    host = Container(root, tmp_path)
    as_pi = partial(host.logged_in, "pi")

    def unit(name, of="earsight"):
        """Asked with no login, which would itself start the user's services."""
        show = f"systemctl --user show --value --property={name} {of} || true"
        return host.as_root(
            f"XDG_RUNTIME_DIR=/run/user/1000 setpriv --reuid=pi --regid=pi --clear-groups {show}"
        )

    def has_sound():
        problems = json.loads(as_pi("earsight status --json || true"))["problems"]
        return not {"mic", "speaker"} & {each["part"] for each in problems}

    with host.booted():
        host.as_root(SET_UP)
        until(lambda: host.as_root("cat /srv/variables || true"))
        as_pi(f"{CONFIGURE}. /srv/variables; earsight service install")
        assert unit("ActiveState") == "active"
        as_pi(VIRTUAL_DEVICES)
        until(has_sound)

        assert "Seccomp:\t2" in host.as_root(f"cat /proc/{unit('MainPID')}/status")
        reply = as_pi("earsight ask 'echo $((6 * 7)); cat /home/pi/.config/earsight/environment'")
        assert "42" in reply and "No such file" in reply and "GEMINI_API_KEY" not in reply

    with host.booted():
        until(lambda: unit("ActiveState") == unit("ActiveState", "wireplumber") == "active")
        assert host.as_root("loginctl show-user pi --value --property=State") == "lingering"

        first = unit("MainPID")
        fed_at = unit("WatchdogTimestampMonotonic")
        until(lambda: unit("WatchdogTimestampMonotonic") != fed_at)
        assert unit("NRestarts") == "0"
        host.as_root(f"kill -STOP {first}")
        until(lambda: unit("NRestarts") == "1" and unit("ActiveState") == "active", 240)
        assert unit("MainPID") != first
        assert "Watchdog timeout" in host.as_root("journalctl USER_UNIT=earsight.service")

        last = unit("MainPID")
        as_pi("earsight service uninstall")
        assert host.as_root(f"test -e /proc/{last} || echo ended; ls /var/lib/systemd/linger") == (
            "ended"
        )
        left = host.as_root("cd /home/pi/.config; find earsight systemd wireplumber ! -type d")
        assert left == "earsight/config.toml"
        host.as_root("test -s /home/pi/.local/share/earsight/earsight.db")

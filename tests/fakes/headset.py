"""A Bluetooth headset: a device of the BlueZ fake, whose sound is on a real PulseAudio.

Virtual devices have no card, so a `pactl` in front of the real one adds that, with its profiles.
"""

import asyncio
import json
import os
import shutil

from tests.fakes.bluez import Peripheral

_PACTL = """#!/bin/sh
case "$*" in
    "--format=json list cards") {real} info >/dev/null && cat {folder}/cards ;;
    set-card-profile*) echo "$2 $3" >{folder}/next.new && mv {folder}/next.new {folder}/next ;;
    *) exec {real} "$@" ;;
esac
"""
PROFILES = {
    "off": {"priority": 0, "available": True},
    "a2dp-sink": {"priority": 16, "available": True},
    "headset-head-unit-cvsd": {"priority": 2, "available": True},
    "headset-head-unit-msbc": {"priority": 3, "available": True},
    "headset-head-unit-lc3": {"priority": 4, "available": False},
}


class Headset(Peripheral):
    name = "Smart Glasses"
    advertised = ("0000111e-0000-1000-8000-00805f9b34fb",)
    device_class = 0x240404

    def __init__(self, address="98:59:49:0A:0B:0C"):
        super().__init__(address)
        self.pulse = self.profile = self.mic = self.speaker = None

    def sound_through(self, pulse, monkeypatch):
        self.pulse = pulse
        script = _PACTL.format(real=shutil.which("pactl"), folder=pulse.folder)
        (pulse.folder / "pactl").write_text(script)
        (pulse.folder / "pactl").chmod(0o755)
        self._offer(None)
        monkeypatch.setenv("PATH", f"{pulse.folder}:{os.environ['PATH']}")

    async def connected(self):
        if not self.pulse:
            return
        self._offer("a2dp-sink")
        try:
            while True:
                while not (wanted := self.pulse.folder / "next").exists():
                    await asyncio.sleep(0.02)
                card, profile = wanted.read_text().split()
                wanted.unlink()
                assert card == self._named("card") and PROFILES[profile]["available"]
                self.switch_to(profile)
        finally:
            self.switch_to(None)

    def switch_to(self, profile):
        if profile == self.profile:
            return
        for device in filter(None, (self.mic, self.speaker)):
            device.unplug()
        self.mic = self.speaker = None
        if "head-unit" in (profile or ""):
            self.speaker = self.pulse.add_speaker(f"{self._named('output')}.1")
            self.mic = self.pulse.add_mic(f"{self._named('input')}.0", rate=8000)
        self._offer(profile)

    def _named(self, what):
        return f"bluez_{what}.{self.address.replace(':', '_')}"

    def _offer(self, profile):
        self.profile = profile
        card = {"name": self._named("card"), "profiles": PROFILES, "active_profile": profile}
        (new := self.pulse.folder / "cards.new").write_text(json.dumps([card] if profile else []))
        new.replace(self.pulse.folder / "cards")

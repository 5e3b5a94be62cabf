"""The phone's profile, on a host with no bleak, PyAudio, D-Bus or systemd."""

import asyncio
import os
import subprocess

import numpy as np
import soundfile

from earsight.config.paths import bundled
from tests.fakes.pulse import Pulse
from tests.support import media
from tests.support.devices import seconds_of, tone
from tests.support.installed import daemon
from tests.support.wearer import until

# It is given a path in Termux's folder, which the proot sees as /tmp.
CAMERA = (
    '#!/bin/sh\n[ "$1 $2" = "-c 0" ] && cp {} "/tmp/${{3#/data/data/com.termux/files/usr/tmp/}}"\n'
)


async def test_a_spoken_turn(gemini, home, tmp_path):
    for library in "bleak", "dbus_fast", "pyaudio", "opuslib_next":
        (tmp_path / f"{library}.py").write_text("raise ImportError('not on a phone')")
    (view := tmp_path / "view.jpg").write_bytes(media.picture("MILK"))
    (camera := tmp_path / "termux-camera-photo").write_text(CAMERA.format(view))
    camera.chmod(0o755)
    breath = [media.silence(1), media.speech("Okay Nabu"), media.speech("What is this?")]
    soundfile.write(question := tmp_path / "question.wav", np.concatenate(breath), media.RATE)

    async def looks(turn):
        await turn.call("look")
        await turn.say("Milk.", pcm=tone(1500, 1, 24_000))

    gemini.otherwise = looks
    with Pulse() as pulse:
        speaker, mic = pulse.add_speaker("ear"), pulse.add_mic("phone")
        pulse.pactl("set-default-source", "phone")
        env = pulse.env | {
            "PYTHONPATH": str(tmp_path),
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={tmp_path}/no-bus",
            "NOTIFY_SOCKET": "",
        }
        async with daemon(home, "--config", bundled("configs") / "phone.toml", env=env) as phone:
            with speaker.recording() as played:
                while not gemini.connects:  # a loaded machine drops sound, and one would ask again
                    await asyncio.to_thread(mic.play(question).wait)
                await until(lambda: seconds_of(1500, played(), 24_000) > 0.3)
            assert not await phone.problems()
    assert any(gemini.turns[0].audio) and gemini.pictures[0][1] == view.read_bytes()


def test_the_boot_script_is_valid_shell():
    subprocess.run(["sh", "-n", bundled("configs") / "termux-boot.sh"], check=True)

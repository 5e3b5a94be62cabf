"""Reaching the page from the command line."""

import asyncio
import json
from pathlib import Path

import cv2
import numpy as np
from yarl import URL

from tests.fakes.pulse import Pulse
from tests.support.api import LOOPBACK_HTTPS
from tests.support.installed import daemon, earsight
from tests.support.wearer import until

_HALVES = {"█": (255, 255), "▀": (255, 0), "▄": (0, 255), " ": (0, 0)}


def scanned(text):
    lines = [line for line in text.splitlines() if "█" in line]
    rows = [[_HALVES[each][half] for each in line] for line in lines for half in (0, 1)]
    picture = np.pad(np.array(rows[:-1], np.uint8), 4, constant_values=255)
    return cv2.QRCodeDetector().detectAndDecode(picture.repeat(6, 0).repeat(6, 1))[0]


async def test_with_no_sound_it_waits_for_the_page_and_a_phone_can_pair(
    gemini, home, tmp_path, monkeypatch
):
    for name in "PULSE_SERVER", "NOTIFY_SOCKET", "DISPLAY":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "alsa.conf").write_text("pcm.default { type hw card absent }")
    silent = {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"), "XDG_RUNTIME_DIR": str(tmp_path)}
    arguments = ["--camera=none", *(f"--set={each}" for each in LOOPBACK_HTTPS)]
    async with daemon(home, *arguments, env=silent, stdout=asyncio.subprocess.PIPE) as client:
        printed = (await client.process.stdout.readuntil(b"earsight phone")).decode()
        assert f"{(home / 'address').read_text()}/#pair=" in printed
        assert await client.get("/v1/phone") == {"parts": ["mic", "speaker"]}

        shown = (await earsight(home, "phone")).out
        link = URL(scanned(shown))
        assert (link.scheme, str(link) in shown) == ("https", True)
        body = {"code": link.fragment.removeprefix("pair="), "name": "My\x1b phone"}
        assert (await client.request("POST", "/pair", json=body))[0] == 200
        assert "My\\x1b phone  network" in (await earsight(home, "phone", "--list")).out
        assert json.loads((await earsight(home, "phone", "--revoke=1", "--json")).out)["id"] == 1
        assert await client.get("/v1/phones") == {"items": []}


async def test_a_start_in_private_does_not_even_try_the_microphone(gemini, home, monkeypatch):
    for name in "PULSE_SERVER", "NOTIFY_SOCKET", "DISPLAY":
        monkeypatch.delenv(name, raising=False)
    home.mkdir()
    (home / "privacy").write_text("inf 0")
    with Pulse() as pulse:
        pulse.add_mic("room")
        env = dict(pulse.env)
        with Path(env["PULSE_CLIENTCONFIG"]).open("a") as settings:
            print("default-server =", env.pop("PULSE_SERVER"), file=settings)
        with pulse.recorders_opened() as opened:
            async with daemon(home, "--camera=none", env=env) as client:
                assert opened() == 0
                await client.request("PUT", "/v1/privacy", json={"private": False})
                await until(opened)

"""Every prompt names a way that these devices have, and that way works."""

import asyncio
import json
import os
import pty
import subprocess
import termios
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
import soundfile

from earsight.devices.peripherals import Inputs
from tests.fakes.glasses import Glasses
from tests.fakes.live import calls
from tests.support import media
from tests.support.installed import COMMAND, NO_DEVICES, NO_RECOGNITION, daemon, earsight
from tests.support.wearer import until


@pytest.mark.parametrize(
    ("inputs", "sentence"),
    [
        (Inputs(button=True, keys=True), "Double tap to go."),
        (Inputs(button=True, headset=True), "To go, double tap, or run it."),
        (Inputs(headset=True, keys=True), "To go, press D."),
        (Inputs(page=True), "To go, use the page."),
        (Inputs(), "To go, run it."),
    ],
)
def test_the_handiest_way_is_named(inputs, sentence):
    assert inputs.how_to("go", "it") == sentence


@pytest.mark.fast_clock
@pytest.mark.parametrize(
    ("button", "to_approve", "to_end"),
    [
        (True, "Double tap to approve.", "Double tap to end it."),
        (False, "To approve, run earsight approve.", "To end it, run earsight private off."),
    ],
)
async def test_a_double_tap_is_named_only_with_a_button(wear, gemini, button, to_approve, to_end):
    gemini.script.append(calls("forget", {"minutes": 1}))
    parts = {part: each for part, each in Glasses().parts.items() if button or part != "buttons"}
    async with wear(glasses=SimpleNamespace(parts=parts)) as wearer:
        await wearer.type("Forget that.")
        await until(lambda: any(to_approve in words for words in wearer.told))
        await wearer.request("PUT", "/v1/privacy", json={"private": True})
        await until(lambda: f"Private until you end it. {to_end}" in wearer.told)


class Terminal:
    def __init__(self):
        self.outer, self.inner = pty.openpty()
        os.set_blocking(self.outer, False)
        self.text = ""

    def has_shown(self, words):
        with suppress(BlockingIOError):
            self.text += os.read(self.outer, 2**16).decode()
        return words in self.text

    async def type(self, keys, then):
        self.text = ""
        os.write(self.outer, keys)
        await until(lambda: self.has_shown(then))


@asynccontextmanager
async def run_in_terminal(home):
    terminal = Terminal()
    modes = termios.tcgetattr(terminal.inner)
    env = os.environ | NO_RECOGNITION | {"EARSIGHT_HOME": str(home)}
    soundfile.write(room := home.with_name("room.wav"), media.silence(1), media.RATE)
    devices = *NO_DEVICES, "--mic", f"file:{room}"
    command = ["setsid", "--ctty", COMMAND, "run", *devices, "--set", "control.port=0"]
    process = await asyncio.create_subprocess_exec(
        *command, stdin=terminal.inner, stdout=terminal.inner, stderr=subprocess.DEVNULL, env=env
    )
    try:
        await until(lambda: terminal.has_shown("Keys: Space"), 90)
        yield terminal
        os.write(terminal.outer, b"\x03")
        assert await asyncio.wait_for(process.wait(), 30) == 0
        assert termios.tcgetattr(terminal.inner) == modes
    finally:
        if process.returncode is None:
            process.kill()
        os.close(terminal.outer)
        os.close(terminal.inner)


async def test_the_keys_of_a_terminal_are_a_button(gemini, home):
    async with run_in_terminal(home) as terminal:
        await terminal.type(b" ", then="[listening]")
        await terminal.type(b" ", then="[asleep]")
        await earsight(home, "private", "on")
        await until(lambda: terminal.has_shown("To end it, press D."))
        os.write(terminal.outer, b"\x1b[D")
        assert "is on" in (await earsight(home, "private")).out
        await terminal.type(b"D", then="[asleep]")
        await terminal.type(b"h", then="[listening]")


async def test_privacy_is_shown_and_set_and_the_doctor_names_it(gemini, home, tmp_path):
    opened = tmp_path / "opened"
    devices = *NO_DEVICES, "--mic", f"command:sh -c 'touch {opened}; cat /dev/zero'"

    async def private(*words):
        return (await earsight(home, "private", *words)).out

    async def doctor_on_mic(*arguments):
        items = json.loads((await earsight(home, "doctor", "--json", *arguments)).out)["items"]
        return next((item["ok"], item["message"]) for item in items if item["id"] == "mic")

    untried = None, "privacy is on, so it was not tried"
    async with daemon(home, *devices):
        assert "on until 2" in await private("on", "2h")
        assert await private("off") == "Privacy is off.\n"
        assert json.loads(await private("on", "--json")) == {"private": True, "until": None}
        assert await doctor_on_mic() == untried
    opened.unlink()
    assert await doctor_on_mic(*devices) == untried
    assert not opened.exists()

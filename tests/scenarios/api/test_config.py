"""Changing the settings of a running daemon."""

import base64
import io
import tomllib

import pytest
from PIL import Image

from earsight.events import SettingsChanged
from tests.fakes.live import calls
from tests.support import media
from tests.support.api import paired

pytestmark = pytest.mark.fast_clock

FILE = """\
# My glasses.
[listen]
silence_ms = 700  # I speak slowly

[openclaw]
token = "secret"
url = "http://127.0.0.1:9"
"""


@pytest.fixture
def file(home):
    home.mkdir()
    (home / "config.toml").write_text(FILE)
    return home / "config.toml"


async def patch(wearer, body, **options):
    return await wearer.request("PATCH", "/v1/config", json=body, **options)


async def test_a_patch_is_applied_and_saved_with_the_comments(wear, gemini, file):
    change = {"listen": {"silence_ms": "800"}, "gemini": {"voice": "Kore"}, "camera": {"size": 128}}
    async with wear() as wearer:
        status, config = await patch(wearer, change)
        assert (status, config["listen"]["silence_ms"]) == (200, 800)
        await wearer.type("What?", image=base64.b64encode(media.picture("TEA")).decode())
        assert "silence_ms = 800  # I speak slowly" in file.read_text()
        _, config = await patch(wearer, {"listen": {"silence_ms": None}})
    assert Image.open(io.BytesIO(gemini.turns[0].frames[0])).width == 128
    assert len(wearer.seen(SettingsChanged)) == 2
    assert config["listen"]["silence_ms"] == 500
    assert file.read_text().startswith("# My glasses.")
    saved = tomllib.loads(file.read_text())
    assert (saved["gemini"], saved["listen"]) == ({"voice": "Kore"}, {})


async def test_what_was_shown_can_be_sent_back_and_no_stars_are_saved(wear, file):
    async with wear("devices.camera=rtsp://me:secret@127.0.0.1/a") as wearer:
        shown = await wearer.get("/v1/config")
        assert await patch(wearer, shown) == (200, shown)
        assert await patch(wearer, shown, headers=await paired(wearer)) == (200, shown)
    assert "***" not in file.read_text()
    assert tomllib.loads(file.read_text())["openclaw"]["token"] == "secret"


async def test_a_bad_patch_names_its_key_and_changes_nothing(wear, file):
    restart = "needs a restart"
    cases = [
        ({"listen": {"mode": "push", "silence_ms": 1}}, "listen.silence_ms"),
        ({"listen": {"mdoe": "push"}}, "did you mean listen.mode"),
        ({"listen": {"mode": {"a": 1}}}, "listen.mode"),
        ({"listen": {"wake_word": "absent"}}, "listen.wake_word"),
        ({"listen": 3}, "listen"),
        ({"listen.mode": "push"}, "listen.mode"),
        ({"absent": None}, "absent"),
        ({"tools": {"run_comand": {"policy": "deny"}}}, "run_command"),
        ({"devices": {"mic": "command:true"}}, f"devices.mic {restart}"),
        ({"gemini": {"token_command": "true"}}, f"gemini.token_command {restart}"),
        ({"gemini": None}, f"gemini {restart}"),
        ({"mcp": {"a": {"command": "true"}}}, f"mcp.a.command {restart}"),
        ({"shell": {"allow": ["ls"]}}, f"shell.allow {restart}"),
        ({"openclaw": {"url": "http://127.0.0.1:1"}}, f"openclaw.url {restart}"),
        ({"control": {"host": "0.0.0.0"}}, f"control.host {restart}"),
    ]
    async with wear() as wearer:
        before = await wearer.get("/v1/config")
        for body, cause in cases:
            status, answer = await patch(wearer, body)
            assert status == 400, body
            assert cause in answer["error"]["message"]
        assert await wearer.get("/v1/config") == before
    assert file.read_text() == FILE


async def test_a_file_that_cannot_be_saved_changes_nothing(wear, file):
    async with wear() as wearer:
        file.write_text("half an edit [")
        assert (await patch(wearer, {"listen": {"mode": "push"}}))[0] == 409
        assert (await wearer.get("/v1/config"))["listen"]["mode"] == "wake"
    assert file.read_text() == "half an edit ["


async def test_a_phone_may_only_take_freedom_away(wear):
    async with wear("tools.run_command.policy=deny") as wearer:
        phone = await paired(wearer)
        for body, expected in [
            ({"tools": {"run_command": {"policy": "allow"}}}, 403),
            ({"tools": {"run_command": {"policy": "ask"}}}, 403),
            ({"tools": {"run_command": {"policy": None}}}, 403),
            ({"tools": {"run_command": None}}, 403),
            ({"tools": None}, 403),
            ({"listen": {"wake_word": "workspace/model.tflite"}}, 403),
            ({"listen": {"wake_word": "hey_jarvis"}}, 200),
            ({"tools": {"fetch_url": {"policy": "deny"}}}, 200),
        ]:
            assert (await patch(wearer, body, headers=phone))[0] == expected, body


async def test_policies_follow_at_once(wear, gemini):
    async with wear() as wearer:
        await patch(
            wearer, {"tools": {"add_to_list": {"policy": "ask"}, "look": {"policy": "deny"}}}
        )
        gemini.script.append(calls("read_text"))
        gemini.script.append(calls("add_to_list", {"list": "a", "item": "b"}))
        await wearer.type("Read it.")
        await wearer.type("Note it.")
        (waiting,) = (await wearer.get("/v1/approvals"))["items"]
    assert waiting["tool"] == "add_to_list"
    assert "forbid the camera" in str(gemini.responses[0])

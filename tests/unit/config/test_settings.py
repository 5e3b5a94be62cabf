"""Where settings come from."""

import os
import re
import tomllib

import pytest

from earsight.config.load import (
    checked,
    load_settings,
    saved_variables,
    use_saved_variables,
    without_secrets,
)
from earsight.config.paths import Paths, bundled
from earsight.config.settings import Settings
from earsight.problems import StartupError

EXAMPLE = bundled("configs") / "earsight.toml"


def test_set_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    file = tmp_path / "config.toml"
    file.write_text('[listen]\nmode = "open"\nsilence_ms = 600\nfollow_up_s = 1')
    monkeypatch.setenv("EARSIGHT_LISTEN__SILENCE_MS", "700")
    monkeypatch.setenv("EARSIGHT_LISTEN__FOLLOW_UP_S", "2")
    listen = load_settings(file, ["listen.follow_up_s=3"], required=True).listen
    assert (listen.mode, listen.silence_ms, listen.follow_up_s) == ("open", 700, 3)


def test_a_value_is_toml_or_else_a_plain_string(tmp_path):
    assignments = [
        "gemini.search=false",
        "gemini.instruction=Say a=b, please",
        'gemini.voice="Kore"',
    ]
    gemini = load_settings(tmp_path / "absent", assignments, required=False).gemini
    assert (gemini.search, gemini.instruction, gemini.voice) == (False, "Say a=b, please", "Kore")


def test_a_file_from_notepad_works(tmp_path):
    file = tmp_path / "config.toml"
    file.write_bytes('[gemini]\r\ninstruction = "Café"\r\n'.encode("utf-8-sig"))
    assert load_settings(file, [], required=True).gemini.instruction == "Café"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a".encode("utf-16"), "UTF-8"), (b"#" * 2**21, "limit")],
    ids=["16", "big"],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, cause):
    (file := tmp_path / "config.toml").write_bytes(content)
    with pytest.raises(StartupError, match=f"config.toml: .*{cause}"):
        load_settings(file, [], required=False)


def test_the_example_changes_nothing_until_a_line_is_uncommented():
    assert load_settings(EXAMPLE, [], required=True) == Settings()


def test_every_line_of_the_example_is_valid():
    table = tomllib.loads(re.sub(r"(?m)^#(?=\w)", "", EXAMPLE.read_text()))
    assert Settings.model_validate(table) != Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lisen.mode = "push"', "lisen.mode: no such setting; did you mean listen.mode?"),
        ('tools.look.polcy = "ask"', "did you mean tools.look.policy?"),
        ('listen.mode = "shout"', "'wake', 'open' or 'push', not 'shout'"),
        ("listen.silence_ms = -1", "silence_ms: should be greater than or equal to 100, not -1"),
        ("listen = 3", "listen: should be a table"),
        ('mode = "push"', "mode: no such setting; did you mean listen.mode?"),
        ('[listen]\nlog_level = "debug"', "did you mean log_level?"),
        ('[Listen]\nMode = "push"', "did you mean listen.mode?"),
        ('[openclaw]\ntoken = "t"\nagnet = "a"', "did you mean openclaw.agent?"),
        ('gemini.api_key = "secret"', "the key goes in the variable GEMINI_API_KEY"),
        ('privacy.quiet_hours = "22:00-07:00"', "should be a list, in square brackets"),
        ('privacy.quiet_hours = ["late"]', "quiet_hours.0: should be like 22:00-07:00"),
        ("openclaw.token = 31415926", "openclaw.token: should be text, in quotes"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_no_secret(tmp_path, text, message):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(StartupError) as refusal:
        load_settings(file, [], required=False)
    assert str(refusal.value).startswith(f"{file}: ") and str(refusal.value).endswith(message)


def test_a_variable_with_one_underscore_too_few_is_not_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("EARSIGHT_LISTEN_MODE", "push")
    with pytest.raises(StartupError, match=r"^EARSIGHT_LISTEN_MODE: .* listen\.mode\?"):
        load_settings(tmp_path / "absent", [], required=False)


def test_a_link_to_a_missing_file_does_not_mean_the_defaults(tmp_path):
    (link := tmp_path / "config.toml").symlink_to("unmounted/config.toml")
    with pytest.raises(StartupError, match="No such file"):
        load_settings(link, [], required=False)


def test_saved_variables_are_read_as_people_write_them(tmp_path):
    lines = ["A=1 # mine", 'export B="2 #2"', "# C=3", "", "  D = '4' ", "E="]
    (tmp_path / "environment").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert saved_variables(Paths(tmp_path, tmp_path)) == {"A": "1", "B": "2 #2", "D": "4", "E": ""}


def test_the_shell_beats_the_saved_variables(tmp_path, monkeypatch):
    (tmp_path / "environment").write_text("SET=saved\nEMPTY=saved")
    monkeypatch.setenv("SET", "shell")
    monkeypatch.setenv("EMPTY", "")
    use_saved_variables(Paths(tmp_path, tmp_path))
    assert (os.environ["SET"], os.environ["EMPTY"]) == ("shell", "saved")


@pytest.mark.parametrize("camera", ["rtsp://me:secret@door/", "command:snap --key secret"])
def test_a_password_in_a_device_is_not_shown(camera):
    assert "secret" not in str(without_secrets(checked({"devices": {"camera": camera}})))


def test_without_earsight_home_the_folders_follow_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("EARSIGHT_HOME", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    paths = Paths.from_environment()
    assert paths.config == tmp_path / "config/earsight/config.toml"
    assert paths.token == tmp_path / "data/earsight/token"

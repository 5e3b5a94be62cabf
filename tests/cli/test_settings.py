"""Where settings come from."""

import re
import tomllib

import pytest
from pydantic import BaseModel

from earsight.config.load import load_settings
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


def test_the_example_shows_every_setting_with_a_valid_value():
    table = tomllib.loads(re.sub(r"(?m)^#(?=[\w\[])", "", EXAMPLE.read_text()))
    Settings.model_validate(table)

    def missing(model, shown, prefix):
        for name, field in model.model_fields.items():
            if name not in shown:
                yield prefix + name
            elif isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
                yield from missing(field.annotation, shown[name], f"{prefix}{name}.")

    assert list(missing(Settings, table, "")) == []


def test_without_earsight_home_the_folders_follow_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("EARSIGHT_HOME", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    paths = Paths.from_environment()
    assert paths.config == tmp_path / "config/earsight/config.toml"
    assert paths.token == tmp_path / "data/earsight/token"

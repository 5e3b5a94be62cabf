"""The commands, as a user runs them."""

import asyncio
import json
import os
import pty
import socket
import stat
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from earsight import cli
from earsight.cli.output import table
from tests.fakes.live import DEFAULT_REPLY, KEY, calls, says
from tests.support import media
from tests.support.installed import COMMAND, NO_DEVICES, daemon, earsight
from tests.support.wearer import QUESTION, foreign_variables, until


@pytest.fixture
def refused(home, tmp_path, monkeypatch):
    """Runs a command that must fail with one line, and gives the line."""
    for name in foreign_variables():
        monkeypatch.delenv(name)
    monkeypatch.setenv("EARSIGHT_HOME", str(home))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=90)
        assert done.returncode in (1, 2)
        (line,) = done.stderr.splitlines()
        return line

    return run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --set listen.mod=push", "listen.mod: no such setting; did you mean listen.mode?"),
        ("run --set listen.mode", "KEY=VALUE"),
        ("run --config absent.toml", "absent.toml: No such file"),
        ("run --mic hots", "hots"),
        ("run --mic file:absent.wav", "absent.wav"),
        ("run --glasses monocle", "monocle"),
        ("run --wat", "--wat"),
        ("frobnicate", "frobnicate"),
        ("status", "not running"),
        ("approve 1234", "not running"),
        ("ask", "TEXT or --audio"),
        ("ask hi --image absent.png", "absent.png"),
        ("ask --audio absent.wav", "absent.wav"),
        ("ask hi", "GEMINI_API_KEY"),
    ],
)
def test_bad_input_gives_one_line(refused, arguments, cause):
    assert cause in refused(*arguments.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ask hi --image broken", "broken"),
        ("run --config broken", "line 1"),
        ("run --mic file:broken", "broken"),
        ("run --mic none --speaker none --camera none --set listen.wake_word=broken", "wake_word"),
    ],
)
def test_a_broken_file_gives_one_line(refused, tmp_path, arguments, cause):
    (tmp_path / "broken").write_text("not = what = it should be")
    assert cause in refused(*arguments.split(), "--set", "control.port=0")


def test_a_port_in_use_gives_one_line(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refused("run", *NO_DEVICES, "--set", f"control.port={port}")
    assert f"port {port}: address already in use" in line


async def test_ask_runs_alone_with_a_recording_and_a_picture(gemini, home, tmp_path):
    stereo = np.repeat(soxr.resample(media.speech(QUESTION), 16_000, 44_100)[:, None], 2, axis=1)
    soundfile.write(tmp_path / "q.flac", stereo, 44_100)
    (tmp_path / "p.png").write_bytes(media.picture("SOAP", kind=".png"))
    gemini.script.append(says("It is \x1b[2J soap\u00a0!", 0.1))
    home.mkdir()
    (home / "environment").write_text(f"GEMINI_API_KEY={KEY}")
    files = "--audio", tmp_path / "q.flac", "--image", tmp_path / "p.png"
    done = await earsight(home, "ask", *files, env={"GEMINI_API_KEY": ""})
    assert (done.status, done.out, done.err) == (0, "It is \\x1b[2J soap\u00a0!\n", "")
    (turn,) = gemini.turns
    assert abs(len(turn.audio) // 2 - len(media.speech(QUESTION))) < 100
    assert len(turn.frames) == 1


async def test_the_thin_clients_use_the_running_daemon(gemini, home, tmp_path):
    for name in "refused", "proof":
        gemini.script.append(calls("run_command", {"command": f"touch {name}"}, then="Asking."))
    home.mkdir(mode=0o700)
    (home / "token").write_text("a-token-that-an-editor-saved")
    (home / "token").chmod(0o644)
    log = tmp_path / "log"
    with log.open("w") as err:
        async with daemon(home, *NO_DEVICES, "--set", "log_level=debug", stderr=err) as client:
            await client.type("Make the one.")
            [request] = (await client.get("/v1/approvals"))["items"]
            assert (await earsight(home, "approve", request["id"], "--deny")).out == "Refused.\n"
            asked = await earsight(home, "ask", "Make the other.", "--json")
            assert json.loads(asked.out) == {"reply": "Asking.", "answered_by": "live"}
            id, tool, *_ = (await earsight(home, "approve")).out.split()
            assert tool == "run_command"
            assert not (home / "workspace/proof").exists()
            assert (await earsight(home, "approve", id)).out == "Approved.\n"
            await until((home / "workspace/proof").exists)
            assert not (home / "workspace/refused").exists()
            assert (await earsight(home, "approve", id)).status == 1
            status = json.loads((await earsight(home, "status", "--json")).out)
            assert status["problems"] == (await client.get("/v1/status"))["problems"] == []
            second = await earsight(home, "run", *NO_DEVICES, "--set", "control.port=0")
            assert "another earsight" in second.err
    assert "ready" in log.read_text()
    assert KEY not in log.read_text()
    assert (home / "token").read_text() not in log.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [home, *home.iterdir()]} == {0}
    assert "not running" in (await earsight(home, "status")).err


async def test_a_terminal_shows_the_state_and_the_transcript(gemini, home):
    ours, theirs = pty.openpty()
    async with daemon(home, *NO_DEVICES, stdout=theirs) as client:
        await client.type("Hello there.")
    os.close(theirs)
    screen = (await asyncio.to_thread(os.read, ours, 4096)).decode()
    os.close(ours)
    for line in ('Say "Okay Nabu"', "[thinking]", "you: Hello there.", f"gemini: {DEFAULT_REPLY}"):
        assert line in screen


async def test_journald_gets_priorities_and_no_times(gemini, home, tmp_path):
    log = tmp_path / "journal"
    with log.open("w") as err:
        env = {"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}", "GEMINI_API_KEY": ""}
        async with daemon(home, *NO_DEVICES, env=env, stderr=err):
            pass
    assert [line[:10] for line in log.read_text().splitlines()] == ["<4>gemini:", "<6>ready; "]


async def test_skills_needs_no_daemon(home):
    folder = home / "skills/welding"
    folder.mkdir(parents=True)
    needs = 'metadata: {"openclaw": {"requires": {"bins": ["no-such-torch"]}}}'
    (folder / "SKILL.md").write_text(f"---\nname: welding\ndescription: Weld.\n{needs}\n---\nGo.")
    lines = dict(line.split(None, 1) for line in (await earsight(home, "skills")).out.splitlines())
    assert lines["cooking"] == "ready"
    assert "no-such-torch" in lines["welding"]


def test_a_reader_that_leaves_early_causes_no_traceback(home):
    reading, writing = os.pipe()
    os.close(reading)
    env = {"EARSIGHT_HOME": str(home)}
    done = subprocess.run([COMMAND, "skills"], env=env, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_no_cell_of_a_table_can_hide_a_letter_or_forge_a_row():
    assert table([(1, "a\n2  b\u200d\x1b")]) == r"1  a\n2  b\u200d\x1b"


def test_a_span_to_forget_is_no_longer_than_was_meant():
    spans = {span: cli.parse(["forget", span]).span for span in ("5", "10m", "1.5h", "7d")}
    assert spans == {"5": 5, "10m": 10, "1.5h": 90, "7d": 7 * 24 * 60}

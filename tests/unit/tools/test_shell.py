import asyncio
import fcntl

import pytest
from pydantic import ValidationError

from earsight.config.tools import ShellSettings
from earsight.events import Sent
from earsight.tools.builtin.shell import permitted_argv
from earsight.types import Call
from tests.support.tools import running, until


def connect_to(site):
    return f"echo > /dev/tcp/127.0.0.1/{site.server.port} && echo connected"


async def test_an_approved_command_runs_in_the_workspace(tmp_path, sandbox):
    async with running(tmp_path, gesture=True) as rig:
        assert await rig.output("run_command", command="echo hi | tee a") == "hi\n"
        assert (rig.paths.workspace / "a").read_text() == "hi\n"
        assert rig.wearer.read_backs == [
            "May I run a command: echo space hi space pipe space tee space a? "
            "Double tap to approve."
        ]
        assert "status 3.\noops" in await rig.error("run_command", command="echo oops >&2; exit 3")


async def test_it_has_a_clean_environment_and_only_the_workspace_to_write_in(
    tmp_path, sandbox, monkeypatch
):
    monkeypatch.setenv("GEMINI_API_KEY", "key-for-this-test")
    (tmp_path / "token").write_text("token-for-this-test")
    async with running(tmp_path, gesture=True) as rig:
        printed = await rig.output("run_command", command="env; cat /proc/1/environ; true")
        assert "PATH=" in printed and "key-for-this-test" not in printed
        assert "No such file" in await rig.error("run_command", command="cat ../token")
        writable = "for d in /* /; do [ -d $d -a -w $d ] && echo $d; done; true"
        assert set((await rig.output("run_command", command=writable)).split()) <= {
            "/proc", "/tmp", "/workspace",
        }  # fmt: skip


async def test_the_network_is_there_only_when_the_wearer_approved_that(tmp_path, sandbox, sites):
    command = connect_to(sites[0])
    async with running(tmp_path, gesture=True, tools={"run_command": {"policy": "allow"}}) as rig:
        assert "refused" in await rig.error("run_command", command=command)
        assert rig.wearer.read_backs == []
        assert await rig.output("run_command", command=command, network=True) == "connected\n"
        assert rig.wearer.read_backs[0].startswith("May I run a command with the network:")
        assert rig.sent == [Sent("unknown", "a command, bytes not counted", 0)]


async def test_the_receipt_has_the_hosts_that_a_command_names_and_no_more_of_it(tmp_path, sandbox):
    command = (
        "echo https://me:hunter2@A.example:8443/x?key=hunter2 'b.example/Leeds' notes.txt ./c.d/e "
        "http://a.example?hunter2 http://$HOST/"
    )
    async with running(tmp_path, gesture=True) as rig:
        await rig.output("run_command", command=command, network=True, skill="cooking")
        (sent,) = rig.sent
        assert sent.to == "unknown; the command names a.example, b.example"
        assert sent.why == "a command of the skill cooking, bytes not counted"


@pytest.mark.parametrize(
    ("limits", "command", "expected"),
    [
        ({"timeout_s": 0.5}, "sleep 100 & sleep 100", "limit of 0.5 seconds"),
        ({}, "yes", "limit of 10 MB of output"),
        ({"memory_mb": 16}, "dd if=/dev/zero of=/dev/null bs=64M count=1", "memory exhausted"),
    ],
)
async def test_limits(tmp_path, sandbox, limits, command, expected):
    async with running(tmp_path, gesture=True, shell=limits) as rig:
        error = await rig.error("run_command", command=command)
        assert expected in error and len(error) < 17_000


async def test_cancelling_a_command_ends_all_of_its_processes(tmp_path, sandbox):
    command = "setsid flock lock sh -c 'touch held; sleep 100' & wait"
    async with running(tmp_path, gesture=True) as rig:
        await rig.runner.call(call := Call("1", "run_command", {"command": command}), "q")
        await until((rig.paths.workspace / "held").exists)
        rig.runner.cancel(call, "q")
        assert "interrupted" in (await rig.wearer.hears()).text
        with (rig.paths.workspace / "lock").open() as lock:
            await asyncio.wait_for(asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX), 30)


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho No permissions >&2; exit 1"])
async def test_where_no_sandbox_works_nothing_runs(tmp_path, monkeypatch, bwrap):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    async with running(tmp_path, gesture=True) as rig:
        error = await rig.error("run_command", command="echo > ran")
        assert ("No permissions" if bwrap else "not installed") in error
        assert [each.part for each in rig.problems.current] == ["sandbox"]
        assert (rig.wearer.read_backs, list(rig.paths.workspace.iterdir())) == ([], [])


async def test_standing_permission_runs_with_no_shell_and_no_network(tmp_path, sandbox):
    shell = {"allow": ["echo ..."], "allow_online": ["printf *"]}
    async with running(tmp_path, gesture=False, shell=shell) as rig:
        (rig.paths.workspace / "a").touch()
        assert await rig.output("run_command", command="echo * ~ '$HOME'") == "* ~ $HOME\n"
        assert await rig.output("run_command", command="printf hi", network=True) == "hi"
        assert (await rig.toolbox.calls(1))[0].approved_by == "standing permission"
        assert rig.wearer.read_backs == []
        assert "refused" in await rig.error("run_command", command="echo hi", network=True)


@pytest.mark.parametrize(
    ("command", "permitted"),
    [
        ("wc -l 'my notes;1'", True), ("ls", True), ("ls a b", True), ("ls\n", True),
        ("wc -l", False), ("wc -l a b", False), ("wc -c a", False), ("ls -R", False),
        ("./ls", False), ("ls; rm a", False), ("ls a\nrm a", False), ("ls $(rm a)", False),
        ('ls "`rm a`"', False), ("ls > a", False), ("A=b ls", False), ("ls 'a", False),
        (" ", False),
    ],
)  # fmt: skip
def test_a_pattern_matches_word_by_word(command, permitted):
    assert (permitted_argv(command, ["wc -l *", "ls ..."]) is not None) == permitted


@pytest.mark.parametrize(
    "pattern",
    ["", "*", "...", "l? a", "./tool", "/workspace/tool", "/usr/../workspace/tool", "env ...",
     "bash -c *", "/usr/bin/python3.11 *", "python3 mine.py", "sh /skills/../workspace/a", "ls 'a"],
)  # fmt: skip
def test_a_pattern_that_would_permit_anything_is_refused(pattern):
    with pytest.raises(ValidationError):
        ShellSettings(allow=[pattern])
    assert ShellSettings(allow=["python3 /skills/tides/run.py *"])

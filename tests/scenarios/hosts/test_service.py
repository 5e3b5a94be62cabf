"""No real systemd is reached: the programs that would talk to it are fakes, alone on PATH."""

import asyncio
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from types import SimpleNamespace

import pytest

from earsight.config.load import saved_variables
from earsight.config.paths import Paths, bundled
from tests.support.installed import COMMAND, NO_DEVICES, daemon
from tests.support.wearer import until

KEY = 'secret"$key\\'
PROGRAMS = {
    "systemctl": '[ "$2" != "$FAILING" ] || { echo "No medium found" >&2; exit 1; }',
    "loginctl": 'case "$*" in show-user*) echo "Linger=$LINGER" ;; *) [ -n "$AS_ROOT" ] ;; esac',
    "sudo": 'AS_ROOT=1 "$@"',
    "wireplumber": 'echo "Compiled with libwireplumber $WIREPLUMBER"',
}


@pytest.fixture
def host(tmp_path):
    home, programs, log = tmp_path / "100% home", tmp_path / "bin", tmp_path / "log"
    programs.mkdir()
    for name, body in PROGRAMS.items():
        (programs / name).write_text(f'#!/bin/sh\necho "{name} $*" >>{log}\n{body}\n')
        (programs / name).chmod(0o755)

    def service(action, **more):
        log.write_text("")
        env = {"HOME": str(home), "PATH": str(programs), "USER": "pi", "LINGER": "no"} | more
        done = subprocess.run(
            [COMMAND, "service", action], env=env, input="", capture_output=True, text=True
        )
        assert "secret" not in done.stdout + done.stderr + log.read_text()
        return done, log.read_text().splitlines()

    def files():
        return {str(f.relative_to(home / ".config")): f for f in home.rglob("*") if f.is_file()}

    return SimpleNamespace(service=service, files=files, config=home / ".config/earsight")


def complaints_about(unit):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        argv = [shutil.which("systemd-analyze"), "--user", "--generators=no", "verify", unit]
        done = subprocess.run(argv, env=env, capture_output=True, text=True)
    return done.returncode, [line for line in done.stderr.splitlines() if "earsight" in line]


def test_the_bundled_unit_is_valid():
    assert complaints_about(bundled("systemd") / "earsight.service") == (0, [])


@pytest.mark.parametrize(
    ("version", "seat_file"),
    [
        ("0.4.13", "bluetooth.lua.d/80-earsight.lua"),
        ("0.5.8", "wireplumber.conf.d/80-earsight.conf"),
    ],
)
def test_install_and_uninstall(host, version, seat_file):
    done, ran = host.service("install", GEMINI_API_KEY=KEY, WIREPLUMBER=version, HF_HOME="/hf")
    assert done.returncode == 0, done.stderr
    unit, key = (host.files()[n] for n in ("systemd/user/earsight.service", "earsight/environment"))
    assert f"wireplumber/{seat_file}" in host.files() and len(host.files()) == 3
    assert key.stat().st_mode & 0o777 == 0o600 and "secret" not in unit.read_text()
    assert f"EnvironmentFile={key}\n".replace("%", "%%") in unit.read_text()
    assert '"HF_HOME=/hf"' in unit.read_text()
    assert "sudo loginctl --no-ask-password enable-linger pi" in ran and "+ sudo" in done.stderr
    assert ran[-2:] == [
        f"systemctl --user {verb} earsight.service" for verb in ("enable", "restart")
    ]

    key.chmod(0o644)
    assert host.service("install", LINGER="yes", WIREPLUMBER=version)[0].returncode == 0
    assert key.stat().st_mode & 0o777 == 0o600
    assert key.read_text().splitlines()[1:] == ['GEMINI_API_KEY="secret\\"$key\\\\"']
    assert complaints_about(unit) == (0, [])

    done, ran = host.service("uninstall", LINGER="yes")
    assert ran[0] == "systemctl --user disable --now earsight.service"
    assert any("disable-linger pi" in line for line in ran) and host.files() == {}


@pytest.mark.parametrize("is_link", [False, True])
def test_what_the_user_wrote_in_the_environment_file_outlives_the_service(host, tmp_path, is_link):
    own = "# From the shop\nGEMINI_API_KEY=secret-own\n\nTIDE_KEY='a b'\n"
    host.config.mkdir(parents=True)
    file = host.config / "environment"
    if is_link:
        file.symlink_to(tmp_path / "dotfile")
    file.write_text(own)
    assert host.service("uninstall")[0].stdout == "It was not installed.\n"
    assert file.read_text() == own

    for key in "secret-first", "secret-second":
        assert host.service("install", GEMINI_API_KEY=key)[0].returncode == 0
        saved = saved_variables(Paths(host.config, host.config))
        assert saved == {"GEMINI_API_KEY": key, "TIDE_KEY": "a b"}
    file.write_text(file.read_text() + "LATER=1\n")
    assert f"Kept {file}" in host.service("uninstall")[0].stdout
    assert (file.read_text(), file.is_symlink()) == (own + "LATER=1\n", is_link)


def test_lines_that_only_a_shell_reads_are_put_so_that_systemd_does(host):
    host.config.mkdir(parents=True)
    (file := host.config / "environment").write_bytes(
        b"\xef\xbb\xbfexport GEMINI_API_KEY=secret-own # mine\r\nROOM=hall"
    )
    assert host.service("install")[0].returncode == 0
    assert file.read_bytes() == b"# mine\nGEMINI_API_KEY=secret-own\nROOM=hall\n"


def test_the_service_keeps_every_proxy_and_certificate_setting_of_the_shell(host):
    proxies = "HTTP_PROXY", "https_proxy", "ALL_PROXY", "WSS_PROXY", "SOCKS_PROXY", "NO_PROXY"
    variables = dict.fromkeys([*proxies, "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"], "set")
    variables["GEMINI_API_KEY"] = "secret-key"
    assert host.service("install", **variables)[0].returncode == 0
    assert saved_variables(Paths(host.config, host.config)) == variables


def test_lingering_that_was_on_before_is_left_on(host):
    _, installing = host.service("install", GEMINI_API_KEY=KEY, LINGER="yes")
    _, uninstalling = host.service("uninstall", LINGER="yes")
    assert uninstalling and not any("-linger" in line for line in installing + uninstalling)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "set GEMINI_API_KEY"),
        ({"GEMINI_API_KEY": "secret\nX=1"}, "line break"),
        ({"GEMINI_API_KEY": KEY, "FAILING": "show-environment"}, "No medium found"),
        ({"GEMINI_API_KEY": KEY, "PATH": "/nowhere"}, "no systemd"),
        ({"GEMINI_API_KEY": KEY, "SUDO_USER": "pi"}, "without sudo"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(host, variables, cause):
    done, _ = host.service("install", **variables)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and cause in line and host.files() == {}


@pytest.fixture
async def told(monkeypatch):
    """What systemd's socket has been sent."""
    messages, name = [], f"earsight-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(f"\0{name}")
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        asyncio.get_running_loop().add_reader(notify, lambda: messages.append(notify.recv(99)))
        yield messages
        asyncio.get_running_loop().remove_reader(notify)


async def test_the_command_says_when_it_is_ready_and_when_it_stops(gemini, home, told):
    async with daemon(home, *NO_DEVICES, env={"WATCHDOG_USEC": "400000"}):
        await until(lambda: b"WATCHDOG=1" in told)
    await until(lambda: b"STOPPING=1" in told)
    assert told[0] == b"READY=1"


@pytest.mark.fast_clock
async def test_the_watchdog_starves_on_a_stuck_loop_but_not_on_absent_glasses(
    wear, told, monkeypatch
):
    async def pings_in(seconds):
        told.clear()
        await asyncio.sleep(seconds)
        return told.count(b"WATCHDOG=1")

    monkeypatch.setenv("WATCHDOG_USEC", "8000000")
    stuck = asyncio.Future()
    async with wear("listen.mode=push") as wearer:
        wearer.glasses.in_range = False
        assert await pings_in(16) >= 7 and "mic" in await wearer.problems()

        async def never_returns(seconds):
            while not stuck.done():  # a driver that swallows its cancellation
                with suppress(asyncio.CancelledError):
                    await asyncio.shield(stuck)
            raise OSError

        wearer.glasses.read, wearer.glasses.in_range = never_returns, True
        await asyncio.sleep(10)
        pings = await pings_in(16)
        stuck.set_result(None)
        assert pings == 0 and await pings_in(4)

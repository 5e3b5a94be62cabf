import asyncio
import logging
import os
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import pytest

from earsight.events import Problem
from earsight.types import Image
from tests.fakes.proxy import proxy_to
from tests.support.tools import running, until

SERVER = str(Path(__file__).parents[2] / "fakes" / "mcp_server.py")


def house(*args, **settings):
    return {"house": {"command": sys.executable, "args": [SERVER, *args], **settings}}


def names(rig):
    return [each.name for each in rig.runner.declarations()]


def sent_to(rig, server):
    return [s for s in rig.sent if (s.to, s.why) == ("127.0.0.1", f"MCP server {server}")]


async def test_tools_over_stdio_ask_first_and_take_untidy_arguments(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "key-for-this-test")
    tools = {"house_die": {"policy": "deny"}, "house_fial": {"policy": "deny"}}
    async with running(tmp_path, True, mcp=house(env={"ROOM": "hall"}), tools=tools) as rig:
        await until(lambda: "house_set_lamps" in names(rig))
        assert "house_die" not in names(rig)
        (problem,) = rig.problems.current
        assert "tools.house_fial" in problem.message and "house_fail" in problem.fix

        lamps = [{"room": "hall", "level": "3"}]
        output = await rig.output("house_set_lamps", lamps=lamps, grid=["1,2"], extra='{"a": 1}')
        assert output == "[[('hall', 3)], [[1, 2]], {'a': 1}]"
        assert rig.wearer.read_backs[0].startswith("May I use house set lamps: lamps")
        assert "lamps[0].room is missing" in await rig.error("house_set_lamps", lamps=[{}])
        assert "The fuse has blown" in await rig.error("house_fail")
        assert "The door is locked" in await rig.error("house_refuse")
        assert await rig.output("house_variable", name="ROOM") == "hall"
        assert await rig.output("house_variable", name="GEMINI_API_KEY") == "unset"

        assert (await rig.call("house_chart", "q")).pending
        assert "repeat the call" in (await rig.wearer.hears()).detail
        chart = await rig.call("house_chart", "q")
        assert chart.images == [Image(b"\x89PNG a chart")]
        assert "1 of its pictures cannot be shown" in chart.response["output"]
        pid = int(await rig.output("house_pid"))
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize(("fault", "said"), [("die", "has stopped"), ("hang", "does not answer")])
async def test_a_server_that_dies_or_hangs_is_a_problem_and_is_restarted(tmp_path, fault, said):
    async with running(tmp_path, mcp=house(policy="allow", timeout_s=4)) as rig:
        await until(lambda: "house_pid" in names(rig))
        first = await rig.output("house_pid")
        assert "may or may not" in await rig.error(f"house_{fault}")
        await until(lambda: any(isinstance(e, Problem) and said in e.message for e in rig.events))
        await until(lambda: not rig.problems.current)
        assert await rig.output("house_pid") != first


async def test_a_server_that_cannot_start_harms_nothing_else(tmp_path):
    async with running(tmp_path, mcp={"house": {"command": str(tmp_path / "absent")}}) as rig:
        (problem,) = await until(lambda: rig.problems.current)
        assert problem.message == "The MCP server house cannot start: No such file or directory."
        await rig.output("set_timer", seconds=600)


async def test_a_hundred_tools_are_found_by_search_and_keep_their_own_policies(tmp_path):
    tools = {"house_sensor_7": {"policy": "deny"}, "call_tool": {"policy": "allow"}}
    async with running(tmp_path, True) as rig:
        without = rig.prompt_size()
    async with running(tmp_path, True, mcp=house("--many", "100"), tools=tools) as rig:
        await until(lambda: "find_tools" in names(rig))
        assert rig.prompt_size() < without + 600 and "house" in rig.runner.briefing()
        best, *_ = await rig.output("find_tools", query="sensor 42")
        assert (best["name"], best["parameters"]["required"]) == ("house_sensor_42", ["name"])
        assert await rig.output("call_tool", name=best["name"], arguments='{"name":"X"}') == "unset"
        assert rig.wearer.read_backs[0].startswith("May I use house sensor 42:")
        assert "forbid" in await rig.error(
            "call_tool", name="house_sensor_7", arguments={"name": 1}
        )


async def test_streamable_http_sends_its_headers_and_logs_no_key(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    port_file = tmp_path / "port"
    with subprocess.Popen([sys.executable, SERVER, "--http", port_file]) as server:
        try:
            port = await until(lambda: port_file.exists() and port_file.read_text())
            url = f"http://127.0.0.1:{port}/mcp?key=hunter2"
            headers = {"Authorization": "Bearer token-of-the-fake"}
            mcp = {"house": {"url": url, "headers": headers}, "locked": {"url": url}}
            async with running(tmp_path, True, mcp=mcp) as rig:
                await until(lambda: "house_pid" in names(rig) and rig.problems.current)
                assert await rig.output("house_pid") == str(server.pid)
                assert [each.part for each in rig.problems.current] == ["mcp.locked"]
                assert "status 401" in rig.problems.current[0].message
                assert any(each.bytes for each in sent_to(rig, "house"))
                server.kill()
                await rig.error("house_pid")
                await until(lambda: len(rig.problems.current) == 2)
                assert "hunter2" not in caplog.text + repr(rig.events)
        finally:
            server.kill()


async def test_a_remote_server_is_reached_through_a_proxy_or_names_it(tmp_path, monkeypatch):
    for name in "http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    port_file = tmp_path / "port"
    with subprocess.Popen([sys.executable, SERVER, "--http", port_file]) as server:
        try:
            port = await until(lambda: port_file.exists() and port_file.read_text())
            headers = {"Authorization": "Bearer token-of-the-fake"}
            mcp = {"house": {"url": f"http://127.0.0.1:{port}/mcp", "headers": headers}}
            async with proxy_to(port, "socks") as proxy:
                monkeypatch.setenv("all_proxy", f"socks://{proxy.address}/")
                async with running(tmp_path, True, mcp=mcp) as rig:
                    await until(lambda: "house_pid" in names(rig))
                assert proxy.hosts
            monkeypatch.setenv("all_proxy", f"ftp://{proxy.address}/")
            async with running(tmp_path, True, mcp=mcp) as rig:
                (problem,) = await until(lambda: rig.problems.current)
            assert "proxy" in problem.message and problem.fix.startswith("Set all_proxy")
        finally:
            server.kill()


async def test_a_server_on_the_older_sse_transport_works_across_its_restart(tmp_path):
    @asynccontextmanager
    async def serving(port):
        (port_file := tmp_path / "port").write_text("")
        argv = [sys.executable, SERVER, "--http", port_file, "--sse", port]
        with subprocess.Popen(argv) as server:
            try:
                yield await until(port_file.read_text), str(server.pid)
            finally:
                server.kill()

    async with AsyncExitStack() as stack:
        async with serving("0") as (port, pid):
            headers = {"Authorization": "Bearer token-of-the-fake"}
            old = {"url": f"http://127.0.0.1:{port}/sse", "headers": headers}
            rig = await stack.enter_async_context(running(tmp_path, True, mcp={"old": old}))
            await until(lambda: "old_pid" in names(rig))
            assert await rig.output("old_pid") == pid
            assert any(each.bytes for each in sent_to(rig, "old"))
        async with serving(port) as (_, pid):
            assert await rig.output("old_pid") == pid
            assert not any(isinstance(each, Problem) for each in rig.events)


@pytest.mark.fast_clock
async def test_an_idle_remote_server_is_sent_nothing_and_a_lapsed_session_is_renewed(tmp_path):
    from tests.fakes.mcp_server import TOKEN, http_server

    server, listener = http_server(), socket.create_server(("127.0.0.1", 0))
    serving = asyncio.create_task(server.serve([listener]))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp?old"
    old = {"url": url, "headers": {"Authorization": f"Bearer {TOKEN}"}, "policy": "allow"}
    try:
        async with running(tmp_path, mcp={"old": old}) as rig:
            await asyncio.sleep(1)
            at_start = len(rig.sent)
            await asyncio.sleep(100)
            assert len(rig.sent) == at_start
            await rig.output("old_pid")
            assert len((await rig.call("old_screenshot")).images[0].data) > 2_000_000
            assert not any(isinstance(each, Problem) for each in rig.events)
    finally:
        server.should_exit = True
        await serving


@pytest.mark.parametrize("after_s", [0, 0.05, 0.5])
async def test_the_toolbox_can_be_stopped_while_a_server_starts(tmp_path, after_s):
    async def start():
        async with running(tmp_path, mcp=house()):
            await asyncio.Event().wait()

    before = asyncio.all_tasks()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(start(), after_s)
    assert asyncio.all_tasks() == before


def test_the_mcp_package_is_not_loaded_until_a_server_is_set_up():
    check = "import sys, earsight.tools.toolbox; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0

"""Permissions that name arguments, and the recipe that rests on them."""

import asyncio
import os
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from earsight.toolkit import Effect, tool
from tests.support import servers
from tests.support.tools import running, until

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")


async def home_HassTurnOn(  # noqa: N802
    name: str = "", area: str = "", domain: tuple[str, ...] = (), level: int = 0
) -> str:
    """Turn on."""
    return "On."


@pytest.mark.parametrize(
    ("arguments", "runs"),
    [
        ({"name": "desk Lamp"}, True),
        ({"name": "Kitchen light", "domain": ["light"]}, True),
        ({"area": "Hall", "level": 7}, True),
        ({"area": "Hall"}, True),
        ({"name": "Front door"}, False),
        ({"name": "Desk lamp 2"}, False),
        ({"name": "*"}, False),
        ({"name": "Desk lamp", "area": "Hall"}, False),
        ({"name": "Desk lamp", "domain": ["light", "lock"]}, False),
        ({"domain": ["light"]}, False),
        ({"level": 7}, False),
        ({}, False),
    ],
)
async def test_only_the_named_arguments_run_unasked(home, arguments, runs):
    tools = servers.how_to("mcp.home", {})["tools"]
    tools["home_HassTurnOn"]["allow"].append({"area": "Hall", "level": "*"})
    more = [tool(home_HassTurnOn, Effect.OUTSIDE)]
    async with running(home, False, more=more, tools=tools) as rig:
        assert ("output" in await rig.finish("home_HassTurnOn", **arguments)) == runs
        assert bool(rig.wearer.read_backs) != runs


async def test_a_certificate_that_is_not_trusted_is_named(home, tmp_path):
    server = TestServer(web.Application())
    await server.start_server(ssl=servers.Authority(tmp_path).context())
    async with server, running(home, mcp={"home": {"url": str(server.make_url("/"))}}) as rig:
        (problem,) = await until(lambda: rig.problems.current)
    assert "certificate that is not valid" in problem.message and "#certificates" in problem.fix


@pytest.mark.fast_clock
async def test_a_refused_token_is_not_tried_often(home, sites):
    site, _ = sites
    site.pages["/"] = {"status": 401}
    async with running(home, mcp={"home": {"url": site.url()}}) as rig:
        await until(lambda: rig.problems.current)
        tries = len(site.asked)
        await asyncio.sleep(290)
        assert len(site.asked) == tries
        await asyncio.sleep(20)
        assert len(site.asked) == 2 * tries


@pytest.mark.skipif(not PYTHON, reason="set HOME_ASSISTANT_PYTHON to a Python that has it")
async def test_the_recipe_with_the_real_home_assistant(home, tmp_path):
    address = f"127.0.0.1:{(port := servers.free_port())}"
    script = Path(servers.__file__).with_name("home_assistant.py")
    process = await asyncio.create_subprocess_exec(
        PYTHON, "-P", script, tmp_path, str(port), stdout=asyncio.subprocess.PIPE
    )

    def recipe(token, path="/api/mcp"):
        changes = {"homeassistant.local:8123/api/mcp": address + path, "TOKEN": token}
        return servers.how_to("mcp.home", changes)

    async def states():
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http:
            found = await (await http.get(f"http://{address}/api/states")).json()
        found = {each["entity_id"]: each["state"] for each in found}
        return found["light.desk_lamp"], found["light.nursery_light"], found["lock.front_door"]

    try:
        token = (await process.stdout.readline()).decode().strip()
        async with running(home, False, **recipe(token)) as rig:
            assert not rig.problems.current
            await rig.output("home_HassTurnOn", name="desk lamp")
            await rig.output("home_HassTurnOn", name="Desk lamp", domain=["light"])
            assert not rig.wearer.read_backs
            await rig.error("home_HassTurnOn", name="Nursery light")
            await rig.error("home_HassTurnOn", domain=["light"])
            await rig.error("home_HassTurnOff", name="Front door")
            assert len(rig.wearer.read_backs) == 3
            assert await states() == ("on", "off", "locked")
            rig.wearer.gesture = True
            await rig.output("home_HassTurnOff", name="Front door")
            assert await states() == ("on", "off", "unlocked")
            assert rig.sent and token not in str(rig.events)
        wrong = {"refuses the password": recipe("wrong"), "nothing at": recipe(token, "/mcp")}
        for cause, settings in wrong.items():
            async with running(home, **settings) as rig:
                assert cause in rig.problems.current[0].message
    finally:
        process.kill()
        await process.wait()

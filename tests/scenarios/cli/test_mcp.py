"""`earsight mcp`, set up as the manual says, and driven by the `mcp` package's client."""

import asyncio
import base64
import json

import mcp
import pytest
from mcp.shared.exceptions import MCPError

from tests.support import media
from tests.support.docs import ROOT, blocks
from tests.support.installed import COMMAND, daemon, earsight


async def test_an_agent_sees_and_speaks_until_it_is_revoked(gemini, home, tmp_path):
    async def open_requests():
        while not (items := (await owner.get("/v1/approvals"))["items"]):
            await asyncio.sleep(0.05)
        return items

    (picture := tmp_path / "view.jpg").write_bytes(media.picture("TEA"))
    devices = "--mic", "none", "--speaker", "none", "--camera", f"file:{picture}"
    (example,) = blocks(ROOT / "docs/how-to/connect-agents.md", "json")
    entry = json.loads(example)["mcpServers"]["earsight"]
    async with daemon(home, *devices) as owner:
        token = (await earsight(home, "tokens", "add", "Claw", "--scope", "agent")).out.strip()
        env = dict.fromkeys(entry["env"], token) | {"EARSIGHT_HOME": str(home)}
        server = mcp.StdioServerParameters(command=str(COMMAND), args=entry["args"], env=env)
        async with mcp.Client(server) as agent:
            tools = {each.name: each.input_schema for each in (await agent.list_tools()).tools}
            assert {"look", "say", "ask", "timers", "read_list", "recall"} <= tools.keys()
            assert tools["say"]["required"] == ["text"]

            assert not (await agent.call_tool("say", {"text": "Hello."})).is_error
            assert "500" in (await agent.call_tool("say", {"text": "a" * 501})).content[0].text
            await agent.call_tool("add_to_list", {"list": "shopping", "item": "eggs"})
            assert await owner.items("shopping") == ["eggs"]
            deaf = await agent.call_tool("ask", {"question": "Tea?"})
            assert deaf.is_error and "earsight models" in deaf.content[0].text

            look = asyncio.create_task(agent.call_tool("look"))
            (request,) = await open_requests()
            await owner.request("POST", f"/v1/approvals/{request['id']}", json={"approve": True})
            assert base64.b64decode((await look).content[1].data).startswith(b"\xff\xd8")

            assert token not in json.dumps(await owner.get("/v1/tokens"))
            await owner.request("DELETE", "/v1/tokens/Claw")
            assert "revoked" in (await agent.call_tool("timers")).content[0].text
            with pytest.raises(MCPError, match="earsight tokens add"):
                await agent.list_tools()

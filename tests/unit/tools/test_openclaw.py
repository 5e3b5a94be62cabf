import base64
import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from earsight.config.paths import Paths
from earsight.config.tools import ToolboxSettings
from earsight.events import Sent
from earsight.tools.skills.discovery import survey_skills
from tests.fakes.openclaw import TOKEN, Gateway, real_gateway
from tests.support.tools import running, until


@pytest.fixture
async def gateway():
    gateway = Gateway()
    async with gateway.server:
        yield gateway


@pytest.fixture
def package():
    if not (path := os.environ.get("OPENCLAW_PACKAGE")):
        pytest.skip("set OPENCLAW_PACKAGE to an installed node_modules/openclaw, which is 650 MB")
    return Path(path)


async def test_the_request_goes_with_what_was_in_view_when_it_was_made(tmp_path, gateway):
    gateway.may_answer.clear()
    async with running(tmp_path, openclaw={"url": gateway.url, "token": TOKEN}) as rig:
        assert (await rig.call("ask_openclaw", request="Send this to Sam.")).pending
        (request,) = await until(rig.approvals.open_requests)
        assert request.action == "ask OpenClaw, with a picture: Send this to Sam."
        rig.camera.scene = b"something private"
        rig.approvals.decide(request.id, True, "endpoint")
        (sent,) = await until(lambda: gateway.requests)
        text, image = sent["messages"][0]["content"]
        assert text["text"] == "Send this to Sam."
        assert base64.b64decode(image["image_url"]["url"].split(",")[1]) == b"a door"
        gateway.may_answer.set()
        assert "Sent to Sam." in (await rig.wearer.hears()).detail
        assert rig.sent == [Sent("127.0.0.1", "OpenClaw", len(json.dumps(sent)), frames=1)]


@pytest.mark.parametrize("policy", ["deny", "allow"])
async def test_no_picture_goes_if_looking_is_denied_or_fails(tmp_path, gateway, policy):
    openclaw = {"url": gateway.url, "token": TOKEN}
    async with running(
        tmp_path, True, openclaw=openclaw, tools={"look": {"policy": policy}}
    ) as rig:
        if policy == "allow":
            rig.camera.scene = None
        assert await rig.output("ask_openclaw", request="Hello") == "Sent to Sam."
    assert {part["type"] for part in gateway.requests[0]["messages"][0]["content"]} == {"text"}


@pytest.mark.parametrize(
    ("wrong", "fix"), [({"token": "wrong"}, "openclaw.token"), ({"agent": "x"}, "openclaw.agent")]
)
async def test_a_wrong_setting_is_a_problem_with_its_fix(tmp_path, gateway, wrong, fix):
    async with running(
        tmp_path, True, openclaw={"url": gateway.url, "token": TOKEN} | wrong
    ) as rig:
        await rig.error("ask_openclaw", request="Hello")
        assert fix in rig.problems.current[0].fix


async def test_a_gateway_that_is_switched_off_or_gone_is_a_problem(tmp_path, gateway):
    async with running(tmp_path, True, openclaw={"url": gateway.url, "token": TOKEN}) as rig:
        gateway.enabled = False
        await rig.error("ask_openclaw", request="Hello")
        assert "chatCompletions.enabled" in rig.problems.current[0].fix
        gateway.enabled = True
        await rig.output("ask_openclaw", request="Hello")
        assert rig.problems.current == []
        await gateway.server.close()
        assert "cannot be reached" in await rig.error("ask_openclaw", request="Hello")


async def test_a_run_that_is_cut_off_is_not_said_to_have_done_nothing(tmp_path, gateway):
    gateway.may_answer.clear()
    openclaw = {"url": gateway.url, "token": TOKEN, "timeout_s": 0.2}
    async with running(tmp_path, True, openclaw=openclaw) as rig:
        assert "may have done part of it" in await rig.error("ask_openclaw", request="Hello")


async def test_the_real_gateway_passes_on_the_request_and_the_picture(tmp_path, package):
    async with real_gateway(package, tmp_path / "openclaw") as (url, asked_of_model):
        async with running(tmp_path, True, openclaw={"url": url, "token": TOKEN}) as rig:
            rig.camera.scene = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()
            assert await rig.output("ask_openclaw", request="Send this to Sam") == "Sent to Sam."
            assert "Send this to Sam" in asked_of_model[0] and "data:image/" in asked_of_model[0]
        async with running(tmp_path, True, openclaw={"url": url, "token": "wrong"}) as rig:
            assert "refuses the token" in await rig.error("ask_openclaw", request="Hello")


async def test_the_real_gateway_with_its_endpoint_off_is_recognised(tmp_path, package):
    async with (
        real_gateway(package, tmp_path / "openclaw", chat_enabled=False) as (url, _),
        running(tmp_path, True, openclaw={"url": url, "token": TOKEN}) as rig,
    ):
        assert "switched off" in await rig.error("ask_openclaw", request="Hello")


def test_the_skills_of_the_real_package_all_load(tmp_path, package):
    root = package / "skills"
    found = survey_skills(ToolboxSettings(skills={"folders": [root]}), Paths(tmp_path, tmp_path))
    theirs = {each.id: each for each in found if Path(each.folder).is_relative_to(root.resolve())}
    assert len(theirs) == len(list(root.glob("*/SKILL.md"))) > 40
    assert all(each.description for each in theirs.values())
    assert "the system darwin" in theirs["apple-notes"].lacks

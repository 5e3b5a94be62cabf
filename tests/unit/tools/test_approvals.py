import asyncio

import pytest

from earsight.devices.peripherals import Inputs
from earsight.events import Bus
from earsight.tools.approval import ApprovalClosed, ApprovalOpened, Approvals
from earsight.types import Action, Verdict
from tests.support.tools import Wearer

HOW_TO = Inputs(button=True).how_to
pytestmark = pytest.mark.fast_clock


async def ask(approvals, command="ls"):
    action = Action("run a command", command)
    asking = asyncio.create_task(approvals.ask("run_command", {"command": command}, action))
    await asyncio.sleep(1)
    return asking


@pytest.mark.parametrize("gesture", [True, False])
async def test_a_gesture_decides(gesture):
    wearer = Wearer(gesture)
    assert await (await ask(Approvals(wearer, Bus(), HOW_TO))) == Verdict(gesture, "gesture")
    assert wearer.read_backs == ["May I run a command: ls? Double tap to approve."]


async def test_with_no_gesture_it_stays_open_for_two_minutes_and_then_refuses():
    approvals = Approvals(Wearer(), Bus(), HOW_TO)
    asking = await ask(approvals)
    await asyncio.sleep(118)
    (request,) = approvals.open_requests()
    await asyncio.sleep(2)
    assert not asking.result().approved
    assert not approvals.decide(request.id, True, "endpoint")


async def test_the_endpoint_decides_once_and_withdraws_the_read_back():
    wearer, bus, events = Wearer(False), Bus(), []
    wearer.listening.clear()
    approvals = Approvals(wearer, bus, HOW_TO)
    with bus.subscribed(events.append):
        asking = await ask(approvals)
        (request,) = approvals.open_requests()
        assert approvals.decide(request.id, True, "endpoint")
        assert not approvals.decide(request.id, False, "endpoint")
        assert await asking == Verdict(True, "endpoint")
    wearer.listening.set()
    await asyncio.sleep(1)
    assert wearer.read_backs == []
    assert events == [
        ApprovalOpened(request.id, "run_command", "run a command: ls"),
        ApprovalClosed(request.id, True, "endpoint"),
    ]


async def test_an_action_too_long_to_read_cannot_be_approved_by_a_gesture():
    wearer = Wearer(True)
    approvals = Approvals(wearer, Bus(), HOW_TO)
    asking = await ask(approvals, "a;" * 100)
    assert wearer.read_backs == []
    assert "too long to read out" in wearer.heard[0].text
    (request,) = approvals.open_requests()
    assert request.action.endswith("a;" * 100)
    approvals.decide(request.id, True, "endpoint")
    assert (await asking).approved


async def test_open_requests_are_bounded_and_a_withdrawn_one_makes_room():
    approvals = Approvals(Wearer(), Bus(), HOW_TO)
    waiting = [await ask(approvals) for _ in range(8)]
    assert not (await (await ask(approvals))).approved
    waiting.pop().cancel()
    waiting.append(await ask(approvals, "pwd"))
    assert [each.arguments["command"] for each in approvals.open_requests()] == ["ls"] * 7 + ["pwd"]
    await asyncio.wait(waiting)

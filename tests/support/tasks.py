"""Ways to start a task and to wait for it, through the endpoint and through the model."""

import asyncio
import json

from tests.fakes.glasses import now
from tests.fakes.interactions import answers
from tests.fakes.live import calls
from tests.support.wearer import until

PRICE = "It is cheapest at Aldo, for 4 euros."


async def post(client, path, **body):
    status, answer = await client.request("POST", path, json=body)
    assert status == 200, answer
    return answer


async def start(client, request="Find the best price.", **more):
    return (await post(client, "/v1/tasks", request=request, **more))["id"]


async def reached(client, id, condition, timeout=120):
    deadline = now() + timeout
    while not condition(task := await client.get(f"/v1/tasks/{id}")):
        assert now() < deadline, task
        await asyncio.sleep(0.25)
    return task


async def ended(client, id, timeout=120):
    return await reached(client, id, lambda t: t["status"] not in ("waiting", "running"), timeout)


async def finish(client, request="Find the best price.", **more):
    return await ended(client, await start(client, request, **more))


async def model_calls(gemini, wearer, tool, **arguments):
    """Have the Live model make a call, once all is quiet, and return the call's response."""
    await asyncio.sleep(0.5)
    await until(lambda: wearer.state not in ("thinking", "speaking"))
    gemini.script.append(calls(tool, arguments))
    before = len(gemini.responses)
    status, answer = await wearer.type("Please.")
    assert status == 200, answer
    return gemini.responses[before]["response"]


async def double_taps_after_the_read_back(wearer):
    await wearer.reaches("confirming")
    await asyncio.sleep(1)
    await until(lambda: now() > wearer.glasses.writes[-1][0] + 1)
    await wearer.press("double_tap")


def relayed(gemini, words):
    """How many times the Live model was asked to tell the wearer these words."""
    return sum(words in (turn.text or "") for turn in gemini.turns)


def result_of(held):
    (step,) = held.request["input"]
    return json.loads(step["result"][0]["text"])


def shot(lines, problem="none", language="en"):
    return answers(json.dumps({"lines": lines, "problem": problem, "language": language}))

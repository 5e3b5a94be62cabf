"""The client against the real service's recorded replies, and against the SDK's own requests."""

import json
import re
import time
from email.utils import formatdate

import pytest
import yaml
from aiohttp import web
from google import genai
from google.genai import types

from earsight.config.settings import Settings
from earsight.events import Bus, Usage
from earsight.gemini.interactions import (
    InteractionError,
    InteractionRequest,
    InteractionStatus,
    Media,
    Reason,
)
from earsight.gemini.interactions.client import GeminiInteractions
from earsight.types import Call, Declaration, Image, Result
from tests.fakes.interactions import answers, error
from tests.support import media
from tests.support.shared import recording

pytestmark = pytest.mark.fast_clock

QUESTION = InteractionRequest("answer", text="Well?")


def replies_in(file):
    """(status, body) for each, with a stream in its framing."""
    text = file.read_text()
    if file.name.endswith(".chunks.txt"):
        yield 200, "".join(f"data: {line}\n\n" for line in text.splitlines() if line)
    elif file.parent.name == "vercel-ai":
        yield 200, text
    elif file.parent.name == "rig":
        yield from ((d["then"]["status"], d["then"]["body"]) for d in yaml.safe_load_all(text))
    elif file.parent.name == "openinference":
        for each in yaml.safe_load(text)["interactions"]:
            yield each["response"]["status"]["code"], each["response"]["body"]["string"]
    else:
        for response in (entry["response"] for entry in json.loads(text)["entries"]):
            body = response["body"]
            framed = "".join(f"{chunk}\n\n" for chunk in body.get("chunks", []))
            yield response["status"], framed or json.dumps(body["value"])


def serve(google, status, body):
    kind = "application/json" if body.startswith("{") else "text/event-stream"
    google.trouble["create"].append(web.Response(status=status, text=body, content_type=kind))


async def play(google, name):
    ((status, body),) = replies_in(recording(f"interactions/{name}"))
    serve(google, status, body)
    return await GeminiInteractions(Settings(), Bus()).create(QUESTION)


async def test_every_recording_plays_through_the_client(google):
    phases = {
        "completed": InteractionStatus.DONE,
        "requires_action": InteractionStatus.CALLING,
        "incomplete": InteractionStatus.CAPPED,
        "in_progress": InteractionStatus.WORKING,
    }
    files = [file for file in recording("interactions").glob("*/*") if file.name != "LICENSE"]
    assert len(files) >= 23
    for file in files:
        for status, body in replies_in(file):
            bus, seen = Bus(), []
            serve(google, status, body)
            with bus.subscribed(seen.append):
                asking = GeminiInteractions(Settings(), bus).create(QUESTION)
                if status != 200:
                    with pytest.raises(InteractionError, match="does not support background"):
                        await asking
                    continue
                reply = await asking
            assert reply.phase is phases[re.findall(r'"status": ?"(\w+)"', body)[-1]], file
            assert len(reply.calls) == len(re.findall(r'"type": ?"function_call"', body)), file
            assert bool(reply.text) == (
                reply.phase in (InteractionStatus.DONE, InteractionStatus.CAPPED)
            ), file
            usages = [event for event in seen if isinstance(event, Usage)]
            tokens_in = re.findall(r'"total_(?:input|tool_use)_tokens": ?(\d+)', body)
            assert sum(usage.input_tokens for usage in usages) == sum(map(int, tokens_in)), file


async def test_recorded_calls_sources_and_thoughts_come_out_right(google):
    twice = await play(google, "rig/interactions_same_tool_twice.yaml")
    assert [call.arguments for call in twice.calls] == [{"x": 2, "y": 3}, {"x": 10, "y": 20}]
    poem = await play(google, "rig/streaming_interaction.yaml")
    assert "\nWhere metal yields" in poem.text
    thinking = await play(google, "rig/interactions_thinking_stream.yaml")
    assert thinking.progress and thinking.progress not in thinking.text
    for name, site in ("json", "marketingprofs.com"), ("chunks.txt", "coaio.com"):
        search = await play(google, f"vercel-ai/google-search.{name}")
        assert search.sources[0].title == site and "<style>" not in search.text


@pytest.mark.parametrize("body", ["{", '{"status": []}', "{}", 'data: {"event_type"\n\n'])
async def test_a_reply_that_cannot_be_read_leaves_the_create_in_doubt(google, body):
    serve(google, 200, body)
    with pytest.raises(InteractionError) as failure:
        await GeminiInteractions(Settings(), Bus()).create(QUESTION)
    assert failure.value.reason is Reason.IN_DOUBT


async def test_an_error_in_a_stream_fails_it(google):
    serve(google, 200, 'data: {"event_type":"error","error":{"code":"safety"}}\r\n\r\n')
    reply = await GeminiInteractions(Settings(), Bus()).create(QUESTION)
    assert (reply.phase, reply.error) == (InteractionStatus.FAILED, "safety")


async def streamed(google, *events):
    serve(google, 200, "".join(f"data: {json.dumps(event)}\n\n" for event in events))
    bus, seen = Bus(), []
    with bus.subscribed(seen.append):
        reply = await GeminiInteractions(Settings(), bus).create(QUESTION)
    return reply, sum(event.usd for event in seen if isinstance(event, Usage))


async def test_a_stream_may_take_any_shape_that_the_sdks_types_allow(google):
    whole = {"status": "completed", "steps": answers("Yes.").steps}
    reply, _ = await streamed(google, {"event_type": "interaction.completed", "interaction": whole})
    assert (reply.phase, reply.text) == (InteractionStatus.DONE, "Yes.")
    assert (await streamed(google, {"event_type": "error"}))[0].phase is InteractionStatus.FAILED

    search = {"type": "google_search_call"}
    queries = search | {"arguments": {"queries": ["a", "b", "b", ""]}}
    for counts, searches in ([], 2), ([{"type": "google_search", "count": 5}], 5):
        usage = {"total_input_tokens": 1, "grounding_tool_count": counts}
        reply, usd = await streamed(
            google,
            {"event_type": "step.start", "index": 0, "step": search},
            {"event_type": "step.delta", "index": 0, "delta": queries},
            {"event_type": "interaction.status_update", "status": "incomplete", "usage": usage},
        )
        assert (reply.phase, usd) == (
            InteractionStatus.CAPPED,
            pytest.approx(0.014 * searches, rel=0.01),
        )


async def test_the_wait_comes_from_a_date_or_else_from_the_quotas_reset(google):
    async def wait_after(response):
        google.trouble["create"].append(response)
        with pytest.raises(InteractionError) as failure:
            await GeminiInteractions(Settings(), Bus()).create(QUESTION)
        return failure.value.wait_s

    date = formatdate(time.time() + 600, usegmt=True)
    assert 500 < await wait_after(error(429, "too_many_requests", **{"Retry-After": date})) <= 600
    assert await wait_after(error(429, "too_many_requests", **{"Retry-After": "soon"})) == 0
    reset = await wait_after(error(429, "quota_exceeded")) + time.time()
    assert time.gmtime(reset).tm_hour == 8


async def test_the_sdk_knows_each_request_and_sends_it_alike(google):
    jpeg = media.picture("MILK")
    look = Declaration("look", "See.", {"type": "OBJECT", "properties": {"a": {"type": "STRING"}}})
    requests = [
        InteractionRequest(
            "think", "Be brief.", "Go.", [Media(jpeg)], "https://youtu.be/a", web=True
        ),
        InteractionRequest(
            "think", text="Go.", functions=[look], servers=["shop"], schema={"type": "object"}
        ),
        InteractionRequest("research", text="Go.", servers=["shop"]),
        InteractionRequest("agent", "Be brief.", "Go.", mounts={".agents/skills/a/SKILL.md": b"A"}),
        InteractionRequest("image", text="Go."),
        InteractionRequest("music", text="Go."),
        InteractionRequest("read", "Read.", media=[Media(jpeg)], schema={"type": "object"}),
        InteractionRequest("watch", "Look.", "A pot.", [Media(jpeg)], schema={"type": "object"}),
    ]
    settings = Settings(tasks={"mcp": {"shop": {"url": "https://shop.example"}}})
    options = types.HttpOptions(api_version="v1beta", retry_options={"attempts": 1})

    async def both_send(request, work):
        google.script.extend([work, work])
        await GeminiInteractions(settings, Bus()).create(request)
        ours = google.created[-1].request
        reply = await sdk.interactions.create(**ours)
        if ours.get("stream"):
            assert [event async for event in reply][-1].interaction.status == "completed"
        assert google.created[-1].request == ours and not google.script

    async with genai.Client(http_options=options).aio as sdk:
        for request in requests:
            await both_send(request, answers("Yes.", seconds=0))
        google.held["v1_1"].work.steps = [{"type": "function_call", "id": "c"}]
        results = [(Call("c", "look", {}), Result({"output": "Here."}, [Image(jpeg)]))]
        await both_send(
            InteractionRequest("think", results=results, previous="v1_1"), answers("Yes.")
        )


async def test_a_redirect_is_not_followed_for_the_key_would_go_along(google):
    moved = web.Response(status=307, headers={"Location": "/v1beta/interactions"})
    google.trouble["create"].append(moved)
    with pytest.raises(InteractionError):
        await GeminiInteractions(Settings(), Bus()).create(QUESTION)
    assert len(google.times("create")) == 1

"""The HTTP endpoint."""

import asyncio
import base64
import json

import pytest

from earsight.events import TextShown
from tests.fakes.interactions import makes
from tests.fakes.live import DEFAULT_REPLY, KEY, calls, says
from tests.support import media
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock


async def test_all_of_v1_needs_the_token(wear):
    paths = ["status", "events", "config", "timers", "lists/a", "ask", "gestures", "absent"]
    async with wear() as wearer:
        for wrong in ("", "Bearer wrong", "Bearer é", wearer.http.headers["Authorization"][7:]):
            headers = {"Authorization": wrong}
            for path in paths:
                status, body = await wearer.request("GET", f"/v1/{path}", headers=headers)
                assert (status, body["error"]["code"]) == (401, "unauthorized")
            assert (await wearer.request("GET", "/healthz", headers=headers))[0] == 200


async def test_bad_requests_name_their_cause(wear, gemini):
    cases = [
        ("ask", b"{", "Invalid JSON"),
        ("ask", b"[]", "object"),
        ("ask", b"{}", "text"),
        ("ask", b'{"text": " "}', "text"),
        ("ask", b'{"text": "\\ud800"}', "Invalid JSON"),
        ("ask", json.dumps({"text": "a" * 20_001}), "20000"),
        ("ask", b'{"text": "a", "speek": true}', "speek"),
        ("ask", b'{"text": "a", "image": "!"}', "image"),
        ("ask", b'{"text": "a", "image": "AAAA"}', "image"),
        ("ask", b'{"audio": "AA=="}', "16-bit"),
        ("ask", b'{"audio": "AAAA-_-_AAAA"}', "audio"),
        ("gestures", b'{"kind": "wink"}', "kind"),
        ("approvals/1", b'{"approve": "no"}', "approve"),
    ]
    async with wear() as wearer:
        for path, data, cause in cases:
            status, body = await wearer.request("POST", f"/v1/{path}", data=data)
            assert status == 400
            assert cause in body["error"]["message"]
        for method, path, expected in (("GET", "/v1/absent", 404), ("PUT", "/v1/ask", 405)):
            status, body = await wearer.request(method, path)
            assert (status, set(body["error"])) == (expected, {"code", "message"})
    assert gemini.connects == []


@pytest.mark.parametrize("speak", [False, True])
async def test_a_typed_question_leaves_the_microphone_closed(wear, gemini, speak):
    image = base64.encodebytes(media.picture("SOAP")).decode()
    async with wear() as wearer:
        asking = asyncio.create_task(wearer.type("What is it?", image=image, speak=speak))
        await wearer.say("Somebody else is talking all the while, and for some time after it.")
        assert await asking == (200, {"reply": DEFAULT_REPLY, "answered_by": "live"})
    assert [turn.text for turn in gemini.turns] == ["What is it?"]
    assert wearer.heard(DEFAULT_REPLY) == speak


async def test_typed_questions_wait_for_the_wearer_and_for_each_other(wear, gemini):
    gemini.otherwise = lambda turn: turn.say(f"To {turn.text}")
    async with wear() as wearer:
        await wearer.press("tap")
        typed = asyncio.gather(*(wearer.type(f"q{n}") for n in range(3)))
        await asyncio.sleep(2)
        await wearer.say(QUESTION)
        assert [body["reply"] for _, body in await typed] == ["To q0", "To q1", "To q2"]
    assert gemini.turns[0].text is None
    assert wearer.heard("To None") == 1


async def test_too_many_waiting_questions_are_refused(wear, gemini):
    async with wear("camera.send=request") as wearer:
        answers = await asyncio.gather(*(wearer.type("Hello.") for _ in range(18)))
    assert sorted(status for status, _ in answers) == [200] * 16 + [429] * 2


async def test_the_asker_is_told_when_the_wearer_cuts_in(wear, gemini):
    gemini.script.append(says("A long story.", 20))
    async with wear() as wearer:
        asking = asyncio.create_task(wearer.type("Tell me.", speak=True))
        await wearer.reaches("speaking")
        await wearer.ask()
        status, body = await asking
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert status == 503
    assert "interrupted" in body["error"]["message"]


async def test_an_asker_that_leaves_frees_the_turn(wear, gemini):
    gemini.script.append(says("A long story.", 60))
    async with wear() as wearer:
        asking = asyncio.create_task(wearer.type("Tell me.", speak=True))
        await wearer.reaches("speaking")
        asking.cancel()
        await wearer.reaches("asleep", 1)
        assert (await wearer.type("Again."))[1]["reply"] == DEFAULT_REPLY


async def test_gestures_and_events(wear, gemini):
    gemini.script.append(calls("show_text", {"text": "line one\nevent: forged"}))
    async with wear() as wearer, wearer.http.get("/v1/events") as stream:
        assert stream.content_type == "text/event-stream"
        answer = await wearer.request("POST", "/v1/gestures", json={"kind": "tap"})
        assert answer == (200, {"state": "listening"})
        await wearer.say(QUESTION)
        await wearer.answered()
        lines = stream.content.read_nowait().decode().splitlines()
    sent = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
    assert [line[7:] for line in lines if line.startswith("event: ")] == [e["type"] for e in sent]
    assert sent[0] == {"type": "state", "state": "asleep"}
    assert {"type": "transcript", "speaker": "wearer", "text": QUESTION} in sent
    assert {"type": "transcript", "speaker": "model", "text": "All set."} in sent
    assert wearer.seen(TextShown) == [TextShown("line one\nevent: forged")]
    assert {"text", "tool", "usage", "earcon"} <= {event["type"] for event in sent}


async def test_timers_and_lists(wear, gemini):
    gemini.script.append(calls("set_timer", {"seconds": 600, "label": "pasta"}))
    gemini.script.append(calls("add_to_list", {"list": " To Do ", "item": "call the vet"}))
    async with wear() as wearer:
        await wearer.type("One.")
        await wearer.type("Two.")
        (timer,) = (await wearer.get("/v1/timers"))["items"]
        assert await wearer.items("to do") == ["call the vet"]
        assert await wearer.items("absent") == []
    assert timer["label"] == "pasta"
    assert "id" in timer


async def test_what_a_task_made_is_never_served_as_a_type_that_runs_scripts(wear, gemini):
    gemini.interactions.script.append(makes("image/svg+xml", b"<script></script>"))
    async with wear("listen.mode=push") as wearer:
        await wearer.request("POST", "/v1/tasks", json={"request": "Draw.", "kind": "image"})
        while (await wearer.get("/v1/tasks/1"))["status"] in ("waiting", "running"):
            await asyncio.sleep(1)
        async with wearer.http.get("/v1/tasks/1/files/0") as file:
            assert file.content_type == "application/octet-stream"
            assert await file.read() == b"<script></script>"
        assert (await wearer.request("GET", "/v1/tasks/1/files/1"))[0] == 404


async def test_the_config_is_nested_and_holds_no_secret(wear):
    secrets = ["devices.camera=rtsp://me:secret@127.0.0.1/a", "openclaw.token=secret"]
    async with wear("listen.mode=push", *secrets) as wearer:
        config = await wearer.get("/v1/config")
    assert config["listen"]["mode"] == "push"
    assert "secret" not in json.dumps(config)
    assert KEY not in json.dumps(config)


async def test_a_listing_comes_in_pages(wear, gemini):
    async def add_five(turn):
        for item in "abcde":
            await turn.call("add_to_list", {"list": "letters", "item": item})
        await turn.say("Done.")

    gemini.script.append(add_five)
    async with wear() as wearer:
        await wearer.type("Add them.")
        pages = [await wearer.get("/v1/lists/letters?limit=2")]
        while "next" in pages[-1]:
            pages.append(await wearer.get(f"/v1/lists/letters?limit=2&offset={pages[-1]['next']}"))
        assert await wearer.get("/v1/lists") == {"items": [{"id": "letters", "size": 5}]}
        status, body = await wearer.request("GET", "/v1/lists/letters?limit=0")
    assert ["".join(each["item"] for each in page["items"]) for page in pages] == ["ab", "cd", "e"]
    assert (status, body["error"]["message"].split(":")[0]) == (400, "limit")


@pytest.mark.parametrize(
    "dropping", [("PUT", "/v1/privacy", {"private": True}), ("POST", "/v1/forget", {"minutes": 1})]
)
async def test_the_sent_picture_is_held_until_privacy_or_forgetting(wear, gemini, dropping):
    method, path, body = dropping
    async with wear() as wearer, wearer.http.get("/v1/events") as stream:
        await wearer.type("What?", image=base64.b64encode(media.picture("SOAP")).decode())
        async with wearer.http.get("/v1/picture") as picture:
            assert [await picture.read()] == gemini.turns[0].frames
        assert b'data: {"type": "picture"}\n' in stream.content.read_nowait()
        await wearer.request(method, path, json=body)
        assert (await wearer.request("GET", "/v1/picture"))[0] == 404
        assert (await wearer.type("And now?"))[0] == (409 if "private" in body else 200)

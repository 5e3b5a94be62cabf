"""Real traffic with Google, played through the client, and held against the fake."""

import asyncio
import base64
import itertools
import json
import re
import ssl

import pytest
import yaml
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from earsight import events
from earsight.config.settings import Settings
from earsight.gemini import live
from earsight.gemini.live.client import GeminiLive
from tests.fakes import live_rules as rules
from tests.fakes.live import KEY, calls, says
from tests.support.shared import recording

pytestmark = pytest.mark.fast_clock

# The question's transcript, the reply's, the calls, and (tokens in, out) per turn.
# Thoughts count as output.
EXPECTED = {
    "38-blocking-tool-returns-image.yaml": (
        "", "There is a sliced kiwi on the table.", [("take_photo", {})], [(1354, 163)],
    ),
    "38-frame-then-spoken-question.yaml": (
        "What fruit is in the image?", "That fruit is a kiwi.", [], [(982, 94)],
    ),
    "38xt-filler-then-async-tool.yaml": (
        "",
        "Let me check the available flights for you.The flight found from Amsterdam to Lisbon is "
        "KLM for $120, which is currently the cheapest (and only available) option.",
        [("search_flights", {"destination": "Lisbon", "origin": "Amsterdam"})],
        [(3181, 129), (6037, 738)],
    ),
    "31-tool-call-cancelled-and-reissued.yaml": (
        "", "Order 4411 4.", [("lookup", {"order": "4411"})] * 2, [(216, 13), (501, 99)],
    ),
    "31-tool-round.yaml": (
        "", "It is foggy and 12 degrees in London.", [("get_weather", {"city": "London"})],
        [(482, 69)],
    ),
    "31-transcript-without-audio.yaml": (
        "", "Your name is Alice and your favorite color is teal.", [], [(187, 0)],
    ),
    "25-spoken-turn.yaml": (" Hello, my name is Marcelo.", "Hello, Marcelo.", [], [(1197, 65)]),
    "25-text-turn.yaml": ("", "Hello there.", [], [(1131, 50)]),
    "25-tool-round.yaml": (
        "", 'I have recorded a reading of 5 with the note "steady."',
        [("record_reading", {"zqx_measurement": 5, "qbf_note": "steady"})], [(1267, 103)],
    ),
    "25-history-seeding.yaml": (
        "", "Your name is Alice and your favorite color is teal.", [], [(417, 151)],
    ),
    "vertex25-text-turn.yaml": ("", "Hello there.", [], [(12, 3)]),
    "vertex25-tool-round.yaml": (
        "", "It is foggy and 12 degrees in London.", [("get_weather", {"city": "London"})],
        [(24, 5), (44, 61)],
    ),
    "old-manual-activity.websocket.log": ("", "Yeah, I can hear you. What's up?", [], []),
    "old-code-part-before-tool-call.websocket.log": (
        "", "", [("get_current_weather", {"location": "Redmond, WA"})], [],
    ),
    "old-full-size-audio-chunks.websocket.log": ("", "", [], []),
}  # fmt: skip
REJECTED = "25-setup-rejected-1007.yaml"


def exchange(name):
    """Each frame as (whether the server sent it, its JSON); a close is (True, (code, reason))."""
    data = recording(f"live/{name}").read_bytes()
    if name.endswith(".yaml"):
        return [
            (e.get("direction") != "sent", e.get("data", (e.get("code"), e.get("reason"))))
            for e in yaml.load(data, yaml.CSafeLoader)["interactions"]
        ]
    frames = []
    while header := re.match(rb"\s*([<>])(\d+) ", data):
        end = header.end() + int(header[2])
        frames.append((header[1] == b"<", json.loads(data[header.end() : end])))
        data = data[end:]
    return frames


def received(name):
    return [frame for from_server, frame in exchange(name) if from_server]


def replaying(frames):
    async def replay(ws):
        for frame in frames:
            await (ws.close(*frame) if isinstance(frame, tuple) else ws.send(json.dumps(frame)))
        await ws.close()

    return replay


async def through_the_client(gemini, name):
    gemini.on_setup.append(replaying(received(name)))
    seen = []
    with pytest.raises(live.LiveError) as ending:
        async with GeminiLive(Settings()).connect(live.Setup("Hello.", [], False)) as link:
            async for event in link.events():
                seen.append(event)
    return seen, ending.value


def test_every_recording_is_covered():
    files = {path.name for path in recording("live").iterdir() if path.suffix in (".yaml", ".log")}
    assert files == {*EXPECTED, REJECTED}


@pytest.mark.parametrize("name", EXPECTED)
async def test_a_recording_gives_its_transcripts_calls_and_usage(gemini, monkeypatch, name):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", str(name.startswith("vertex")))
    seen, _ = await through_the_client(gemini, name)

    def all_of(kind):
        return [event for event in seen if isinstance(event, kind)]

    assert (
        "".join(heard.text for heard in all_of(live.Heard)),
        "".join(said.text for said in all_of(live.Said)),
        [(called.call.name, called.call.arguments) for called in all_of(live.Called)],
        [(usage.input_tokens, usage.output_tokens) for usage in all_of(events.Usage)],
    ) == EXPECTED[name]
    blobs = re.findall(r'"data": "([^"]*)"', json.dumps(received(name)))
    assert [audio.pcm for audio in all_of(live.Audio)] == list(map(base64.b64decode, blobs))


async def test_the_recorded_refusal_names_the_voice(gemini):
    _, fault = await through_the_client(gemini, REJECTED)
    assert (fault.cause, "gemini.voice" in fault.fix) == (live.Cause.FATAL, True)


async def test_a_recorded_turn_is_priced_by_modality(gemini):
    seen, _ = await through_the_client(gemini, "38-frame-then-spoken-question.yaml")
    (usage,) = (event for event in seen if isinstance(event, events.Usage))
    by_hand = 273 * 3 + 272 * 1 + (982 - 273 - 272) * 0.75 + 46 * 12 + 48 * 4.5
    assert usage.usd == pytest.approx(by_hand / 1e6)


def shape(frames):
    """The order of the kinds of frame, without repeats, handles and empty frames."""

    def kind(frame):
        content = frame.get("serverContent", frame)
        keys = {*content, *frame} - {"serverContent", "sessionResumptionUpdate"}
        if "modelTurn" in keys:
            keys.remove("modelTurn")
            keys.add("thought" if content["modelTurn"]["parts"][0].get("thought") else "speech")
        keys = {"speech" if key == "outputTranscription" else key for key in keys}
        return " ".join(sorted(keys)) + content.get("interactionStatus", "")

    return [key for key, _ in itertools.groupby(filter(None, map(kind, frames)))]


async def filler_then_call(turn):
    await turn.speak("Let me check.")
    await turn.complete("IN_PROGRESS")
    await calls("search_flights")(turn)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("38-blocking-tool-returns-image.yaml", calls("take_photo")),
        ("38xt-filler-then-async-tool.yaml", filler_then_call),
        ("31-tool-round.yaml", calls("get_weather")),
        ("31-transcript-without-audio.yaml", says("Teal.", 0)),
        ("25-text-turn.yaml", says("Hello there.")),
        ("25-spoken-turn.yaml", says("Hello.")),
    ],
)
async def test_the_stand_in_answers_a_recorded_client_as_google_did(gemini, name, script):
    gemini.script.append(script)
    got = await as_the_recorded_client(gemini, name)
    assert shape(got) == shape(received(name))


async def test_the_stand_in_refuses_the_recorded_voice_as_google_did(gemini):
    assert await as_the_recorded_client(gemini, REJECTED) == received(REJECTED)
    gemini.refusals.pop()


def raw_client(gemini, version="v1beta"):
    path = f"ws/google.ai.generativelanguage.{version}.GenerativeService.BidiGenerateContent"
    return connect(
        f"wss://127.0.0.1:{gemini.port}/{path}",
        additional_headers={"x-goog-api-key": KEY},
        ssl=ssl.create_default_context(cafile=gemini.environment["SSL_CERT_FILE"]),
    )


async def frames_from(ws):
    try:
        while True:
            yield json.loads(await asyncio.wait_for(ws.recv(), 5))
    except ConnectionClosed as closed:
        yield (closed.rcvd.code, closed.rcvd.reason)
    except TimeoutError:
        pass


async def as_the_recorded_client(gemini, name):
    """Send what the recorded client sent, answering calls as they come, and return the frames."""
    sent = [frame for from_server, frame in exchange(name) if not from_server]
    gemini.models.add(sent[0]["setup"]["model"].removeprefix("models/"))
    results = [frame for frame in sent if "toolResponse" in rules.camel(frame)]
    got = []
    async with raw_client(gemini) as ws:
        for frame in sent:
            if frame not in results:
                await ws.send(json.dumps(frame))
        async for message in frames_from(ws):
            got.append(message)
            if "toolCall" in message:
                result = rules.camel(results.pop(0))
                (call,) = message["toolCall"]["functionCalls"]
                result["toolResponse"]["functionResponses"][0]["id"] = call["id"]
                await ws.send(json.dumps(result))
    return got


SETUP = {"model": "models/gemini-3.8-live", "generationConfig": {"responseModalities": ["AUDIO"]}}
MANUAL = {"realtimeInputConfig": {"automaticActivityDetection": {"disabled": True}}}
AUDIO = {"realtimeInput": {"audio": {"mimeType": "audio/pcm;rate=16000", "data": "AAA="}}}
FRAME = {"realtimeInput": {"video": {"mimeType": "image/jpeg", "data": "_9g="}}}
BLOCKING = {"tools": [{"functionDeclarations": [{"name": "a", "behavior": "BLOCKING"}]}]}
THINKING = {"responseModalities": ["AUDIO"], "thinkingConfig": {"thinkingLevel": "LOW"}}


@pytest.mark.parametrize(
    ("version", "setup", "then", "refusal"),
    [
        ("v1", {}, [], "not found for API version"),
        ("v1beta", MANUAL, [AUDIO], "audio out of place"),
        ("v1beta", MANUAL, [FRAME], "video out of place"),
        ("v1beta", {}, [FRAME, FRAME], "over one frame a second"),
        ("v1beta", {"proactivity": {}}, [], "Unknown name"),
        ("v1beta", {"generationConfig": THINKING}, [], "Thinking level"),
        (
            "v1beta",
            {"model": f"models/{rules.EXTENDED}", "generationConfig": THINKING, **BLOCKING},
            [],
            "BLOCKING is not supported",
        ),
    ],
)
async def test_the_stand_in_refuses(gemini, version, setup, then, refusal):
    async with raw_client(gemini, version) as ws:
        for frame in ({"setup": SETUP | setup}, *then):
            await ws.send(json.dumps(frame))
        await asyncio.wait_for(ws.wait_closed(), 5)
    assert ws.close_code in (1007, 1008)
    assert refusal in gemini.refusals.pop()

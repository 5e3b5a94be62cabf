"""The model behind `watch`, for `FakeInteractions.otherwise`. It goes by the pixels, and bills.

What is watched for is a lamp, which `with_lamp` draws into a picture.
"""

import base64
import json

import cv2
import numpy as np

from tests.fakes.interactions import answers
from tests.fakes.interactions_rules import require

MODEL_S = 1.5
IMAGE_TOKENS = {"low": 280, "medium": 560, "high": 1120, None: 1120}
"""Google's figures for Gemini 3."""
THOUGHT_TOKENS = 50
_RED, _GREEN = (0, 0, 255), (0, 255, 0)


def with_lamp(pixels, *, green):
    pixels = cv2.circle(pixels.copy(), (80, 80), 14, _GREEN if green else _RED, -1)
    return cv2.imencode(".jpg", pixels)[1].tobytes()


def finds(verdict, **more):
    return answers(json.dumps({"verdict": verdict, **more}), seconds=MODEL_S)


def watches_the_lamp(body):
    picture, text = body["input"][0]["content"]
    schema = body["response_format"]["schema"]
    pixels = cv2.imdecode(np.frombuffer(base64.b64decode(picture["data"]), np.uint8), 1)

    def shows(colour):
        return (np.abs(pixels.astype(int) - colour).max(axis=2) < 60).sum() > 50

    verdict = "happened" if shows(_GREEN) else "not_yet" if shows(_RED) else "not_in_view"
    require(verdict in schema["properties"]["verdict"]["enum"], "the schema lacks that verdict")
    work = finds(verdict)
    characters = len(body["system_instruction"] + text["text"] + json.dumps(schema))
    work.more["usage"] = {
        "total_input_tokens": IMAGE_TOKENS[picture.get("resolution")] + characters // 4,
        "total_output_tokens": 10,
        "total_thought_tokens": THOUGHT_TOKENS,
    }
    return work

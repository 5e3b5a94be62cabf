"""Which pictures reach the model."""

import asyncio
import base64
from itertools import pairwise

import cv2
import numpy as np
import pytest

from tests.fakes.glasses import Glasses
from tests.fakes.live import DEFAULT_REPLY, calls
from tests.fakes.live_rules import TWO_FIVE
from tests.support import media
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

MILK, SOAP = media.picture("MILK"), media.picture("SOAP")


async def three_questions(wearer):
    """Two about one label, then one about another in its place."""
    await wearer.ask()
    await wearer.answered()
    await wearer.say("And what is in it?")
    await wearer.answered()
    wearer.glasses.view = SOAP
    await asyncio.sleep(0.6)  # so that the nearest frame shows it, whenever the camera shoots
    await wearer.say("And what about this one?")
    await wearer.answered()


@pytest.mark.parametrize(
    ("mode", "frames"),
    [("question", [[MILK], [], [SOAP]]), ("connect", [[MILK], [], []]), ("request", [[], [], []])],
    ids=["question", "connect", "request"],
)
async def test_send_modes(wear, gemini, mode, frames):
    async with wear(f"camera.send={mode}") as wearer:
        await three_questions(wearer)
    assert [turn.frames for turn in gemini.turns] == frames
    assert all(b - a >= 1 for a, b in pairwise(wearer.glasses.captures))


def changed(jpeg, how):
    picture = how(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
    return cv2.imencode(".jpg", picture)[1].tobytes()


UNFOCUSED = changed(MILK, lambda picture: cv2.GaussianBlur(picture, (0, 0), 3))
ELSEWHERE = changed(SOAP, lambda picture: np.roll(picture, 200, axis=0))
LONG_QUESTION = "Could you tell me what it says on this one, and whether it is the one I wanted?"


@pytest.mark.parametrize(
    ("later", "sent"), [(MILK, MILK), (ELSEWHERE, UNFOCUSED)], ids=["", "away"]
)
async def test_a_blurred_frame_waits_for_a_sharp_one_of_its_scene(wear, gemini, later, sent):
    async with wear() as wearer:
        wearer.glasses.view = UNFOCUSED
        asking = asyncio.create_task(wearer.ask(LONG_QUESTION))
        await until(lambda: len(wearer.glasses.captures) == 3)
        wearer.glasses.view = later
        await asking
        await wearer.answered()
    assert gemini.turns[0].frames == [sent]


async def test_a_blurred_label_is_not_replaced_by_a_view_without_it(wear, gemini):
    scene = np.random.default_rng(1).integers(120, 256, (12, 16, 3), np.uint8)
    scene = cv2.resize(scene, (640, 480))
    scene[:, :200] //= 4
    labelled = cv2.rectangle(scene.copy(), (260, 200), (600, 290), (235, 235, 235), -1)
    cv2.putText(labelled, "Oregano 47", (290, 255), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2)
    async with wear() as wearer:
        wearer.glasses.view = blurred = cv2.imencode(".jpg", cv2.blur(labelled, (19, 1)))[
            1
        ].tobytes()
        asking = asyncio.create_task(wearer.ask(LONG_QUESTION))
        await until(lambda: len(wearer.glasses.captures) == 3)
        wearer.glasses.view = cv2.imencode(".jpg", scene)[1].tobytes()
        await asking
        await wearer.answered()
    assert gemini.turns[0].frames == [blurred]


async def test_a_camera_that_always_runs_has_the_view_from_the_wake_word(wear, gemini):
    async with wear("camera.always=true") as wearer:
        captures = len(wearer.glasses.captures)
        await until(lambda: len(wearer.glasses.captures) > captures)
        wearer.glasses.view = UNFOCUSED
        await asyncio.sleep(0.4)
        await wearer.ask()
        await wearer.answered()
    assert gemini.turns[0].frames == [MILK]


async def test_a_stream_runs_only_during_a_conversation(wear, gemini):
    async with wear("camera.send=stream") as wearer:
        await three_questions(wearer)
        await wearer.reaches("asleep")
        sent = len(gemini.pictures)
        await asyncio.sleep(5)
    times = [at for at, _ in gemini.pictures]
    assert not gemini.session.manual
    assert len(times) == sent > 10
    assert all(1 <= b - a < 2.2 for a, b in pairwise(times))
    assert wearer.heard(DEFAULT_REPLY) == 3


async def test_a_new_connection_gets_the_view_again(wear, gemini):
    async with wear() as wearer:
        for _ in range(2):
            await wearer.ask()
            await wearer.answered()
            await wearer.reaches("asleep")
    assert [turn.frames for turn in gemini.turns] == [[MILK], [MILK]]


async def test_the_model_is_told_when_its_picture_has_gone_stale(wear, gemini):
    async with wear("listen.follow_up_s=10") as wearer:
        await wearer.ask()
        await wearer.answered()
        wearer.glasses.view = None
        await asyncio.sleep(5)
        await wearer.say("And what about this one?")
        await wearer.answered()
    first, second = gemini.turns
    assert "no current picture" not in "".join(first.notes)
    assert "no current picture" in "".join(second.notes)
    assert second.frames == []


async def test_a_turn_does_not_wait_for_a_slow_camera_but_look_does(wear, gemini):
    gemini.script.append(calls("look"))
    async with wear(glasses=Glasses(delay_s=6)) as wearer:
        await asyncio.sleep(20)
        await wearer.ask()
        await wearer.answered()
    (turn,) = gemini.turns
    assert turn.frames == []
    assert "no current picture" in "".join(turn.notes)
    assert [picture for _, picture in gemini.pictures] == [MILK]
    assert "waiting" in wearer.earcons
    assert wearer.heard("All set.") == 1


async def test_look_keeps_to_one_picture_a_second(wear, gemini):
    async def looks_thrice(turn):
        await asyncio.gather(*(turn.call("look") for _ in range(3)))
        await turn.say("Milk.")

    gemini.script.append(looks_thrice)
    async with wear() as wearer:
        await wearer.type("Look hard.", look=True)
    assert len(gemini.pictures) == 4
    assert all(b - a >= 1 for (a, _), (b, _) in pairwise(gemini.pictures))


async def test_a_model_blind_to_tool_images_gets_the_picture_as_a_turn(wear, gemini):
    gemini.script.append(calls("look"))
    async with wear(f"gemini.model={TWO_FIVE}", "camera.send=request") as wearer:
        await wearer.ask()
        await until(lambda: wearer.heard(DEFAULT_REPLY))
    assert "parts" not in gemini.responses[0]
    assert gemini.turns[1].frames == [MILK]


async def test_a_typed_question_carries_its_own_image_or_the_cameras(wear, gemini):
    async with wear("camera.resolution=low") as wearer:
        await wearer.type("What is this?", image=base64.b64encode(SOAP).decode())
        await wearer.type("And this?", look=True)
    assert [turn.frames for turn in gemini.turns] == [[SOAP], [MILK]]
    assert gemini.session.setup["generationConfig"]["mediaResolution"] == "MEDIA_RESOLUTION_LOW"


@pytest.mark.parametrize("mode", ["question", "request", "connect", "stream"])
async def test_a_posted_question_gets_the_view_only_with_look(wear, gemini, mode):
    speech = base64.b64encode(media.speech("What is the news?").tobytes()).decode()
    async with wear(f"camera.send={mode}", "listen.mode=push") as wearer:
        wearer.glasses.captures.clear()
        await wearer.type("What is the news?")
        assert (await wearer.type(None, audio=speech))[0] == 200
        assert (gemini.pictures, wearer.glasses.captures) == ([], [])
        await wearer.type("What is this?", look=True)
    assert MILK in gemini.turns[-1].frames


async def test_a_question_with_look_waits_for_a_slow_camera(wear, gemini):
    async with wear("listen.mode=push", glasses=Glasses(delay_s=3)) as wearer:
        await asyncio.sleep(20)
        await wearer.type("What is this?", look=True)
    assert gemini.turns[0].frames == [MILK]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("look", {}), ("start_task", {"request": "Price this", "picture": True}), ("read_text", {})],
)
async def test_the_model_cannot_look_without_a_sound(wear, gemini, tool, arguments):
    gemini.script.append(calls(tool, arguments))
    async with wear("listen.mode=push") as wearer:
        await wearer.type("What is the news?")
    assert "shutter" in wearer.earcons


REMEMBER_THE_VIEW = {"text": "My brand", "picture": True}


async def test_a_call_uses_the_picture_of_its_own_question(wear, gemini):
    async def remembers_late(turn):
        await asyncio.sleep(3)
        await turn.call("remember", REMEMBER_THE_VIEW)
        await turn.say("Kept.")

    def post(picture):
        return wearer.type("Keep a photo of it.", image=base64.b64encode(picture).decode())

    gemini.script.append(remembers_late)
    async with wear("listen.mode=push") as wearer:
        first = asyncio.create_task(post(SOAP))
        await until(lambda: gemini.turns)
        await asyncio.gather(first, post(ELSEWHERE))
        async with wearer.http.get("/v1/memories/1/picture.jpg") as response:
            assert await response.read() == SOAP


async def test_a_call_of_a_question_that_waited_does_not_get_the_present_view(wear, gemini):
    gemini.script.append(calls("remember", REMEMBER_THE_VIEW))
    gemini.refuse_connections(for_s=10)
    async with wear("listen.mode=push") as wearer:
        await wearer.type("Keep a photo of it.")
        await until(lambda: gemini.responses)
        assert (await wearer.get("/v1/memories/1"))["picture"] is None

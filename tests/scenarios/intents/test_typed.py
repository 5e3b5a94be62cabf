"""Typed commands through the whole daemon, with no key and no network."""

import asyncio
import io
import re
import tomllib

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from earsight import events
from earsight.vision import ocr
from tests.support import media
from tests.support.wearer import until

pytestmark = [pytest.mark.fast_clock, pytest.mark.usefixtures("no_key")]


async def reply(wearer, text, **more):
    status, body = await wearer.type(text, **more)
    assert (status, body.get("answered_by")) == (200, "device"), body
    return body["reply"]


def code(text, kind):
    drawn = zxingcpp.create_barcode(text, kind).to_image(scale=6)
    jpeg = io.BytesIO()
    Image.fromarray(np.asarray(drawn)).save(jpeg, "JPEG")
    return jpeg.getvalue()


async def test_lists_and_notes(wear):
    async with wear() as wearer:
        await reply(wearer, "Add milk, eggs and bread to my grocery list")
        await reply(wearer, "Put call Tom and Ann on my to do list")
        await reply(wearer, "Delete eggs from list")
        assert await reply(wearer, "What's on my list?") == "The shopping list: milk and bread."
        assert "not on the shopping list" in await reply(wearer, "Remove tea from my list")
        await reply(wearer, "Clear the shopping list")
        assert await reply(wearer, "Read my list") == "The shopping list is empty."
        await reply(wearer, "Undo that")
        await reply(wearer, "Make a note: the boiler is 12 years old")
        assert await wearer.items("shopping") == ["milk", "bread"]
        assert await wearer.items("to-do") == ["call Tom and Ann"]
        assert await wearer.items("notes") == ["the boiler is 12 years old"]


async def test_timers(wear):
    async with wear() as wearer:
        assert await reply(wearer, "Cancel the timer") == "There is no such timer."
        assert await reply(wearer, "How long is left?") == "No timer is set."
        assert "with a length" in await reply(wearer, "Set a timer")
        await reply(wearer, "Set a pasta timer for ten minutes")
        await reply(wearer, "Remind me in half a minute to stir")
        left = await reply(wearer, "How long is left?")
        assert re.match(r"Your reminder, stir, rings in \d+ seconds.* Your pasta timer has", left)
        assert await reply(wearer, "Cancel the past timer") == "There is no such timer."
        assert await reply(wearer, "Cancel the five minute timer") == "There is no such timer."
        await reply(wearer, "Cancel the ten minute timer")
        await reply(wearer, "Set a rice timer for an hour")
        await reply(wearer, "Set a timer for two hours")
        assert "say which" in await reply(wearer, "Cancel the timer")
        await reply(wearer, "Cancel the timer for two hours")
        assert "rice" in await reply(wearer, "Cancel the rice timer")
        await until(lambda: "It is time for your reminder: stir." in wearer.told)
        await wearer.reaches("asleep")
        await reply(wearer, "Wake me up tomorrow at 6:45")
        *_, alarm = (await wearer.get("/v1/timers"))["items"]
        assert "T06:45" in alarm["due_at"]


async def test_remembering(wear):
    async with wear() as wearer:
        assert "no record" in await reply(wearer, "What do you remember about the car?")
        await reply(wearer, "Remember that I parked on level 3")
        assert "I parked on level 3" in await reply(wearer, "Where did I park?")


async def test_a_question_is_answered_only_by_a_memory_that_holds_its_words(wear):
    facts = (
        "the gate code is 5813",
        "I lent the drill to Ann",
        "my seat is 23C",
        "I left my bike at the station",
    )
    async with wear() as wearer:
        assert "not asked me" in await reply(wearer, "What did I ask you to remember?")
        for fact in facts:
            await reply(wearer, f"Remember that {fact}")
        assert facts[0] in await reply(wearer, "What was the gate code again?")
        assert facts[1] in await reply(wearer, "Who did I lend the drill to?")
        assert facts[2] in await reply(wearer, "What's my seat number?")
        assert facts[3] in await reply(wearer, "Where's my new bike?")
        for question in (
            "What's the dialling code for France?",
            "What's the best drill?",
            "What's my post code?",
            "Where's the station?",
            "Where do I buy a drill?",
            "How do I drill a gate?",
        ):
            assert (await wearer.type(question))[0] != 200, question
        await reply(wearer, f"Add {' and '.join(f'spice {n}' for n in range(12))} to my list")
        newest = await reply(wearer, "What did I ask you to remember?")
        assert newest == f"The latest that you told me: {facts[3]}. {facts[2]}. {facts[1]}."


async def test_a_forbidden_memory_does_not_take_a_question_for_gemini(wear):
    async with wear("tools.recall.policy=deny") as wearer:
        assert (await wearer.type("What's the capital of Peru?"))[0] != 200
        assert "forbid" in await reply(wearer, "What do you remember about the car?")


async def test_the_device_itself(wear):
    async with wear() as wearer:
        time = await reply(wearer, "What time is it?", speak=True)
        assert re.fullmatch(r"It is \d+:\d\d [AP]M\.", time)
        assert await reply(wearer, "Say that again") == time
        assert "API key" in await reply(wearer, "Status")
        assert "battery" in await reply(wearer, "How much battery is left?")
        for sentence, volume in ("Volume 5%", 0.05), ("Volume five", 0.5), ("Louder", 0.707):
            await reply(wearer, sentence)
            assert (await wearer.get("/v1/config"))["voice"]["volume"] == volume
        assert await reply(wearer, "Half volume") == "Volume 50 percent."
        assert await reply(wearer, "I can't hear you, turn it up") == "Volume 71 percent."
        assert "goes up to" in await reply(wearer, "Volume 280%")
        assert (await wearer.type("Who wrote Emma?"))[0] != 200


async def test_policies_hold(wear):
    policies = "tools.add_to_list.policy=ask", "tools.set_timer.policy=deny"
    async with wear(*policies, "tools.look.policy=deny") as wearer:
        assert "forbid set_timer" in await reply(wearer, "Timer for 5 minutes")
        assert "forbid the camera" in await reply(wearer, "Read this")
        assert await reply(wearer, "Add milk to my list") == "That is not done yet."
        assert await wearer.items("shopping") == []
        assert len((await wearer.get("/v1/approvals"))["items"]) == 1


async def test_reading_and_scanning_take_the_view_of_the_moment(wear):
    async with wear() as wearer:
        assert "I see no code" in await reply(wearer, "Scan this")
        for label in "MILK", "SOAP":
            wearer.glasses.view = media.picture(label)
            assert label in await reply(wearer, "Read this")
        wearer.glasses.view = media.picture("")
        assert "I see no text" in await reply(wearer, "Read this")
        wearer.glasses.view = code("4006381333931", zxingcpp.BarcodeFormat.EAN13)
        assert await reply(wearer, "Scan this") == "The barcode says: 4 0 0 6 3 8 1 3 3 3 9 3 1"
        wearer.glasses.view = code(f"{wearer.url}/healthz", zxingcpp.BarcodeFormat.QRCode)
        assert await reply(wearer, "Scan this") == f"The QR code says: {wearer.url}/healthz"
        await asyncio.sleep(5)
    assert {call.name for call in wearer.seen(events.ToolCalled)} == {"scan"}  # nothing is fetched


def test_a_smudged_word_is_not_guessed():
    label = Image.new("L", (900, 200), 255)
    font = ImageFont.load_default(48)
    ImageDraw.Draw(label).text((40, 70), "Take only 38x5mg every morning", font=font)
    dose = 250, 50, 432, 150
    label.paste(label.crop(dose).filter(ImageFilter.GaussianBlur(4.5)), dose)
    label.save(jpeg := io.BytesIO(), "JPEG")
    assert ocr.text_in(jpeg.getvalue()) == ["Take only (unclear) every morning"]


@pytest.mark.parametrize("tool", ["look", "scan"])
async def test_reading_waits_for_approval_if_the_camera_needs_it(wear, tool):
    async with wear(f"tools.{tool}.policy=ask") as wearer:
        assert await reply(wearer, "Read this") == "That is not done yet."
        await wearer.reaches("confirming")
        await asyncio.sleep(10)
        assert not any("MILK" in text for text in wearer.told)
        await wearer.press("double_tap")
        await until(lambda: any("MILK" in text for text in wearer.told))


async def test_a_volume_outlasts_a_restart_or_says_that_it_will_not(wear, home):
    async with wear() as wearer:
        assert await reply(wearer, "Volume to 40 percent") == "Volume 40 percent."
        assert tomllib.loads((home / "config.toml").read_text())["voice"] == {"volume": 0.4}
        (home / "config.toml").write_text("[half an edit")
        assert "until I restart" in await reply(wearer, "Louder")


async def test_a_missing_model_and_a_faulty_file_are_problems_and_the_rest_works(wear, home):
    (home / "commands").mkdir(parents=True)
    (home / "commands/own.yaml").write_text("commands: {dance: [go]}")
    async with wear("offline.recognition=true", f"offline.models={home}/empty") as wearer:
        problems = await wearer.problems()
        assert "earsight models" in problems["recognition"]["fix"]
        assert "own.yaml" in problems["commands"]["fix"]
        await wearer.ask("Add milk to my list.")
        assert await wearer.answered() == "asleep"
        assert wearer.told
        assert "Added tea" in await reply(wearer, "Add tea to my list")
        assert await wearer.items("shopping") == ["tea"]

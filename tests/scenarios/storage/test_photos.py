"""Photos are kept at full size, never unnoticed, and can be erased."""

import asyncio
import base64
import io

import pytest
from PIL import Image

from tests.fakes.live import calls
from tests.support import media
from tests.support.storage import send, use
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

LARGE = 4000, 3000


def photos(home):
    return sorted(home.glob("workspace/photos/*"))


async def take(wearer):
    async with wearer.http.post("/v1/photos") as response:
        assert (response.status, response.content_type) == (200, "image/jpeg")
        return response.headers["Location"], await response.read()


async def test_a_photo_is_the_cameras_own_jpeg_until_it_is_deleted(quietly, home, gemini):
    async with quietly() as wearer:
        wearer.glasses.view = media.picture("MILK", LARGE)
        location, jpeg = await take(wearer)
        assert jpeg == wearer.glasses.view == photos(home)[0].read_bytes()
        await until(lambda: "shutter" in wearer.earcons)

        (listed,) = (await wearer.get("/v1/photos"))["items"]
        assert location == f"/v1/photos/{listed['id']}"
        assert [home / "workspace" / listed["file"]] == photos(home)
        async with wearer.http.get(location) as response:
            assert await response.read() == jpeg

        await send(wearer, "DELETE", location)
        assert photos(home) == []
        assert (await wearer.request("GET", location))[0] == 404
    assert gemini.turns == []


async def test_forget_reaches_the_copy_that_undo_left_beside_one(quietly, home, gemini):
    async with quietly() as wearer:
        await take(wearer)
        (photo,) = photos(home)
        await use(gemini, wearer, "write_file", path=f"photos/{photo.name}", content="Oops")
        photo.write_text("Changed since")
        await use(gemini, wearer, "undo")
        assert len(photos(home)) == 2
        await send(wearer, "POST", "/v1/forget", minutes=5)
        assert photos(home) == []


async def test_another_format_becomes_a_jpeg_of_the_same_size(quietly):
    async with quietly() as wearer:
        wearer.glasses.view = media.picture("MILK", (3200, 400), ".png")
        picture = Image.open(io.BytesIO((await take(wearer))[1]))
    assert (picture.format, picture.size) == ("JPEG", (3200, 400))


async def test_the_model_takes_one_and_is_not_shown_it(quietly, gemini, home):
    async with quietly() as wearer:
        said = (await use(gemini, wearer, "take_photo"))["output"]
        assert said == f"Saved as photos/{photos(home)[0].name}."
        assert "shutter" in wearer.earcons


async def test_the_device_takes_one_with_no_key(quietly, no_key, home):
    async with quietly() as wearer:
        _, body = await wearer.type("Could you take a picture of this, please?")
        assert body["reply"] == "The photo is saved."
    assert len(photos(home)) == 1


@pytest.mark.parametrize("view", [None, b"\xff\xd8 not a picture"])
async def test_a_camera_that_fails_leaves_no_file_and_no_shutter_sound(quietly, home, view):
    async with quietly() as wearer:
        wearer.glasses.view = view
        await asyncio.sleep(2)
        status, body = await wearer.request("POST", "/v1/photos")
        assert status == 409 and "camera" in body["error"]["message"]
    assert (photos(home), "shutter" in wearer.earcons) == ([], False)


async def test_denying_look_and_privacy_each_forbid_photos(quietly, gemini, home):
    async with quietly("tools.look.policy=deny") as wearer:
        assert "forbid" in (await use(gemini, wearer, "take_photo"))["error"]
        assert (await wearer.request("POST", "/v1/photos"))[0] == 409
    async with quietly() as wearer:
        await send(wearer, "PUT", "/v1/privacy", private=True)
        assert "privacy" in (await wearer.request("POST", "/v1/photos"))[1]["error"]["message"]
    assert photos(home) == []


async def test_the_model_asks_first_if_look_must(quietly, gemini, home):
    async with quietly("tools.look.policy=ask") as wearer:
        gemini.script.append(calls("take_photo", {}))
        await wearer.type("Snap this.")
        await until(lambda: any("take a photo" in said for said in wearer.told))
        assert photos(home) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remember", {"text": "The gate", "picture": True}),
        ("remember", {"text": "I parked here"}),
        ("start_task", {"request": "What is it?", "picture": True}),
    ],
)
async def test_no_other_tool_gets_round_the_approval_of_look(quietly, gemini, tool, arguments):
    async with quietly("tools.look.policy=ask") as wearer:
        gemini.script.append(calls(tool, arguments))
        await wearer.type("Go on.")
        await until(lambda: wearer.told)
        assert wearer.told[0].startswith("May I") and "with a picture" in wearer.told[0]
        assert await wearer.get("/v1/memories") == await wearer.get("/v1/tasks") == {"items": []}


async def test_a_question_about_a_posted_picture_takes_none(quietly, gemini, home):
    async with quietly() as wearer:
        gemini.script.append(calls("take_photo", {}))
        await wearer.type("What is it?", image=base64.b64encode(media.picture("TEA")).decode())
    assert photos(home) == []


async def test_forget_erases_the_recent_ones_even_with_a_new_database(quietly, home):
    async with quietly() as wearer:
        await take(wearer)
        (old,) = photos(home)
        (own := old.with_name("holiday.jpg")).write_bytes(b"the user's own")
        asyncio.get_running_loop().skip(1200)
        await asyncio.sleep(2)
        await take(wearer)
    for file in home.glob("earsight.db*"):
        file.unlink()
    async with quietly() as wearer:
        assert "1 photo" in (await wearer.get("/v1/forget?minutes=10"))["message"]
        assert "1 photo" in (await send(wearer, "POST", "/v1/forget", minutes=10))["message"]
    assert photos(home) == [old, own]


async def test_undo_does_not_bring_back_one_that_was_forgotten(quietly, gemini, home):
    async with quietly() as wearer:
        await take(wearer)
        await use(gemini, wearer, "delete_file", path=f"./photos/{photos(home)[0].name}")
        await send(wearer, "POST", "/v1/forget", minutes=10)
        await use(gemini, wearer, "undo")
    assert photos(home) == []


async def test_a_link_in_place_of_the_folder_stops_no_erasure(quietly, home, tmp_path):
    async with quietly() as wearer:
        (home / "workspace/photos").symlink_to(tmp_path)
        assert (await wearer.request("POST", "/v1/photos"))[0] == 409
        await send(wearer, "POST", "/v1/forget", minutes=10)

"""The phone's protocol, as a relay speaks it."""

import asyncio
import json

import aiohttp
import pytest

from tests.fakes.live import DEFAULT_REPLY, says
from tests.fakes.live_turn import voice_for
from tests.support import media
from tests.support.api import HELLO, phone_as_glasses, relay
from tests.support.wearer import QUESTION, until

pytestmark = pytest.mark.fast_clock


async def test_a_relay_is_heard_seen_and_answered(wear, gemini):
    async with wear(glasses=phone_as_glasses()) as wearer:
        assert set(await wearer.problems()) == {"mic", "speaker", "camera"}
        await asyncio.sleep(100)
        async with relay(wearer) as phone:
            await phone.ask()
            await until(lambda: voice_for(DEFAULT_REPLY, 1.0) in phone.played)
            assert await wearer.problems() == {}
            async with wearer.http.get("/v1/picture") as picture:
                assert [await picture.read()] == gemini.turns[0].frames
        await asyncio.sleep(1)
        assert "No phone" in (await wearer.problems())["speaker"]["message"]
    assert media.holds(gemini.turns[0].audio, media.speech(QUESTION)[8000:])


async def test_cutting_in_flushes_and_leaving_lets_go_of_the_button(wear, gemini):
    gemini.otherwise = says("A long story.", 8)
    opening = voice_for("A long story.", 8)[:9600]
    async with wear(glasses=phone_as_glasses()) as wearer:
        async with relay(wearer, camera=False) as phone:
            await phone.ask()
            await until(lambda: opening in phone.played)
            phone.told.clear()
            await phone.press("hold")
            await until(lambda: "flush" in phone.told, 1)
            assert "camera" not in await wearer.problems()
        await until(lambda: wearer.state != "listening", 10)


async def test_the_newest_phone_takes_over(wear):
    async with (
        wear(glasses=phone_as_glasses()) as wearer,
        relay(wearer) as first,
        relay(wearer),
    ):
        assert await until(lambda: first.socket.close_code) == 4001


async def test_a_wrong_message_closes_the_socket_with_the_reason(wear):
    hello = json.dumps(HELLO)
    cases = [
        ([b"\x01\0\0"], "hello"),
        (["{"], "JSON"),
        ([json.dumps(HELLO | {"mic_rate": 1})], "mic_rate"),
        ([hello, b"\x01\0"], "16-bit"),
        ([hello, b""], "first byte"),
        ([hello, b"\x02nonsense"], "picture"),
        ([hello, '{"type": "gesture", "kind": "wink"}'], "kind"),
    ]
    async with wear(glasses=phone_as_glasses()) as wearer:
        for messages, cause in cases:
            async with wearer.http.ws_connect("/v1/phone/socket") as socket:
                for each in messages:
                    await (socket.send_str if isinstance(each, str) else socket.send_bytes)(each)
                while (ending := await socket.receive()).type is not aiohttp.WSMsgType.CLOSE:
                    pass
            assert ending.data == 1008
            assert cause in ending.extra


async def test_posted_pictures_are_the_camera_and_an_old_one_is_not_used(wear, gemini):
    async def post(data):
        return (await wearer.request("POST", "/v1/phone/frame", data=data))[0]

    async def keep_posting():
        while await post(media.picture("TEA")) == 200:
            await asyncio.sleep(1)

    async with wear(glasses=phone_as_glasses()) as wearer, relay(wearer, camera=False) as phone:
        assert await post(b"nonsense") == 400
        posting = asyncio.create_task(keep_posting())
        await asyncio.sleep(15)
        await phone.ask()
        await wearer.answered()
        posting.cancel()
        await asyncio.sleep(30)
        await phone.ask()
        await wearer.answered()
    assert [len(turn.frames) for turn in gemini.turns] == [1, 0]


async def test_a_picture_that_was_posted_a_while_ago_is_not_the_next_frame():
    phone = phone_as_glasses().parts["camera"]
    phone.post(media.picture("OLD"))
    await asyncio.sleep(2)
    asyncio.get_running_loop().call_later(1, phone.post, new := media.picture("NEW"))
    assert (await phone.capture()).data == new


async def test_a_phone_that_is_not_expected_is_told_so(wear):
    async with wear() as wearer:
        assert await wearer.get("/v1/phone") == {"parts": []}
        status, body = await wearer.request("POST", "/v1/phone/frame", data=media.picture("TEA"))
    assert (status, "--camera phone" in body["error"]["message"]) == (409, True)

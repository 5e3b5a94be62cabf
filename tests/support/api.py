"""Pairing, and a daemon whose glasses are a phone."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp

from earsight.config.settings import DeviceSettings
from earsight.devices.manager import choose_devices
from tests.support import media
from tests.support.wearer import QUESTION, until

LOOPBACK_HTTPS = ("control.phone_host=127.0.0.1", "control.phone_port=0")


def phone_as_glasses():
    return SimpleNamespace(parts=choose_devices(DeviceSettings(glasses="phone")))


async def link(client, remote=False):
    status, invitation = await client.request("POST", "/v1/pairings", json={"remote": remote})
    assert status == 200, invitation
    return invitation["links"][0]


async def paired(client, remote=False):
    """The headers of a newly paired phone."""
    code = (await link(client, remote)).partition("#pair=")[2]
    _, key = await client.request("POST", "/pair", json={"code": code})
    return {"Authorization": f"Bearer {key['token']}"}


HELLO = {"type": "hello", "mic_rate": 16_000, "speaker": True, "camera": True}


class Relay:
    def __init__(self, socket):
        self.socket, self.played, self.told = socket, bytearray(), []

    async def listen(self):
        async for message in self.socket:
            if message.type is aiohttp.WSMsgType.BINARY:
                self.played += message.data[1:]
                continue
            self.told.append(json.loads(message.data)["type"])
            if self.told[-1] == "capture":
                await self.socket.send_bytes(b"\x02" + media.picture("TEA"))

    async def press(self, kind):
        await self.socket.send_json({"type": "gesture", "kind": kind})

    async def ask(self):
        await self.press("hold")
        pcm = media.speech(QUESTION).tobytes()
        for start in range(0, len(pcm), 640):
            await self.socket.send_bytes(b"\x01" + pcm[start : start + 640])
            await asyncio.sleep(0.02)
        await asyncio.sleep(0.5)
        await self.press("release")


@asynccontextmanager
async def relay(wearer, **changes):
    async with wearer.http.ws_connect("/v1/phone/socket") as socket:
        await socket.send_json(HELLO | changes)
        phone = Relay(socket)
        listening = asyncio.create_task(phone.listen())
        await until(lambda: "ready" in phone.told, 6)
        yield phone
    await listening

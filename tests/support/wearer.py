"""Somebody who wears the glasses, with the whole daemon running in this process."""

import asyncio
import os
from contextlib import asynccontextmanager

import aiohttp
import numpy as np

from earsight import events
from earsight.app.daemon import daemon
from earsight.config.load import load_settings
from earsight.config.paths import Paths
from earsight_drivers.types import Gesture
from tests.fakes.glasses import Glasses, now
from tests.fakes.live_turn import voice_for
from tests.support import media

QUESTION = "What am I looking at?"
FOREIGN = ("GOOGLE_", "GEMINI_", "EARSIGHT_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "WSS_PROXY")


def foreign_variables():
    """Those that could send a test, or a real key, somewhere other than the fake."""
    return [name for name in os.environ if name.upper().startswith(FOREIGN)]


def addressed(question):
    """The wake word and the question, in one breath."""
    return np.concatenate([media.speech("Okay Nabu"), media.silence(0.12), media.speech(question)])


async def until(condition, timeout=60):
    deadline = now() + timeout
    while not (result := condition()):
        assert now() < deadline, "it never happened"
        await asyncio.sleep(0.02)
    return result


class Client:
    """Calls the control endpoint through `self.http`."""

    async def request(self, method, path, **options):
        async with self.http.request(method, path, **options) as response:
            return response.status, await response.json()

    async def get(self, path):
        status, body = await self.request("GET", path)
        assert status == 200, body
        return body

    async def type(self, text, **more):
        return await self.request("POST", "/v1/ask", json={"text": text, **more})

    async def problems(self):
        return {problem["part"]: problem for problem in (await self.get("/v1/status"))["problems"]}

    async def items(self, name):
        return [item["item"] for item in (await self.get(f"/v1/lists/{name}"))["items"]]


class Wearer(Client):
    def __init__(self, glasses):
        self.glasses = glasses
        self.events = []  # (when, event)
        self.state = "asleep"

    def on_event(self, event):
        self.events.append((now(), event))
        if isinstance(event, events.StateChanged):
            self.state = event.state

    def seen(self, kind):
        return [event for _, event in self.events if isinstance(event, kind)]

    def when(self, wanted):
        return next(at for at, event in self.events if event == wanted)

    @property
    def states(self):
        return [event.state for event in self.seen(events.StateChanged)]

    @property
    def earcons(self):
        return [event.earcon for event in self.seen(events.EarconPlayed)]

    @property
    def words(self):
        """What the model and the device have said."""
        return [t.text for t in self.seen(events.Transcript) if t.speaker != "wearer"]

    @property
    def told(self):
        """What the device has said in its own voice."""
        return [t.text for t in self.seen(events.Transcript) if t.speaker == "device"]

    def heard(self, reply, seconds=1.0):
        """How many times the fake's reply has been played, whole."""
        return self.glasses.played.count(voice_for(reply, seconds))

    async def say(self, words):
        samples = media.speech(words) if isinstance(words, str) else words
        await asyncio.sleep(self.glasses.sound(samples) - now())

    async def ask(self, question=QUESTION):
        await self.say(addressed(question))

    async def press(self, gesture):
        self.glasses.press(Gesture(gesture))
        await asyncio.sleep(0.01)

    async def reaches(self, state, timeout=60):
        await until(lambda: self.state == state, timeout)

    async def answered(self):
        """Wait until the question just spoken has been dealt with, and return the state."""
        await until(lambda: self.state != "listening")
        await until(lambda: self.state not in ("thinking", "speaking"), 120)
        return self.state


@asynccontextmanager
async def wearing(home, *assignments, glasses=None):
    paths, bus = Paths(home, home), events.Bus()
    settings = load_settings(
        paths.config,
        ["control.port=0", "offline.recognition=false", "offline.neural_voice=false", *assignments],
        required=False,
    )
    wearer = Wearer(glasses or Glasses())
    with bus.subscribed(wearer.on_event):
        async with daemon(settings, paths, wearer.glasses.parts, bus) as wearer.url:
            headers = {"Authorization": f"Bearer {paths.token.read_text()}"}
            timeout = aiohttp.ClientTimeout(total=None)
            async with aiohttp.ClientSession(wearer.url, headers=headers, timeout=timeout) as http:
                wearer.http = http
                await asyncio.sleep(1.5)  # the wake word's model needs a moment of the room
                yield wearer

"""A real toolbox, store and approvals, with a scripted wearer and camera."""

import asyncio
import json
import uuid
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from earsight.config.paths import Paths
from earsight.config.tools import ToolboxSettings
from earsight.devices.peripherals import Inputs
from earsight.events import Bus, Sent
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.timekeeper import keeping_time
from earsight.tools.approval import Approvals
from earsight.tools.toolbox import Toolbox
from earsight.types import Call, NoPicture, Verdict


async def until(condition, timeout=60):
    async with asyncio.timeout(timeout):
        while not (found := condition()):
            await asyncio.sleep(0.01)
    return found


class Wearer:
    """Answers each read-back with `gesture`, and hears nothing while `listening` is clear."""

    def __init__(self, gesture=None):
        self.gesture = gesture
        self.heard = []
        self.read_backs = []
        self.listening = asyncio.Event()
        self.listening.set()
        self._unread = asyncio.Queue()

    async def announce(self, announcement):
        await self.listening.wait()
        self.heard.append(announcement)
        self._unread.put_nowait(announcement)
        return True

    async def confirm(self, read_back):
        await self.listening.wait()
        self.read_backs.append(read_back)
        return None if self.gesture is None else Verdict(self.gesture, "gesture")

    async def hears(self, within=130):
        return await asyncio.wait_for(self._unread.get(), within)


@dataclass
class View:
    jpeg: bytes


class Camera:
    def __init__(self):
        self.scene = b"a door"
        self.delay_s = 0

    async def look(self):
        await asyncio.sleep(self.delay_s)
        if self.scene is None:
            raise NoPicture("There is no camera.")
        return View(self.scene)

    async def fit(self, image):
        if not image.startswith(b"\x89PNG"):
            raise ValueError("not an image")
        return View(image)


class Rig:
    def __init__(self, home, store, settings, gesture, more):
        self.paths = Paths(home, home)
        self.store = store
        self.bus = Bus()
        self.events = []
        self.problems = Problems(self.bus)
        self.wearer = Wearer(gesture)
        self.camera = Camera()
        self.approvals = Approvals(self.wearer, self.bus, Inputs(button=True).how_to)
        self.toolbox = Toolbox(
            settings := ToolboxSettings.model_validate(settings),
            self.paths,
            store,
            approver=self.approvals,
            announcer=self.wearer,
            camera=self.camera,
            bus=self.bus,
            problems=self.problems,
        )
        self.toolbox.add(*more)
        self.toolbox.add_plugins()
        self.toolbox.check_names(settings)
        self.runner = self.toolbox.runner

    @property
    def sent(self):
        return [event for event in self.events if isinstance(event, Sent)]

    async def call(self, tool, /, question=None, **arguments):
        """As a question of its own, unless one is named."""
        id = uuid.uuid4().hex
        return await self.runner.call(Call(id, tool, arguments), question or id)

    async def finish(self, tool, /, **arguments):
        """The call's last response, however long a loaded machine takes over it."""
        question = uuid.uuid4().hex
        result = await self.call(tool, question, **arguments)
        if not result.pending:
            return result.response
        while (await self.wearer.hears()).question != question:
            pass
        return next(e.response for e in await self.toolbox.calls(50) if e.question == question)

    async def output(self, tool, /, **arguments):
        response = await self.finish(tool, **arguments)
        assert "output" in response, response
        return response["output"]

    async def error(self, tool, /, **arguments):
        response = await self.finish(tool, **arguments)
        assert "error" in response, response
        return response["error"]

    async def items(self, name):
        return [each.item for each in await self.toolbox.lists.items(name)]

    def prompt_size(self):
        wire = [
            {key: value for key, value in vars(each).items() if value} | {"behavior": "BLOCKING"}
            for each in self.runner.declarations()
        ]
        return len(json.dumps([wire, self.runner.briefing()], separators=(",", ":")))

    async def outcomes(self):
        return [entry.outcome for entry in reversed(await self.toolbox.calls(1000))]


@asynccontextmanager
async def running(home, gesture=None, *, more=(), **settings):
    async with (
        Store.open(Paths(home, home).database) as store,
        keeping_time(store, Problems(Bus())),
    ):
        rig = Rig(home, store, settings, gesture, more)
        with rig.bus.subscribed(rig.events.append):
            task = asyncio.create_task(rig.toolbox.run())
            try:
                await rig.toolbox.settled()
                yield rig
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

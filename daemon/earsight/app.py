"""The one place that builds the parts and ties them together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from earsight import home, systemd
from earsight.approval import Approvals
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.control import server
from earsight.control.approvals import ApprovalApi
from earsight.control.config import ConfigApi
from earsight.control.records import RecordApi
from earsight.control.status import StatusApi
from earsight.control.talk import TalkApi
from earsight.control.tasks import TaskApi
from earsight.conversation.announcements import Announcements
from earsight.conversation.answering import Answering
from earsight.conversation.backlog import Backlog
from earsight.conversation.conversation import Conversation
from earsight.conversation.exchange import Exchange
from earsight.conversation.herald import Herald
from earsight.devices import Devices
from earsight.events import Bus
from earsight.gemini.dial import GeminiLive
from earsight.gemini.models import model_for
from earsight.gemini.understudy import GeminiUnderstudy
from earsight.hearing.ears import Ears
from earsight.hearing.echo import Echo
from earsight.hearing.wake import WakeWord
from earsight.interactions import Interactions
from earsight.live import Fault
from earsight.problems import Problems
from earsight.reading import Reader
from earsight.sight import Eyes
from earsight.store import Store
from earsight.tasks import Desk, task_tools
from earsight.tools import Toolbox
from earsight.voice.mouth import Mouth
from earsight.worker.process import Worker
from earsight_drivers.types import Device

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    asking: TalkApi
    approvals: Approvals
    devices: Devices
    features: list[object]
    """Each has methods that are declared as routes."""


@asynccontextmanager
async def daemon(
    settings: Settings, paths: Paths, chosen: Mapping[str, Device], bus: Bus
) -> AsyncIterator[str]:
    """The whole daemon, running. Gives the URL of its control endpoint."""
    with home.claimed(paths), server.bind(settings.control) as listener:
        token, address = home.token(paths), server.address_of(listener)
        async with (
            running(settings, paths, chosen, bus) as parts,
            server.serving(parts.features, listener, token),
        ):
            await asyncio.to_thread(paths.address.write_text, address)
            log.info("ready; control endpoint at %s", address)
            async with systemd.supervised(parts.devices.heartbeat):
                yield address


@asynccontextmanager
async def running(
    settings: Settings,
    paths: Paths,
    chosen: Mapping[str, Device],
    bus: Bus,
    *,
    announcing: bool = True,
) -> AsyncIterator[Running]:
    """All but the endpoint. Without `announcing`, what is due to be said stays due."""
    problems = Problems(bus)
    announcements = Announcements()
    check_settings(settings)
    gemini = GeminiLive(settings)
    devices = Devices(
        chosen, settings.devices, problems, bus, announcements.post, lambda g: talk.gesture(g)
    )
    echo = Echo()
    ears = Ears(devices.sound_in, devices.sound_out, echo, settings)
    voice = Mouth(devices.sound_out, echo, settings.voice, bus, problems)
    eyes = Eyes(devices.frames, settings.camera)
    approvals = Approvals(announcements, bus)
    async with Store.open(paths.database) as store, Worker.open(bus) as worker:
        toolbox = Toolbox(
            settings,
            paths,
            store,
            approver=approvals,
            announcer=announcements,
            sight=eyes,
            bus=bus,
            problems=problems,
        )
        interactions = cache(partial(_interactions, settings, bus))
        camera = None if settings.denies("look") else eyes
        desk = Desk(settings, store, interactions, toolbox, announcements, bus, problems)
        reader = Reader(interactions, camera, announcements)
        toolbox.complete(*task_tools(desk, camera), *reader.tools())
        understudy = GeminiUnderstudy(interactions)
        exchange = Exchange(gemini, toolbox.runner, eyes, voice, settings, bus, problems)
        answering = Answering(
            exchange,
            toolbox.runner,
            voice,
            settings,
            bus,
            understudy=understudy,
            backlog=Backlog(store, gemini, eyes, problems) if announcing else None,
        )
        talk: Conversation = Conversation(answering, ears, voice, settings, bus)
        try:
            await gemini.prepare()
        except Fault as fault:
            exchange.report(fault)
        # If any part dies, all do, and systemd starts the daemon again.
        async with _parts() as start:
            start(toolbox.run())
            await toolbox.settled()
            start(devices.run())
            await devices.settled()
            start(eyes.run())
            start(talk.run())
            if announcing:
                start(Herald(announcements, talk, voice).run())
                start(desk.run())
                start(reader.run())
            asking = TalkApi(talk, eyes)
            features = [
                StatusApi(talk, devices, problems, bus),
                asking,
                ApprovalApi(approvals),
                RecordApi(toolbox),
                TaskApi(desk, eyes),
                ConfigApi(settings),
            ]
            yield Running(asking, approvals, devices, features)


def check_settings(settings: Settings) -> None:
    """Raise `StartupError` for what the types alone cannot refuse. It blocks."""
    model_for(settings.gemini.model, settings.gemini.thinking)
    WakeWord(settings.listen.wake_word)


def _interactions(settings: Settings, bus: Bus) -> Interactions:
    from earsight.gemini.interactions import GeminiInteractions  # many runs never need it

    return GeminiInteractions(settings, bus)


@asynccontextmanager
async def _parts() -> AsyncIterator[Callable[[Coroutine[Any, Any, None]], None]]:
    """A task group for work that never ends by itself: leaving the block cancels it."""
    tasks: list[asyncio.Task[None]] = []
    try:
        async with asyncio.TaskGroup() as group:
            yield lambda work: tasks.append(group.create_task(work))
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None

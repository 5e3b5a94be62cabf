"""The one place that builds the parts and ties them together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from earsight import home, systemd
from earsight.approval import Approvals
from earsight.budget import Budget
from earsight.commands.controls import Controls
from earsight.commands.device import OnDevice
from earsight.commands.looking import Looking
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.control import server
from earsight.control.approvals import ApprovalApi
from earsight.control.config import ConfigApi
from earsight.control.history import HistoryApi
from earsight.control.memories import MemoryApi
from earsight.control.phone import PhoneApi
from earsight.control.picture import PictureApi
from earsight.control.privacy import PrivacyApi
from earsight.control.records import RecordApi
from earsight.control.status import StatusApi
from earsight.control.talk import TalkApi
from earsight.control.task_files import TaskFileApi
from earsight.control.tasks import TaskApi
from earsight.control.usage import UsageApi
from earsight.conversation import Announcements, Conversation, Surroundings
from earsight.devices import Devices
from earsight.events import Bus
from earsight.gemini.dial import GeminiLive
from earsight.gemini.fallback import GeminiFallback
from earsight.gemini.models import model_for
from earsight.hearing.ears import Ears
from earsight.hearing.echo import Echo
from earsight.hearing.wake import WakeWord
from earsight.history import Archive, HistoryWriter, Retention
from earsight.interactions import Interactions
from earsight.memory.meanings import Meanings
from earsight.memory.memories import Memories
from earsight.memory.recall import Recall
from earsight.memory.tools import memory_tools
from earsight.privacy import Eraser, PrivateMode, privacy_tools
from earsight.problems import Problems
from earsight.reading import Reader
from earsight.sight import Eyes
from earsight.store import Store
from earsight.store.warning import StoreWarning
from earsight.tasks import TaskManager, task_tools
from earsight.toolkit.camera import unless_denied
from earsight.tools.toolbox import Toolbox
from earsight.usage import open_accounts, usage_tools
from earsight.voice.mouth import Mouth
from earsight.voice.speech import Synthesizer
from earsight.worker.process import Worker
from earsight_drivers.types import Device

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    asking: TalkApi
    approvals: Approvals
    devices: Devices
    store: Store
    problems: Problems
    features: list[object]
    """Each has methods that are declared as routes."""


@asynccontextmanager
async def daemon(
    settings: Settings,
    paths: Paths,
    chosen: Mapping[str, Device],
    bus: Bus,
    config_file: Path | None = None,
    billed_to: Paths | None = None,
) -> AsyncIterator[str]:
    """The whole daemon, running. Gives the URL of its control endpoint."""
    with home.claimed(paths), server.bind(settings.control) as listener:
        address = server.address_of(listener)
        async with (
            running(
                settings, paths, chosen, bus, config_file=config_file, billed_to=billed_to
            ) as parts,
            server.serving(
                parts.features, listener, settings.control, paths, parts.store, parts.problems
            ),
        ):
            with suppress(OSError):  # a full disk, which the store reports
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
    config_file: Path | None = None,
    billed_to: Paths | None = None,
) -> AsyncIterator[Running]:
    """All but the endpoint. Without `announcing`, what is due to be said stays due.

    A trial in a home of its own is `billed_to` the user's, where the bill and the receipt are.
    """
    problems = Problems(bus)
    announcements = Announcements()
    check_settings(settings)
    devices = Devices(
        chosen, settings.devices, problems, bus, announcements.post, lambda g: talk.gesture(g)
    )
    echo = Echo()
    ears = Ears(devices.sound_in, devices.sound_out, echo, settings)
    approvals = Approvals(announcements, bus)
    async with Store.open(paths.database) as store, AsyncExitStack() as stack:
        enter = stack.enter_async_context
        worker = await enter(Worker.open(bus))
        books = await enter(Store.open(billed_to.database)) if billed_to else store
        accounts = open_accounts(settings.budget, books, bus, problems, announcements.post)
        bill, receipt = await enter(accounts)
        synthesizer = Synthesizer(settings.offline, worker, problems)
        voice = Mouth(devices.sound_out, echo, synthesizer, settings.voice, bus, problems)
        eyes = Eyes(devices.frames, settings.camera, worker)
        retention = Retention(settings.history, store, problems)
        history = HistoryWriter(
            settings.history, store, problems, retention.reconsider, lambda: talk.resume([])
        )
        memories = Memories(store, announcements, problems, lambda: talk.resume([]))
        meanings = Meanings(settings, store, worker, problems)
        gemini = GeminiLive(settings, bus, bill)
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
        interactions = _interactions(settings, bus, bill)
        camera = partial(unless_denied, eyes, settings)
        tasks = TaskManager(
            settings, store, interactions, toolbox, announcements, bus, problems, bill
        )
        reader = Reader(interactions, camera, announcements)
        fallback = GeminiFallback(interactions)
        commands = OnDevice(
            settings.offline,
            paths.config_dir / "commands",
            toolbox.runner,
            worker,
            problems,
            Controls(settings.voice, problems, devices.status, lambda: talk.last_answer),
            Looking(camera, worker),
        )
        await commands.check()
        around = Surroundings(
            hearing=ears,
            sight=eyes,
            voice=voice,
            live=gemini,
            fallback=fallback,
            commands=commands,
            tools=toolbox.runner,
            announcements=announcements,
            store=store,
            on_turn=history.record,
            on_end_privacy=lambda: privacy.end(),
        )
        talk: Conversation = Conversation(around, settings, bus, problems, announcing=announcing)
        sensors = devices.set_private, eyes.set_private
        privacy = PrivateMode(settings.privacy, paths.privacy, talk, sensors, problems)
        keepers = {
            "turns": history.forget,
            "memories": memories.forget,
            "tasks": tasks.forget,  # ahead of the journal, which keeps the calls of an open task
            "list_items": toolbox.forget,
        }
        eraser = Eraser(talk, store, keepers, tasks.clear_google, receipt.totals)
        toolbox.brief(memories.briefing)
        toolbox.complete(
            *task_tools(tasks, camera),
            *reader.tools(),
            *memory_tools(memories, Recall(store, meanings), camera),
            *privacy_tools(privacy, eraser, memories),
            *usage_tools(receipt, bill),
        )
        await talk.prepare()
        picture, warning = PictureApi(), StoreWarning(announcements.post)
        for listener in talk, history, retention, memories, privacy, warning, picture, eyes, reader:
            stack.enter_context(bus.subscribed(listener.notice))
        stack.push_async_callback(history.settle)
        await privacy.load()  # before any device is opened
        await memories.load()
        # If any part dies, all do, and systemd starts the daemon again.
        async with _parts() as start:
            for part in privacy, bill, receipt, history, retention, memories, meanings:
                start(part.run())
            start(toolbox.run())
            await toolbox.settled()
            start(devices.run())
            await devices.settled()
            start(eyes.run())
            start(talk.run())
            if announcing:
                start(tasks.run())
                start(reader.run())
            asking = TalkApi(talk, eyes)
            checks = check_settings, toolbox.check_names
            features = [
                StatusApi(talk, devices, problems, bus),
                asking,
                ApprovalApi(approvals),
                RecordApi(toolbox),
                TaskApi(tasks, eyes),
                TaskFileApi(tasks, toolbox.workspace),
                ConfigApi(settings, config_file or paths.config, checks, bus),
                PhoneApi(chosen, talk),
                picture,
                HistoryApi(Archive(store, history), talk),
                MemoryApi(memories),
                PrivacyApi(privacy, eraser),
                UsageApi(receipt, bill),
            ]
            yield Running(asking, approvals, devices, store, problems, features)


def check_settings(settings: Settings) -> None:
    """Raise `StartupError` for what the types alone cannot refuse. It blocks."""
    model_for(settings.gemini.model, settings.gemini.thinking)
    WakeWord(settings.listen.wake_word)


def _interactions(settings: Settings, bus: Bus, budget: Budget) -> Interactions:
    """Many runs never need the client. Its first call imports it, on a thread."""

    @cache
    def load() -> Interactions:
        from earsight.gemini.interactions import GeminiInteractions

        return GeminiInteractions(settings, bus, budget)

    class Lazy:
        def __getattr__(self, method: str) -> Any:
            async def call(*arguments: Any) -> Any:
                return await getattr(await asyncio.to_thread(load), method)(*arguments)

            return call

    return cast(Interactions, Lazy())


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

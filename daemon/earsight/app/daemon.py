"""Starts the parts in order. If any dies, all do, and systemd starts the daemon again."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earsight.api import server
from earsight.api.routes.agents import AgentApi
from earsight.api.routes.config import ConfigApi
from earsight.api.routes.conversation import ConversationApi
from earsight.api.routes.events import EventApi, RecentEvents
from earsight.api.routes.history import HistoryApi
from earsight.api.routes.lists import ListApi
from earsight.api.routes.memories import MemoryApi
from earsight.api.routes.modes import ModeApi
from earsight.api.routes.notes import NoteApi
from earsight.api.routes.page import PageApi
from earsight.api.routes.phone import PhoneApi
from earsight.api.routes.photos import PhotoApi
from earsight.api.routes.privacy import PrivacyApi
from earsight.api.routes.status import StatusApi
from earsight.api.routes.tasks import TaskApi, TaskFileApi
from earsight.api.routes.timers import TimerApi
from earsight.api.routes.tools import ApprovalApi, RecordApi
from earsight.api.routes.usage import UsageApi
from earsight.api.routes.voiceprint import VoiceprintApi
from earsight.app import systemd
from earsight.app.build import (
    Actions,
    Captures,
    Core,
    Dialog,
    PersonalData,
    Streams,
    build_actions,
    build_agents,
    build_captures,
    build_dialog,
    build_modes,
    build_personal_data,
    build_streams,
    open_core,
)
from earsight.audio.wake_word import WakeWord
from earsight.config.paths import Paths, claimed, publish_address
from earsight.config.settings import Settings
from earsight.conversation.agents import AgentGateway
from earsight.events import Bus
from earsight.gemini.models import model_for
from earsight.modes.manager import Modes
from earsight.storage.maintenance import Maintenance
from earsight_drivers.types import Device

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    core: Core
    streams: Streams
    actions: Actions
    dialog: Dialog
    captures: Captures
    modes: Modes
    personal: PersonalData
    agents: AgentGateway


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

    A self-test in a home of its own is `billed_to` the user's, where the costs and the receipt are.
    """
    async with open_core(settings, paths, bus, billed_to) as core, AsyncExitStack() as stack:
        streams = build_streams(core, chosen)
        actions = build_actions(core, streams)
        dialog = build_dialog(
            core, streams, actions, config_file or paths.config, announcing=announcing
        )
        captures = build_captures(core, streams, actions, dialog)
        modes = build_modes(core, streams, actions, dialog, captures.notes)
        personal = build_personal_data(core, streams, actions, dialog, captures, modes)
        agents = build_agents(core, actions, dialog)
        maintenance = Maintenance(core.store, core.problems, core.announcements)
        conversation, history, privacy = dialog.conversation, dialog.history, personal.privacy
        actions.toolbox.add_plugins()
        actions.toolbox.check_names(settings)

        for part in (
            conversation,
            history,
            dialog.retention,
            privacy,
            streams.frames,
            actions.reader,
            modes,
            dialog.controls,
            dialog.voices,
        ):
            stack.enter_context(bus.subscribed(part.on_event))
        stack.push_async_callback(maintenance.snapshot_at_exit)
        stack.push_async_callback(history.settle)
        await dialog.intents.check()
        await dialog.voices.load()
        await conversation.queue.load()
        await privacy.load()  # before any device is opened
        await personal.memories.load()
        await captures.notes.load()

        async with _forever() as start:
            start(history.run(), dialog.retention.run(), privacy.run())
            start(personal.memories.run(), personal.embeddings.run())
            start(core.costs.run(), core.receipt.run(), maintenance.run(), actions.toolbox.run())
            await actions.toolbox.settled()
            start(streams.devices.run())
            await streams.devices.settled()
            start(
                streams.frames.run(),
                conversation.run(),
                dialog.controls.run(),
                dialog.ringing.run(),
            )
            await conversation.prepare()
            start(actions.calendars.run())
            if announcing:
                await modes.load()
                await dialog.inbox.load()
                start(modes.run(), dialog.inbox.run(), actions.tasks.run(), actions.reader.run())
            yield Running(core, streams, actions, dialog, captures, modes, personal, agents)


@asynccontextmanager
async def _forever() -> AsyncIterator[Callable[..., None]]:
    """A task group for work that never ends by itself: leaving the block cancels it."""
    tasks: list[asyncio.Task[None]] = []

    def start(*works: Coroutine[Any, Any, None]) -> None:
        tasks.extend(map(group.create_task, works))

    try:
        async with asyncio.TaskGroup() as group:
            yield start
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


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
    recent = RecentEvents()
    with (
        claimed(paths),
        server.bind(settings.control) as listener,
        bus.subscribed(recent.on_event),
    ):
        address = server.address_of(listener)
        async with running(
            settings, paths, chosen, bus, config_file=config_file, billed_to=billed_to
        ) as parts:
            apis, core = _apis(parts, chosen, config_file or paths.config, recent), parts.core
            async with server.serving(
                apis, listener, settings.control, paths, core.store, core.problems, core.worker, bus
            ):
                with suppress(OSError):  # a failing disk, which the store reports
                    await asyncio.to_thread(publish_address, paths, address)
                log.info("ready; control endpoint at %s", address)
                async with systemd.supervised(parts.streams.devices.heartbeat):
                    yield address


def check_settings(settings: Settings) -> None:
    """Raise `StartupError` as a start would, for what the types alone cannot refuse. It blocks."""
    model_for(settings.gemini.model, settings.gemini.thinking)
    WakeWord(settings.listen.wake_word)


def _apis(
    parts: Running, chosen: Mapping[str, Device], config_file: Path, recent: RecentEvents
) -> list[object]:
    """Each has methods that are declared as routes."""
    core, streams, actions, personal = parts.core, parts.streams, parts.actions, parts.personal
    conversation = parts.dialog.conversation
    checks = check_settings, actions.toolbox.check_names
    return [
        StatusApi(conversation, streams.devices, core.problems, parts.modes),
        EventApi(conversation, core.problems, core.bus, recent),
        PageApi(parts.modes),
        ConversationApi(conversation, streams.frames),
        AgentApi(parts.agents),
        ApprovalApi(actions.approvals),
        RecordApi(actions.toolbox),
        TimerApi(actions.toolbox.timers),
        ListApi(actions.toolbox.lists),
        TaskApi(actions.tasks, streams.frames),
        TaskFileApi(actions.tasks, actions.toolbox.workspace),
        ConfigApi(core.settings, config_file, checks, core.bus, core.problems),
        PhoneApi(chosen, conversation),
        HistoryApi(personal.archive, conversation),
        MemoryApi(personal.memories),
        NoteApi(parts.captures.notes, parts.captures.summaries),
        PhotoApi(parts.captures.photos),
        ModeApi(parts.modes),
        PrivacyApi(personal.privacy, personal.eraser),
        VoiceprintApi(parts.dialog.voices, conversation),
        UsageApi(core.receipt, core.costs),
    ]

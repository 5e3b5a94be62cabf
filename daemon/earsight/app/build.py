"""Builds the parts, in groups. Each is made of those before it."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earsight.audio.echo import EchoControl
from earsight.audio.input import AudioInput
from earsight.audio.output import AudioOutput
from earsight.audio.speaker_id import SpeakerId
from earsight.audio.tts import Synthesizer
from earsight.config.paths import Paths
from earsight.config.settings import BudgetSettings, Settings
from earsight.conversation.agents import AgentGateway, AgentTools
from earsight.conversation.announcements import AnnouncementQueue
from earsight.conversation.conversation import Conversation
from earsight.conversation.inbox import Inbox
from earsight.conversation.offline_queue import OfflineQueue
from earsight.devices.manager import Devices
from earsight.events import Bus
from earsight.gemini.fallback import GeminiFallback
from earsight.gemini.interactions.client import GeminiInteractions
from earsight.gemini.live.client import GeminiLive
from earsight.gemini.search import SearchAccess
from earsight.intents.device import DeviceIntents
from earsight.intents.engine import IntentEngine
from earsight.intents.listener import CommandListener
from earsight.intents.reading import ReadingIntents
from earsight.intents.ringing import RingingIntents
from earsight.live.session import LiveSession
from earsight.modes import ModeHost
from earsight.modes.manager import Modes
from earsight.modes.tools import mode_tools
from earsight.privacy.erasure import Eraser, TurnEraser
from earsight.privacy.mode import PrivateMode
from earsight.privacy.tools import privacy_tools
from earsight.problems import Problems
from earsight.speech.transcriber import Transcriber
from earsight.storage.archive import Archive
from earsight.storage.costs import CostTracker
from earsight.storage.database import Store
from earsight.storage.embedding_index import EmbeddingIndex
from earsight.storage.history import HistoryWriter, Retention
from earsight.storage.maintenance import StoreWarning
from earsight.storage.memories import Memories, require_room
from earsight.storage.notes import Notes
from earsight.storage.recall import Recall
from earsight.storage.receipt import Receipt
from earsight.storage.timekeeper import keeping_time
from earsight.tasks import schedules
from earsight.tasks.manager import TaskManager
from earsight.tasks.summaries import Summaries
from earsight.tasks.tools import task_tools
from earsight.tools.approval import Approvals
from earsight.tools.builtin.device import DeviceControls
from earsight.tools.builtin.glasses import usage_tools
from earsight.tools.builtin.memory import memory_tools
from earsight.tools.calendar.service import Calendars
from earsight.tools.toolbox import Toolbox
from earsight.types import Announcement
from earsight.vision.frames import FrameSelector
from earsight.vision.photos import Photos
from earsight.vision.reader import Reader
from earsight.vision.tool_camera import CameraIfAllowed, ToolCamera, unless_denied
from earsight.worker.process import Worker
from earsight_drivers.types import Device


@asynccontextmanager
async def open_accounts(
    settings: BudgetSettings,
    store: Store,
    bus: Bus,
    problems: Problems,
    post: Callable[[Announcement], None],
) -> AsyncIterator[tuple[CostTracker, Receipt]]:
    """Leave it only once every connection is closed, for closing one can add to both."""
    costs, receipt = CostTracker(settings, store, problems, post), Receipt(store, problems)
    with bus.subscribed(costs.on_event), bus.subscribed(receipt.on_event):
        await costs.load()
        try:
            yield costs, receipt
        finally:
            await costs.settle()
            await receipt.settle()


@dataclass(frozen=True)
class Core:
    settings: Settings
    paths: Paths
    bus: Bus
    problems: Problems
    announcements: AnnouncementQueue
    store: Store
    worker: Worker
    synthesizer: Synthesizer
    costs: CostTracker
    receipt: Receipt


@asynccontextmanager
async def open_core(
    settings: Settings, paths: Paths, bus: Bus, billed_to: Paths | None
) -> AsyncIterator[Core]:
    problems, announcements = Problems(bus), AnnouncementQueue()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        store = await enter(Store.open(paths.database))
        await enter(keeping_time(store, problems))
        worker = await enter(Worker.open(bus))
        synthesizer = await enter(Synthesizer.open(settings, worker, bus, problems))
        cost_store = (
            await enter(Store.open(billed_to.database, owner=False)) if billed_to else store
        )
        accounts = open_accounts(settings.budget, cost_store, bus, problems, announcements.post)
        costs, receipt = await enter(accounts)
        stack.enter_context(bus.subscribed(StoreWarning(announcements.post).on_event))
        yield Core(
            settings,
            paths,
            bus,
            problems,
            announcements,
            store,
            worker,
            synthesizer,
            costs,
            receipt,
        )


@dataclass(frozen=True)
class Streams:
    """The devices, and the audio and the frames that pass through them."""

    devices: Devices
    audio: AudioInput
    output: AudioOutput
    frames: FrameSelector
    tool_camera: ToolCamera
    camera_if_allowed: CameraIfAllowed

    def set_private(self, private: bool) -> None:
        """Privacy stops the devices, and every reader of their audio and frames."""
        for source in self.devices, self.audio, self.frames:
            source.set_private(private)


def build_streams(core: Core, chosen: Mapping[str, Device]) -> Streams:
    settings, bus, problems = core.settings, core.bus, core.problems
    devices = Devices(chosen, settings.devices, problems, bus, core.announcements.post)
    speaker, echo = devices.speaker, EchoControl()
    audio = AudioInput(devices.mic, speaker, echo, settings)
    shown_whole = devices.display.shown_whole
    output = AudioOutput(speaker, echo, core.synthesizer, settings, bus, problems, shown_whole)
    frames = FrameSelector(devices.camera, settings.camera, core.worker)
    camera = ToolCamera(frames, output)
    return Streams(devices, audio, output, frames, camera, partial(unless_denied, camera, settings))


@dataclass(frozen=True)
class Actions:
    """Tools, their approval, and the long work that goes to the Interactions API."""

    approvals: Approvals
    toolbox: Toolbox
    search: SearchAccess
    interactions: GeminiInteractions
    tasks: TaskManager
    reader: Reader
    calendars: Calendars


def build_actions(core: Core, streams: Streams) -> Actions:
    settings, bus, problems = core.settings, core.bus, core.problems
    announcer, camera = core.announcements, streams.camera_if_allowed
    approvals = Approvals(announcer, bus, streams.devices.how_to)
    toolbox = Toolbox(
        settings,
        core.paths,
        core.store,
        approver=approvals,
        announcer=announcer,
        camera=streams.tool_camera,
        bus=bus,
        problems=problems,
    )
    search = SearchAccess(settings, problems, announcer.post)
    interactions = GeminiInteractions(settings, bus, core.costs, search, problems)
    tasks = TaskManager(
        settings, core.store, interactions, toolbox, announcer, bus, problems, core.costs
    )
    reader = Reader(interactions, streams.tool_camera, announcer, settings)
    calendars = Calendars(
        settings.calendars, core.store, core.worker, announcer, announcer.post, bus, problems
    )
    toolbox.add(*task_tools(tasks, camera), *reader.tools(), *calendars.tools())
    toolbox.undo.guard("schedules", tasks.schedules.reconsider, schedules.require_room)
    return Actions(approvals, toolbox, search, interactions, tasks, reader, calendars)


@dataclass(frozen=True)
class Dialog:
    """The conversation, with the device's own commands and the history that it writes."""

    conversation: Conversation
    live: GeminiLive
    intents: IntentEngine
    listener: CommandListener
    controls: DeviceControls
    ringing: RingingIntents
    history: HistoryWriter
    retention: Retention
    turn_eraser: TurnEraser
    voices: SpeakerId
    inbox: Inbox


def build_dialog(
    core: Core, streams: Streams, actions: Actions, config_file: Path, *, announcing: bool
) -> Dialog:
    settings, store, bus, problems = core.settings, core.store, core.bus, core.problems
    devices, runner = streams.devices, actions.toolbox.runner
    retention = Retention(settings.history, store, problems)
    history = HistoryWriter(settings.history, store, problems, retention.reconsider)
    client = GeminiLive(settings, bus, core.costs, actions.search)
    session = LiveSession(client, runner, settings, bus, problems)
    queue = OfflineQueue(
        store, session, streams.frames, streams.output, core.announcements, problems
    )

    controls = DeviceControls(
        settings.voice,
        config_file,
        devices,
        streams.output,
        core.announcements,
        queue.size,
        bus,
        problems,
    )
    device = DeviceIntents(controls)
    reading = ReadingIntents(streams.tool_camera, settings, core.worker)
    actions.toolbox.add(*reading.tools(), *controls.tools())
    sentences = core.paths.config_dir / "commands"
    intents = IntentEngine(settings, sentences, runner, core.worker, problems, device, reading)

    listener = CommandListener(streams.audio, streams.output, intents)
    ringing = RingingIntents(
        actions.toolbox.timers, listener, intents, core.announcements.post, bus
    )

    voices = SpeakerId(settings, store, core.worker, problems)
    conversation = Conversation(
        voices=voices,
        audio=streams.audio,
        output=streams.output,
        camera=streams.frames,
        session=session,
        intents=intents,
        listener=listener,
        slower_model=GeminiFallback(actions.interactions),
        queue=queue,
        tools=runner,
        announcements=core.announcements,
        ringer=actions.toolbox.timers.ringer,
        history=history,
        settings=settings,
        bus=bus,
        announcing=announcing,
    )
    inbox = Inbox(store, core.announcements)
    return Dialog(
        conversation,
        client,
        intents,
        listener,
        controls,
        ringing,
        history,
        retention,
        TurnEraser(store, history, conversation, bus),
        voices,
        inbox,
    )


@dataclass(frozen=True)
class Captures:
    """What the wearer has had kept as files: photos, and notes of meetings."""

    photos: Photos
    notes: Notes
    summaries: Summaries


def build_captures(core: Core, streams: Streams, actions: Actions, dialog: Dialog) -> Captures:
    toolbox = actions.toolbox
    photos = Photos(toolbox.workspace, core.store, streams.tool_camera, core.settings)
    notes = Notes(toolbox.workspace, core.paths.spool, core.store, dialog.turn_eraser.erase)
    summaries = Summaries(notes, actions.interactions, core.announcements.post)
    toolbox.add(*photos.tools())
    toolbox.add_source(summaries)
    return Captures(photos, notes, summaries)


def build_modes(
    core: Core, streams: Streams, actions: Actions, dialog: Dialog, notes: Notes
) -> Modes:
    toolbox = actions.toolbox
    host = ModeHost(
        settings=core.settings,
        paths=core.paths,
        bus=core.bus,
        problems=core.problems,
        store=core.store,
        worker=core.worker,
        costs=core.costs,
        announcer=core.announcements,
        audio=streams.audio,
        output=streams.output,
        frames=streams.frames,
        live=dialog.live,
        interactions=actions.interactions,
        workspace=toolbox.workspace,
        notes=notes,
        conversation=dialog.conversation,
        intents=dialog.intents,
        listener=dialog.listener,
        voices=dialog.voices,
    )
    modes = Modes(host, core.announcements.post)
    toolbox.add(*mode_tools(modes, dialog.conversation))
    toolbox.add_source(modes)
    toolbox.add_situation(modes.briefing)
    return modes


@dataclass(frozen=True)
class PersonalData:
    """Memories and past conversations, and the wearer's ways to stop capture and to erase."""

    archive: Archive
    memories: Memories
    embeddings: EmbeddingIndex
    privacy: PrivateMode
    eraser: Eraser


def build_personal_data(
    core: Core, streams: Streams, actions: Actions, dialog: Dialog, captures: Captures, modes: Modes
) -> PersonalData:
    settings, store, problems = core.settings, core.store, core.problems
    toolbox, tasks, conversation = actions.toolbox, actions.tasks, dialog.conversation
    erase_turns = dialog.turn_eraser.erase
    memories = Memories(store, core.announcements, problems, erase_turns)
    embeddings = EmbeddingIndex(settings, store, core.worker, problems)
    sensors = [streams.set_private, modes.set_private]
    privacy = PrivateMode(
        settings.privacy,
        core.paths.privacy,
        conversation,
        sensors,
        problems,
        streams.devices.how_to,
    )
    photos, notes = captures.photos, captures.notes
    stores = {
        "turns": dialog.history.forget,
        "notes": notes.forget,  # ahead of its mode, whose end would first transcribe it all
        "modes": modes.forget,
        "photos": photos.forget,
        "voiceprints": dialog.voices.forget,
        "messages": dialog.inbox.forget,
        "calendars": actions.calendars.forget,
        "tasks": tasks.forget,  # ahead of the journal, which keeps an open task's calls
        "list_items": toolbox.forget,
        "memories": memories.forget,  # once the calls that could add one are stopped
    }
    counters = {"photos": photos.count_since, "notes": notes.count_since}
    eraser = Eraser(
        conversation, store, core.bus, stores, tasks.clear_google, core.receipt.totals, counters
    )

    toolbox.add(
        *memory_tools(memories, Recall(store, embeddings, notes), streams.camera_if_allowed),
        *privacy_tools(privacy, eraser, memories),
        *usage_tools(core.receipt, core.costs),
    )
    toolbox.add_briefing(memories.briefing)
    toolbox.undo.guard("memories", memories.reconsider, require_room)
    archive = Archive(store, dialog.history, erase_turns)
    return PersonalData(archive, memories, embeddings, privacy, eraser)


def build_agents(core: Core, actions: Actions, dialog: Dialog) -> AgentGateway:
    runner, queue = actions.toolbox.runner, core.announcements
    transcriber = Transcriber(core.settings.offline, core.worker, core.problems)
    tools = AgentTools(actions.toolbox.catalog, queue, dialog.inbox, transcriber, core.settings)
    actions.toolbox.add_source(tools)
    return AgentGateway(tools, runner, queue, dialog.inbox, dialog.conversation, core.bus)

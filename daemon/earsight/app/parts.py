"""The parts, in four groups. Each is built from those before it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from earsight.app.core import Core
from earsight.approval import Approvals
from earsight.commands.controls import Controls
from earsight.commands.device import OnDevice
from earsight.commands.looking import Looking
from earsight.conversation import Conversation, Surroundings
from earsight.devices import Devices
from earsight.gemini.dial import GeminiLive
from earsight.gemini.fallback import GeminiFallback
from earsight.gemini.interactions import GeminiInteractions
from earsight.gemini.search import SearchAccess
from earsight.hearing.ears import Ears
from earsight.hearing.echo import Echo
from earsight.history import HistoryWriter, Retention, TurnEraser
from earsight.memory.meanings import Meanings
from earsight.memory.memories import Memories, require_room
from earsight.memory.recall import Recall
from earsight.memory.tools import memory_tools
from earsight.privacy import Eraser, PrivateMode, privacy_tools
from earsight.reading import Reader
from earsight.sight import Eyes
from earsight.sight.shutter import WithShutterSound
from earsight.tasks import TaskManager, schedules, task_tools
from earsight.toolkit.camera import unless_denied
from earsight.tools.toolbox import Toolbox
from earsight.usage import usage_tools
from earsight.voice.mouth import Mouth
from earsight.voice.speech import Synthesizer
from earsight_drivers.types import Device


class Senses:
    """The devices, and hearing, seeing and speaking through them."""

    def __init__(self, core: Core, chosen: Mapping[str, Device]) -> None:
        settings, bus, problems = core.settings, core.bus, core.problems
        self.chosen = chosen
        self.devices = Devices(chosen, settings.devices, problems, bus, core.announcements.post)
        speaker, echo = self.devices.sound_out, Echo()
        self.ears = Ears(self.devices.sound_in, speaker, echo, settings)
        synthesizer = Synthesizer(settings.offline, core.worker, problems)
        shown_whole = self.devices.display.shown_whole
        self.voice = Mouth(speaker, echo, synthesizer, settings.voice, bus, problems, shown_whole)
        self.eyes = Eyes(self.devices.frames, settings.camera, core.worker)
        self.tool_sight = WithShutterSound(self.eyes, self.voice)
        self.camera = partial(unless_denied, self.tool_sight, settings)


class Acting:
    """Tools, their approval, and the long work that goes to the Interactions API."""

    def __init__(self, core: Core, senses: Senses) -> None:
        settings, bus, problems, news = core.settings, core.bus, core.problems, core.announcements
        self.approvals = Approvals(news, bus, senses.devices.how_to)
        self.toolbox = Toolbox(
            settings,
            core.paths,
            core.store,
            approver=self.approvals,
            announcer=news,
            sight=senses.tool_sight,
            bus=bus,
            problems=problems,
        )
        self.search = SearchAccess(settings, problems, news.post)
        self.interactions = GeminiInteractions(settings, bus, core.bill, self.search, problems)
        self.tasks = TaskManager(
            settings, core.store, self.interactions, self.toolbox, news, bus, problems, core.bill
        )
        self.toolbox.undo.guard(
            "schedules", self.tasks.schedules.reconsider, schedules.require_room
        )
        self.reader = Reader(self.interactions, senses.camera, news)
        self.toolbox.add(*task_tools(self.tasks, senses.camera), *self.reader.tools())


class Talking:
    """The conversation, with each of those who can answer."""

    def __init__(
        self, core: Core, senses: Senses, acting: Acting, config_file: Path, *, announcing: bool
    ) -> None:
        settings, bus, problems = core.settings, core.bus, core.problems
        devices = senses.devices.status
        controls = Controls(
            settings.voice,
            config_file,
            bus,
            problems,
            devices,
            lambda: self.talk.last_answer,
            lambda: len(self.talk.waiting_questions),
            senses.devices.sound_out.mixer,
        )
        looking = Looking(senses.tool_sight, settings, core.worker)
        acting.toolbox.add(*looking.tools())
        self.commands = OnDevice(
            settings.offline,
            core.paths.config_dir / "commands",
            acting.toolbox.runner,
            core.worker,
            problems,
            controls,
            looking,
        )
        around = Surroundings(
            hearing=senses.ears,
            sight=senses.eyes,
            voice=senses.voice,
            live=GeminiLive(settings, bus, core.bill, acting.search),
            fallback=GeminiFallback(acting.interactions),
            commands=self.commands,
            tools=acting.toolbox.runner,
            announcements=core.announcements,
            store=core.store,
        )
        self.talk: Conversation = Conversation(
            around, settings, bus, problems, announcing=announcing
        )


class Keeping:
    """History and memory, and the wearer's ways to stop and to erase them."""

    def __init__(self, core: Core, senses: Senses, acting: Acting, talk: Conversation) -> None:
        settings, store, problems = core.settings, core.store, core.problems
        toolbox = acting.toolbox
        self.retention = Retention(settings.history, store, problems)
        self.history = HistoryWriter(settings.history, store, problems, self.retention.reconsider)
        self.turn_eraser = TurnEraser(store, self.history, talk)
        self.memories = Memories(store, core.announcements, problems, self.turn_eraser.erase)
        self.meanings = Meanings(settings, store, core.worker, problems)
        sensors = senses.devices.set_private, senses.eyes.set_private
        self.privacy = PrivateMode(
            settings.privacy, core.paths.privacy, talk, sensors, problems, senses.devices.how_to
        )
        keepers = {
            "turns": self.history.forget,
            "tasks": acting.tasks.forget,  # ahead of the journal, which keeps an open task's calls
            "list_items": toolbox.forget,
            "memories": self.memories.forget,  # once the calls that could add one are stopped
        }
        self.eraser = Eraser(talk, store, keepers, acting.tasks.clear_google, core.receipt.totals)

        talk.on_turn, talk.on_end_privacy = self.history.record, self.privacy.end
        toolbox.undo.guard("memories", self.memories.reconsider, require_room)
        toolbox.brief(self.memories.briefing)
        toolbox.add(
            *memory_tools(self.memories, Recall(store, self.meanings), senses.camera),
            *privacy_tools(self.privacy, self.eraser, self.memories),
            *usage_tools(core.receipt, core.bill),
        )

"""Builds the runner with every tool, and runs the background work that they need."""

import asyncio
import difflib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from earsight import plugins
from earsight.config.paths import Paths
from earsight.config.tools import ToolboxSettings
from earsight.events import Bus
from earsight.i18n import msg
from earsight.problems import Problems, StartupError
from earsight.storage.calls import ToolCall
from earsight.storage.database import Store
from earsight.storage.lists import Lists, require_no_duplicate
from earsight.timers.service import Timers
from earsight.toolkit.folder import Folder
from earsight.toolkit.tool import Tool
from earsight.tools.builtin.files import Files
from earsight.tools.builtin.lists import ListTools
from earsight.tools.builtin.shell import Shell
from earsight.tools.builtin.timers import TimerTools
from earsight.tools.builtin.undo import Undo
from earsight.tools.catalog import Catalog, ToolContext, ToolSource
from earsight.tools.journal import Journal
from earsight.tools.mcp.server import Server
from earsight.tools.mcp.servers import Servers
from earsight.tools.runner import ToolRunner
from earsight.tools.sandbox import WORKSPACE, Sandbox
from earsight.tools.skills.discovery import NO_FOLDER, find_skills
from earsight.tools.skills.library import Library
from earsight.types import Announcer, Approver
from earsight.vision.tool_camera import ToolCamera

SETTLE_S = 10
_ONCE_SET_UP = "ask_openclaw", "just_said", "send_message", "calendar", "add_event"


class Toolbox:
    def __init__(
        self,
        settings: ToolboxSettings,
        paths: Paths,
        store: Store,
        *,
        approver: Approver,
        announcer: Announcer,
        camera: ToolCamera,
        bus: Bus,
        problems: Problems,
    ) -> None:
        self._settings = settings
        self._paths = paths
        self._problems = problems
        self._journal = Journal(store, problems)
        self.timers = Timers(store, announcer, bus, problems)
        self.lists = Lists(store, bus)
        self._skills = Library()
        self._sandbox = Sandbox(settings.shell, paths.workspace)
        self.workspace = _workspace(paths)
        files = Files(self.workspace, store, self._skills)
        shell = Shell(settings.shell, self._sandbox, self._skills, problems, bus)
        after_undo = self.timers.ringer.reconsider, self.lists.publish_change
        redo_checks = {"list_items": require_no_duplicate}
        self.undo = undo = Undo(store, {"file": files.take_back}, redo_checks, after=after_undo)

        catalog = self.catalog = Catalog(settings)
        self._context = ToolContext(
            settings, self.workspace, camera, announcer, approver, bus, problems
        )
        self._plugin_failed = False
        timers, lists = TimerTools(self.timers), ListTools(self.lists)
        for feature in timers, lists, files, undo, shell, self._skills:
            catalog.add(*feature.tools())
        self._servers = Servers(settings.mcp, catalog, camera.fit, problems, bus)
        catalog.sources.append(self._servers)
        catalog.briefings.append(self._servers.briefing)
        catalog.briefings.append(
            lambda: "" if settings.denies("use_skill") else self._skills.briefing()
        )

        self.runner = ToolRunner(catalog, self._journal, approver, announcer, bus)

    def add(self, *tools: Tool) -> None:
        """The tools of another part."""
        self.catalog.add(*tools)

    def add_plugins(self) -> None:
        """The entry points of `earsight.tools`. They come last, so a clash of names is theirs."""

        def add(entry: Any) -> None:
            self.add(*([entry] if isinstance(entry, Tool) else entry(self._context)))

        found = plugins.load("tools", add)
        found.report(self._problems)
        self._plugin_failed = bool(found.failed)

    def check_names(self, settings: ToolboxSettings) -> None:
        """Raise `StartupError` for a mistyped name. A server's are checked once it has answered."""
        known = self._known_names()
        prefixes = tuple(server.prefix for server in self._servers.all)
        for name in settings.tools:
            if name not in known and not name.startswith(prefixes):
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}."
                message = msg("The setting tools.{name} names no tool.", name=name)
                if not self._plugin_failed:  # or else it may be that plugin's
                    raise StartupError(f"{message} {hint}")
                self._problems.report(f"tools.{name}", message, hint)

    async def run(self) -> None:
        """For ever. Cancelling it also stops the calls that are going."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self.runner.run())
            group.create_task(self.timers.ringer.run())
            group.create_task(self._load_skills())
            for server in self._servers.all:
                group.create_task(server.run(partial(self._check_names_of, server)))

    async def settled(self) -> None:
        """Wait, though not for long, until the skills are in and each MCP server has been tried."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_S):
                await self._skills.loaded.wait()
                for server in self._servers.all:
                    await server.tried.wait()

    async def calls(self, limit: int) -> list[ToolCall]:
        """Newest first."""
        return await self._journal.latest(limit)

    async def forget(self, since: float) -> int:
        """Erase the calls, missed alarms and list items from then on, and count the items."""
        self.runner.forget(since)
        await self._journal.forget(since)
        await self.timers.forget(since)
        return await self.lists.forget(since)

    def add_source(self, source: ToolSource) -> None:
        """Another part's tools that come and go."""
        self.catalog.sources.append(source)

    def add_briefing(self, briefing: Callable[[], str]) -> None:
        """Have another part add to the instruction."""
        self.catalog.briefings.append(briefing)

    def add_situation(self, situation: Callable[[], str]) -> None:
        """As `add_briefing`, for what the slower model, which has no tools, must know too."""
        self.catalog.situations.append(situation)

    def skill_folder(self, name: str) -> Path:
        """Raises `ToolError` if no such skill is ready."""
        return self._skills.folder_of(name)

    async def _load_skills(self) -> None:
        found = await asyncio.to_thread(find_skills, self._settings, self._paths, self._sandbox)
        self._skills.load(found)
        if absent := [s.folder for s in found if s.lacks == (NO_FOLDER,)]:
            self._problems.report(
                "skills",
                msg("There is no readable folder {absent}.", absent=absent[0]),
                "Check skills.folders.",
            )

    def _known_names(self) -> list[str]:
        from_sources = (each.name for source in self.catalog.sources for each in source.tools())
        return [*self.catalog.names(), *from_sources, *_ONCE_SET_UP]

    def _check_names_of(self, server: Server) -> None:
        known, part = self._known_names(), f"tools.{server.name}"
        wrong = [n for n in self._settings.tools if n.startswith(server.prefix) and n not in known]
        if wrong:
            message = msg(
                "The setting tools.{wrong} names no tool of the server {name}.",
                wrong=wrong[0],
                name=server.name,
            )
            close = difflib.get_close_matches(wrong[0], known, n=3, cutoff=0)
            self._problems.report(part, message, f"The nearest are {', '.join(close)}.")
        else:
            self._problems.clear(part)


def _workspace(paths: Paths) -> Folder:
    try:
        paths.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot make {paths.workspace}: {error.strerror}.") from error
    # It may be a link to the user's own folder, but the model must never reach its own settings.
    if any(
        p.resolve().is_relative_to(paths.workspace.resolve()) for p in (paths.config, paths.token)
    ):
        raise StartupError(f"The workspace {paths.workspace} must not hold earsight's own files.")
    return Folder(paths.workspace, WORKSPACE)

"""Starts and ends the modes. Tools, on-device commands, routes and the CLI all come here."""

import asyncio
import json
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from earsight import clock, plugins
from earsight.events import Earcon, Event, ModeChanged, SettingsChanged, Usage
from earsight.i18n import msg, recalled, sentences
from earsight.modes.mode import Ending, Mode, ModeHost, ModeRun
from earsight.problems import log_without_message
from earsight.storage.costs import OverBudget
from earsight.storage.errors import StoreError, report_store
from earsight.storage.jobs import RECHECK_S
from earsight.toolkit.tool import Tool
from earsight.types import Announcement, NotFound, ToolError
from earsight.waits import first_of, forever

log = logging.getLogger(__name__)

LONGEST_ABOUT = 12_000
SOUND_EVERY_S = 180
ANNOUNCE_WITHIN_S = 120

PRIVATE = msg("Privacy began.")
RESTARTED = msg("I was restarted.")
TIME_IS_UP = msg("The time limit is reached.")
UNANNOUNCED = msg("A mode did not start, because I could not tell you that it was starting.")
BROKE = msg("Something went wrong.")


@dataclass(eq=False)
class _Active:
    mode: Mode
    run: ModeRun
    work: asyncio.Task[str] | None = None
    reason: str | None = None
    """What is said of its end. None while it is on."""
    erased: bool = False
    ended: asyncio.Future[Ending] = field(default_factory=asyncio.Future)

    def stop(self, why: str = "") -> None:
        if self.reason is None:
            self.reason = sentences(why, recalled(self.mode.stopped))
            if self.work:
                self.work.cancel()


class Modes:
    """Different modes can be on at once. `post` queues an announcement."""

    def __init__(self, host: ModeHost, post: Callable[[Announcement], None]) -> None:
        self._host = host
        self._post = post
        found = plugins.load("modes", _a_mode)
        found.report(host.problems)
        self._kinds = found.loaded
        self._built: dict[str, Mode] = {}
        self._active: dict[str, _Active] = {}
        self._to_supervise: asyncio.Queue[_Active] = asyncio.Queue()
        self._changing = asyncio.Lock()
        self._loaded = self._private = False

    @property
    def names(self) -> list[str]:
        return list(self._kinds)

    @property
    def runs(self) -> list[ModeRun]:
        """Those that are on, or about to be announced. Oldest first."""
        return [each.run for each in self._active.values() if each.reason is None]

    def named(self, name: str) -> Mode:
        if name not in self._kinds:
            raise ToolError(msg("The modes are {kinds}.", kinds=", ".join(self._kinds)), retry=True)
        if name not in self._built:
            self._built[name] = self._kinds[name](self._host)
        return self._built[name]

    async def load(self) -> None:
        """Take up what the daemon's last run left. Until then, no mode starts."""
        self._loaded = True
        with suppress(StoreError):
            for row in await self._host.store.execute("SELECT * FROM modes ORDER BY id"):
                if row["mode"] not in self._kinds:
                    continue
                with self._contained(row["mode"]):
                    active = self._activate(row)
                    if active.mode.captures:
                        active.stop(RESTARTED)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                tasks.create_task(self._supervise(await self._to_supervise.get()))

    async def check(self, name: str, about: str, minutes: float | None) -> None:
        """Raise `ToolError` unless `start` would now work."""
        mode = self.named(name)
        if not self._loaded:
            raise ToolError(msg("A mode needs the daemon to be running."))
        if active := self._active.get(name):
            if active.reason is None:
                raise ToolError(msg("The mode {name} is already on.", name=name), retry=True)
            raise ToolError(msg("The mode {name} is still finishing.", name=name), retry=True)
        if minutes and minutes > mode.longest_minutes:
            limit = msg(
                "The mode {name} lasts at most {longest_minutes} minutes.",
                name=name,
                longest_minutes=mode.longest_minutes,
            )
            raise ToolError(limit, retry=True)
        if obstacle := self._obstacle(mode):
            raise ToolError(msg("Privacy is on.") if self._private else obstacle)
        await mode.prepare(about)

    async def start(self, name: str, about: str = "", minutes: float | None = None) -> ModeRun:
        """It returns at once. The mode begins when the wearer has heard that it does."""
        return await asyncio.shield(self._start(name, about, minutes))

    def stop(self, id: int) -> asyncio.Future[Ending]:
        """Capture ends at once. The result comes when the mode has finished."""
        for active in self._active.values():
            if active.run.id == id:
                active.stop()
                return asyncio.shield(active.ended)
        raise NotFound(msg("No mode with the id {id} is on.", id=id))

    def set_private(self, private: bool) -> None:
        self._private = private
        self._review()

    def on_event(self, event: Event) -> None:
        if isinstance(event, Usage | SettingsChanged):
            self._review()

    async def forget(self, since: float) -> int:
        """End the runs that began from this stamp on, and have each mode erase what it kept."""
        async with self._changing:
            recent = [each for each in self._active.values() if each.run.began_at >= since]
            for active in recent:
                active.erased = True
                active.stop()
            for active in recent:
                await asyncio.shield(active.ended)
            await self._host.store.execute("DELETE FROM modes WHERE at >= ?", since)
            count = 0
            for name in self._kinds:
                with self._contained(name):
                    count += await self.named(name).forget(since)
            return count

    # For the model

    def briefing(self) -> str:
        contexts = []
        for run in self.runs:
            with self._contained(run.mode):
                contexts.append(self.named(run.mode).context(run))
        return " ".join(contexts)

    def tools(self) -> Sequence[Tool]:
        tools: list[Tool] = []
        for run in self.runs:
            with self._contained(run.mode):
                tools += self.named(run.mode).tools(run)
        return tools

    declared = tools

    async def _start(self, name: str, about: str, minutes: float | None) -> ModeRun:
        async with self._changing:
            await self.check(name, about, minutes)
            seconds = 60 * (minutes or self.named(name).default_minutes)

            def insert(db: sqlite3.Connection) -> sqlite3.Row:
                sql = "INSERT INTO modes (at, mode, about, seconds) VALUES (?, ?, ?, ?)"
                id = db.execute(sql, (clock.stamp(), name, about, seconds)).lastrowid
                row: sqlite3.Row = db.execute("SELECT * FROM modes WHERE id = ?", [id]).fetchone()
                return row

            return self._activate(await self._host.store.transact(insert)).run

    def _activate(self, row: sqlite3.Row) -> _Active:
        run = ModeRun(
            self._host,
            row["id"],
            row["mode"],
            row["about"],
            row["at"],
            row["seconds"],
            announced=bool(row["announced"]),
            state=json.loads(row["state"]),
        )
        self._active[run.mode] = active = _Active(self.named(run.mode), run)
        self._to_supervise.put_nowait(active)
        self._review()
        return active

    def _obstacle(self, mode: Mode) -> str:
        """Why it may not be on just now, if it may not."""
        if self._private:
            return PRIVATE
        if mode.captures == "camera" and self._host.settings.denies("look"):
            return msg("The settings forbid the camera.")
        try:
            if mode.billed:
                self._host.costs.admit()
        except OverBudget as over:
            return over.message
        return ""

    def _review(self) -> None:
        for active in self._active.values():
            if obstacle := self._obstacle(active.mode):
                active.stop(obstacle)

    async def _supervise(self, active: _Active) -> None:
        """If the daemon stops meanwhile, the row stays for its next start."""
        run = active.run
        if active.reason is None:
            await self._run_until_ended(active)
        self._publish(run, on=False)
        self._post(Announcement(active.reason or active.mode.stopped))
        ending = Ending()
        try:
            if run.announced:
                ending = await active.mode.finish(run)
        except Exception as error:
            ending = Ending(self._explain(run.mode, error))
        if ending.text and not active.erased:
            self._post(Announcement(ending.text))
        try:
            await self._host.store.execute("DELETE FROM modes WHERE id = ?", run.id)
        except StoreError as error:
            report_store(self._host.problems, error)
        del self._active[run.mode]
        active.ended.set_result(ending)

    async def _run_until_ended(self, active: _Active) -> None:
        mode, run = active.mode, active.run
        active.work = work = asyncio.create_task(self._announce_and_run(mode, run))
        try:
            while not work.done() and run.left_s > 0:  # the loop's clock stops in a suspend
                await asyncio.wait([work], timeout=min(run.left_s, RECHECK_S))
            if not work.done():
                active.stop(TIME_IS_UP)
        finally:
            if not work.cancelling():
                work.cancel()
            await asyncio.wait([work])
        if not work.cancelled():
            if error := work.exception():
                active.stop(self._explain(run.mode, error))
            elif active.reason is None:
                active.reason = work.result()
        active.stop()

    async def _announce_and_run(self, mode: Mode, run: ModeRun) -> str:
        host = self._host
        if not run.announced:
            announcement = Announcement(await mode.prepare(run.about))
            heard = False
            with suppress(TimeoutError):
                async with asyncio.timeout(ANNOUNCE_WITHIN_S):
                    heard = await host.announcer.announce(announcement)
            if mode.captures and not heard:
                fix = "Check that there is a speaker or a display, and start it again."
                host.problems.report(f"mode.{run.mode}", UNANNOUNCED, fix)
                return UNANNOUNCED
            # Or what is said next would go to the assistant as a follow-up.
            await host.conversation.end()
            run.announced = True
            await run.save()
        host.problems.clear(f"mode.{run.mode}")
        self._publish(run, on=True)
        return await first_of(mode.run(run), self._remind() if mode.captures else forever())

    async def _remind(self) -> str:
        while True:
            await asyncio.sleep(SOUND_EVERY_S)
            self._host.output.chime(Earcon.CAPTURING)

    def _publish(self, run: ModeRun, *, on: bool) -> None:
        run.context_changed()
        self._host.bus.publish(ModeChanged(run.id, run.mode, on))

    @contextmanager
    def _contained(self, name: str) -> Iterator[None]:
        """A plugin's bug ends its own mode, and holds up no question or erasure."""
        try:
            yield
        except StoreError:
            raise
        except Exception as error:
            why = self._explain(name, error)
            if active := self._active.get(name):
                active.stop(why)

    def _explain(self, name: str, error: BaseException) -> str:
        if isinstance(error, ToolError):
            return str(error)
        log_without_message(log, f"The mode {name}", error)
        message = msg("The mode {name} failed with {error}.", name=name, error=type(error).__name__)
        self._host.problems.report(f"mode.{name}", message, "See the log, and start it again.")
        return BROKE


def _a_mode(kind: Any) -> type[Mode]:
    if not (isinstance(kind, type) and issubclass(kind, Mode)):
        raise TypeError("it is not a subclass of earsight.modes.Mode")
    if kind.__abstractmethods__ or not (hasattr(kind, "request") and hasattr(kind, "stopped")):
        raise TypeError("it needs request, stopped, prepare and run")
    return kind

"""The wearer's timers, alarms and reminders, for the tools, the routes and the on-device commands.

A change is given as a function of the database, so that a tool can commit it together with its
entry in the journal. Other callers hand it to `apply`. Each is one change for `undo`.
"""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import tzset
from typing import NamedTuple

from earsight import clock
from earsight.clock import iso_time
from earsight.clock.timeline import Timeline
from earsight.events import Bus
from earsight.i18n import duration, msg
from earsight.problems import Problems
from earsight.storage.changes import insert_row, replace_rows
from earsight.storage.database import Store
from earsight.timers.ringer import Ringer
from earsight.timers.selection import Which
from earsight.timers.timer import LONGEST_S, Timer, TimerKind, new_timer
from earsight.timers.wording import outlook, titles, was_set
from earsight.types import Announcer, ToolError

MAX_TIMERS = 500
SNOOZE_S = 300


@dataclass(frozen=True)
class ListedTimer:
    id: int
    kind: TimerKind
    label: str
    due_at: str | None
    """None while it is paused."""
    remaining_s: int
    length_s: float | None
    """None for one that is set for a time of day."""
    paused: bool
    repeat: str | None
    ringing: bool
    missed: bool


class TimerOutcome(NamedTuple):
    summary: str
    timers: Sequence[Timer]
    """As they now are, or if they were cancelled, as they were."""


TimerChange = Callable[[sqlite3.Connection], TimerOutcome]


class Timers:
    def __init__(self, store: Store, announcer: Announcer, bus: Bus, problems: Problems) -> None:
        self._store = store
        self.ringer = Ringer(store, announcer, bus, problems)

    async def listing(
        self, which: Which | None = None, *, missed: bool = False
    ) -> list[ListedTimer]:
        """Soonest first."""
        timers, timeline = await self._store.transact(self.ringer.read), clock.read()
        found = (which or Which()).among((t for t in timers if t.missed == missed), timeline)
        found.sort(key=lambda timer: (timer.paused, timer.left_s(timeline)))
        return [self.listed(timer) for timer in found]

    async def unanswered(self, which: Which) -> list[ListedTimer]:
        """Those that a request to stop or snooze would mean, unless they are snoozed already."""
        timers = await self._store.transact(self.ringer.read)
        return [
            self.listed(rung)
            for rung in self._rung(which, clock.read())
            if rung in timers or not any(_is_snooze_of(rung, each) for each in timers)
        ]

    def listed(self, timer: Timer) -> ListedTimer:
        timeline = clock.read()
        left = timer.left_s(timeline)
        return ListedTimer(
            id=timer.id or 0,
            kind=timer.kind,
            label=timer.label,
            due_at=None if timer.paused else iso_time(round(timeline.wall + left)),
            remaining_s=max(0, round(left)),
            length_s=timer.length_s,
            paused=timer.paused,
            repeat=timer.repeat,
            ringing=timer in self.ringer.ringing,
            missed=timer.missed,
        )

    async def apply(self, change: TimerChange) -> TimerOutcome:
        outcome = await self._store.transact(change)
        self.ringer.reconsider()
        return outcome

    async def snooze(self, seconds: float = SNOOZE_S) -> str:
        return (await self.apply(self.snoozing(Which(), seconds))).summary

    def dismiss(self, which: Which) -> str:
        """Stop what rings. One that repeats stays set."""
        meant = self._must_have_rung(which, clock.read())
        return self.ringer.acknowledge(meant) or msg("Stopped {timers}.", timers=titles(meant))

    async def forget(self, since: float) -> None:
        """Only the record of what was missed goes: one that is set must still ring."""
        self.ringer.forget(since)
        await self._store.execute("DELETE FROM timers WHERE missed_at >= ?", since)
        self.ringer.reconsider()

    def setting(
        self, *, seconds: float, at: str, repeat: str, label: str, kind: TimerKind | None
    ) -> TimerChange:
        """Raises `ToolError` at once for a time that makes no sense."""
        tzset()
        timeline = clock.read()
        timer = new_timer(timeline, seconds=seconds, at=at, repeat=repeat, label=label, kind=kind)
        summary = was_set(timer, timeline)

        def change(db: sqlite3.Connection) -> TimerOutcome:
            self.ringer.save(db)
            sql = "SELECT count(*) FROM timers WHERE missed_at IS NULL"
            if db.execute(sql).fetchone()[0] >= MAX_TIMERS:
                raise ToolError(msg("{limit} timers are set already.", limit=MAX_TIMERS))
            id = insert_row(db, summary, "timers", timer.row)
            return TimerOutcome(summary, [replace(timer, id=id)])

        return change

    def cancelling(self, which: Which) -> TimerChange:
        def change(db: sqlite3.Connection) -> TimerOutcome:
            timers = [t for t in self._current(db) if not t.missed or t.id == which.id]
            meant = which.choose(timers, clock.read())
            summary = msg("Cancelled {timers}.", timers=titles(meant))
            replace_rows(db, summary, "timers", [timer.row for timer in meant], [])
            return TimerOutcome(summary, meant)

        return change

    def adjusting(self, which: Which, add_s: float = 0, paused: bool | None = None) -> TimerChange:
        def change(db: sqlite3.Connection) -> TimerOutcome:
            timers, timeline = [t for t in self._current(db) if not t.missed], clock.read()
            if paused is not None and not add_s:  # "resume" means the one that is paused
                timers = which.among(timers, timeline)
                timers = [timer for timer in timers if timer.paused != paused] or timers
            old = which.choose(timers, timeline)
            new = [_adjusted(timer, add_s, paused, timeline) for timer in old]
            summary = _adjustment(titles(old), add_s, paused)
            if new != old:
                replace_rows(db, summary, "timers", [t.row for t in old], [t.row for t in new])
            then = " " + outlook(new[0], timeline) if len(new) == 1 else ""
            return TimerOutcome(summary + then, new)

        return change

    def snoozing(self, which: Which, seconds: float) -> TimerChange:
        """One that repeats goes on to its next occurrence, and a copy of it rings once."""
        if seconds > LONGEST_S:
            raise ToolError(msg("That is too far off."), retry=True)

        def change(db: sqlite3.Connection) -> TimerOutcome:
            current, timeline = self._current(db), clock.read()
            meant = self._must_have_rung(which, timeline)
            old, new = [], []
            for timer in meant:
                later = timer.counting(seconds, timeline)
                if timer in current:
                    following = timer.following(timeline)
                    old.append(timer)
                    new += [following, replace(later, id=None)] if following else [later]
                elif any(_is_snooze_of(timer, each) for each in current):
                    raise ToolError(msg("That is snoozed already."))
                else:
                    new.append(replace(later, id=None))
            summary = msg(
                "Snoozed {timers}, for {duration}.",
                timers=titles(meant),
                duration=duration(seconds),
            )
            replace_rows(db, summary, "timers", [t.row for t in old], [t.row for t in new])
            return TimerOutcome(summary, new)

        return change

    def _current(self, db: sqlite3.Connection) -> list[Timer]:
        self.ringer.save(db)
        return self.ringer.read(db)

    def _rung(self, which: Which, timeline: Timeline) -> list[Timer]:
        """People call whatever rings an alarm or a timer, so its kind only breaks a tie."""
        ringing, stopped = self.ringer.ringing, self.ringer.just_stopped
        any_kind = replace(which, kinds=())
        return (
            which.among(ringing, timeline)
            or any_kind.among(ringing, timeline)
            or (any_kind if "alarm" in which.kinds else which).among(stopped, timeline)
        )

    def _must_have_rung(self, which: Which, timeline: Timeline) -> list[Timer]:
        if meant := self._rung(which, timeline):
            return meant
        others_ring = self.ringer.ringing
        raise ToolError(
            msg("That one is not ringing.") if others_ring else msg("Nothing is ringing.")
        )


def _is_snooze_of(rang: Timer, timer: Timer) -> bool:
    alike = (timer.kind, timer.label) == (rang.kind, rang.label)
    alike = alike and rang.length_s in (None, timer.length_s)
    is_later = timer.seconds is not None and timer.due_at - timer.seconds >= rang.due_at
    return alike and is_later and not timer.missed


def _adjusted(timer: Timer, add_s: float, paused: bool | None, timeline: Timeline) -> Timer:
    if paused is False and timer.paused:
        timer = timer.resume(timeline)
    if add_s:
        timer = timer.moved(add_s, timeline)
    return timer.pause(timeline) if paused and not timer.paused else timer


def _adjustment(name: str, add_s: float, paused: bool | None) -> str:
    if add_s > 0:
        return msg("Added {duration} to {name}.", duration=duration(add_s), name=name)
    if add_s < 0:
        return msg("Took {duration} off {name}.", duration=duration(-add_s), name=name)
    return msg("Paused {name}.", name=name) if paused else msg("Resumed {name}.", name=name)

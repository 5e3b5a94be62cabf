"""Rings what is due, less and less often, until it is acknowledged or counts as missed.

Ringing needs no write: how a ring ended is held in memory until the store takes it.
"""

import asyncio
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from time import tzset

from earsight import clock
from earsight.events import Bus, Earcon, EarconPlayed, Event, Ringing, TimersChanged
from earsight.i18n import duration, msg
from earsight.problems import Problems
from earsight.storage.changes import insert, settle_edits
from earsight.storage.database import Store
from earsight.storage.errors import StoreError, report_store
from earsight.timers.timer import LONGEST_S, Timer
from earsight.timers.wording import title, titles
from earsight.types import Announcement, Announcer

RINGS_FOR_S = 600
FIRST_GAP_S, GAP_GROWTH = 10, 1.5
LATE_S = 60
JUST_STOPPED_S = 60
"""For this long, one that was stopped can still be snoozed."""
MAX_MISSED = 50
RECHECK_S = 20
"""Nothing tells a process that the clock was set, so it looks this often while a timer is set."""


@dataclass(eq=False)
class _Ring:
    timer: Timer
    sounded: bool = False
    """Until the wearer has had the chance to hear it, nothing acknowledges it."""


@dataclass(frozen=True, eq=False)
class _Ending:
    rang: Timer
    following: Timer | None
    missed: Timer | None

    def applies_to(self, timer: Timer) -> bool:
        return (timer.id, timer.due_at) == (self.rang.id, self.rang.due_at) and not timer.missed

    @property
    def leaves(self) -> list[Timer]:
        return [each for each in (self.following, self.missed) if each]


class Ringer:
    def __init__(self, store: Store, announcer: Announcer, bus: Bus, problems: Problems) -> None:
        self._store = store
        self._announcer = announcer
        self._bus = bus
        self._problems = problems
        self._changed = asyncio.Event()
        self._ended = asyncio.Event()
        self._rings: dict[_Ring, asyncio.Task[None]] = {}
        self._turn = asyncio.Lock()  # one is queued at a time, so it is known which one sounds
        self._queued: _Ring | None = None
        # The store's thread reads these three, so they are replaced and never changed in place.
        self._unsaved: tuple[_Ending, ...] = ()
        self._stopped: tuple[float, tuple[Timer, ...]] = (0, ())
        self.ringing: tuple[Timer, ...] = ()
        """Those that have sounded and are not yet acknowledged, between their rings too."""

    @property
    def just_stopped(self) -> tuple[Timer, ...]:
        at, timers = self._stopped
        return timers if timers and clock.age(at) < JUST_STOPPED_S else ()

    def acknowledge(self, only: Collection[Timer] | None = None) -> str:
        """Stop what rings, and say what that was. It is empty if nothing rang."""
        if not (stopped := tuple(t for t in self.ringing if only is None or t in only)):
            return ""
        for ring in [ring for ring in self._rings if ring.timer in stopped]:
            self._end(ring, missed=False)
        self._stopped = clock.stamp(), stopped
        return msg("Stopped {timers}.", timers=titles(stopped))

    def forget(self, since: float) -> None:
        """What was stopped from then on can no longer be snoozed, which would store it again."""
        if self._stopped[0] >= since:
            self._stopped = 0, ()

    def reconsider(self) -> None:
        """The stored timers have changed."""
        self._changed.set()
        self._bus.publish(TimersChanged())

    def read(self, db: sqlite3.Connection) -> list[Timer]:
        """All the timers, as they will be once every ending is saved."""
        tzset()
        unsaved = self._unsaved  # first, since the loop drops those that have been saved
        timers = [*map(Timer.of, db.execute("SELECT * FROM timers"))]
        for ending in unsaved:
            timers = [
                new for t in timers for new in (ending.leaves if ending.applies_to(t) else [t])
            ]
        return timers

    def save(self, db: sqlite3.Connection) -> None:
        """Write the endings. Doing so twice changes nothing."""
        for ending in self._unsaved:
            rang = ending.rang
            sql = "DELETE FROM timers WHERE id = ? AND due_at = ? AND missed_at IS NULL"
            if not db.execute(sql, (rang.id, rang.due_at)).rowcount:
                continue
            settle_edits(db, "timers", rang.id)
            for timer in ending.leaves:
                insert(db, "timers", timer.row)
            db.execute(
                """DELETE FROM timers WHERE id IN (SELECT id FROM timers WHERE missed_at IS NOT NULL
                   ORDER BY missed_at DESC LIMIT -1 OFFSET ?)""",
                [MAX_MISSED],
            )

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._save_endings())
            with self._bus.subscribed(self._on_event):
                while True:
                    self._changed.clear()
                    try:
                        next_look = await self._ring_what_is_due(group)
                    except StoreError as error:
                        report_store(self._problems, error)
                        next_look = clock.now() + RECHECK_S
                    with suppress(TimeoutError):
                        async with asyncio.timeout_at(next_look):
                            await self._changed.wait()

    async def _ring_what_is_due(self, group: asyncio.TaskGroup) -> float | None:
        """Return when to look again, on the loop's clock."""
        timers = await self._store.transact(self.read)
        if self._changed.is_set():  # what was read may be out of date
            return clock.now()
        timeline = clock.read()
        left = {t: t.left_s(timeline) for t in timers if not t.paused and not t.missed}
        for ring in [ring for ring in self._rings if ring.timer not in left]:
            self._rings.pop(ring).cancel()
        self._publish_ringing()
        begun = {ring.timer for ring in self._rings}
        for timer, left_s in sorted(left.items(), key=lambda each: each[1]):
            if left_s > 0.001:
                return clock.now() + min(RECHECK_S, left_s)
            if timer not in begun:
                ring = _Ring(timer)
                self._rings[ring] = group.create_task(self._ring(ring, late_s=-left_s))
        return None

    async def _ring(self, ring: _Ring, late_s: float) -> None:
        name = title(ring.timer)
        if late_s > LONGEST_S:  # an earlier release set it by a wrong clock
            text = msg("You missed {name}.", name=name)
        elif late_s > LATE_S:
            text = msg(
                "You missed {name}, {duration} ago.",
                name=name,
                duration=duration(late_s // 60 * 60),
            )
        else:
            text = msg("It is time for {name}.", name=name)
        if late_s < RINGS_FOR_S:
            with suppress(TimeoutError):
                async with asyncio.timeout(RINGS_FOR_S - late_s):
                    await self._repeat(ring, text)
            text = msg("You missed {name}.", name=name)
        if not ring.sounded:  # the power was off, or the speaker away
            await self._sound(ring, text)
        self._end(ring, missed=True)

    async def _repeat(self, ring: _Ring, text: str) -> None:
        gap_s: float = FIRST_GAP_S
        while True:
            await self._sound(ring, text)
            await asyncio.sleep(gap_s)
            gap_s *= GAP_GROWTH

    async def _sound(self, ring: _Ring, text: str) -> None:
        async with self._turn:
            self._queued = ring
            try:
                await self._announcer.announce(Announcement(text, Earcon.ALARM))
            finally:
                self._queued = None
        ring.sounded = True
        self._publish_ringing()

    def _on_event(self, event: Event) -> None:
        if self._queued and event == EarconPlayed(Earcon.ALARM):
            self._queued.sounded = True
            self._publish_ringing()

    def _end(self, ring: _Ring, *, missed: bool) -> None:
        timer, timeline = ring.timer, clock.read()
        following = timer.following(timeline)
        id = None if following else timer.id  # a series keeps its own
        kept = replace(timer, id=id, missed_at=timeline.stamp, repeat=None) if missed else None
        self._unsaved += (_Ending(timer, following, kept),)
        self._rings.pop(ring).cancel()
        self._ended.set()
        self._publish_ringing()
        self.reconsider()

    async def _save_endings(self) -> None:
        """Or the next start would ring them again."""
        while await self._ended.wait():
            self._ended.clear()
            count = len(self._unsaved)
            try:
                await self._store.transact(self.save)
                self._unsaved = self._unsaved[count:]
            except StoreError as error:
                report_store(self._problems, error)
                await asyncio.sleep(RECHECK_S)
                self._ended.set()

    def _publish_ringing(self) -> None:
        ringing = tuple(ring.timer for ring in self._rings if ring.sounded)
        if ringing != self.ringing:
            self.ringing = ringing
            self._bus.publish(Ringing(tuple(timer.id or 0 for timer in ringing)))

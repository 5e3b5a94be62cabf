"""What has been spent, by day and kind, and the daily budget. Every figure is an estimate."""

import asyncio
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from math import inf
from typing import Any, NamedTuple

from earsight import clock
from earsight.config.settings import BudgetSettings
from earsight.config.tasks import Purpose, TaskKind
from earsight.events import Event, SettingsChanged, Usage
from earsight.i18n import msg, reworded
from earsight.problems import Problems
from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from earsight.storage.jobs import RECHECK_S, StoreJob
from earsight.storage.receipt import Sums
from earsight.storage.spend_file import Spend, SpendFile
from earsight.types import Announcement

WARN_AT = 0.8
MOST_MOVABLE = 2000
USED_UP = msg("Today's budget is used up.")
SET_ASIDE = msg("The rest of today's budget is set aside for a task.")
UNKNOWN = msg("What was spent today is not known, so half of the budget counts as gone.")
NOTE = "Estimates from token counts and list prices. Google's invoice may differ."

USUAL_USD: Mapping[Purpose, float] = {
    "think": 0.10,
    "research": 1.50,
    "agent": 1.00,
    "image": 0.04,
    "music": 0.08,
}
"""What is set aside for a task while it runs, and charged for one that reports no usage."""

SEARCH_USD = 0.014
"""For each query to Google Search, on top of the tokens."""

_ONE_REQUEST_USD = 0.005


class OverBudget(Exception):
    fix = "Wait until midnight, or raise the setting budget.daily_usd."

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        """Fit to be spoken."""


class _Cost(NamedTuple):
    usd: float
    unreported_usd: float
    input_tokens: int
    output_tokens: int


class _Charge(NamedTuple):
    stamp: float
    day: str
    kind: str
    cost: _Cost


class CostTracker(StoreJob):
    """It decides from memory, so a failing disk lifts no cap."""

    def __init__(
        self,
        settings: BudgetSettings,
        store: Store,
        problems: Problems,
        post: Callable[[Announcement], None],
    ) -> None:
        super().__init__(store, problems)
        self._settings = settings
        self._post = post
        self._sums = Sums(store, _plus, _write)
        self._by_day: dict[str, float] = {}
        self._file = SpendFile(store.files.folder)
        self._in_file: Spend | None = None
        self._assumed_on = ""
        """The day whose total rests on an assumption."""
        self._reserved: list[TaskKind] = []
        self._movable: deque[_Charge] = deque(maxlen=MOST_MOVABLE)
        self._dated_by = clock.read().current.stamp

    @property
    def today_usd(self) -> float:
        return self._by_day.get(self._today(), 0)

    @property
    def reserved_usd(self) -> float:
        return sum(USUAL_USD[kind] for kind in self._reserved)

    async def load(self) -> None:
        """From the table and the file. If neither is to be trusted, half the budget is gone."""
        try:
            self._in_file = await asyncio.to_thread(self._file.read)
        except (OSError, ValueError):
            known = False
        else:
            known = self._in_file is not None
            with suppress(StoreError):
                await self._read_table()
                known = True
        if spend := self._in_file:
            self._by_day[spend.day] = max(spend.usd, self._by_day.get(spend.day, 0))
            self._assumed_on = spend.day if spend.assumed else ""
        if not known:
            self._assumed_on = day = self._today()
            self._by_day[day] = self._settings.daily_usd / 2
            self._post(Announcement(UNKNOWN))
        await self.settle()

    def on_event(self, event: Event) -> None:
        if isinstance(event, Usage):
            self._charge(event)
        if isinstance(event, Usage | SettingsChanged):
            self._review()
            self.reconsider()

    def admit(self, *, reserved: bool = False) -> None:
        """Raise `OverBudget` at the cap. Only `reserved` work may use what has been set aside."""
        if self._left_usd() <= 0:
            raise OverBudget(USED_UP)
        if not reserved and self._left_usd() <= self.reserved_usd:
            raise OverBudget(SET_ASIDE)

    def afford(self, kind: TaskKind) -> None:
        """Raise `OverBudget` unless there is room for one more such task."""
        self.admit()
        if (free := self._left_usd() - self.reserved_usd) < USUAL_USD[kind]:
            raise OverBudget(
                msg(
                    "This task needs about ${cost:.2f}, and today's budget has ${free:.2f} left.",
                    cost=USUAL_USD[kind],
                    free=free,
                )
            )

    @contextmanager
    def reserved(self, kind: TaskKind) -> Iterator[None]:
        """Set a task's usual cost aside, whether or not there is room."""
        self._reserved.append(kind)
        try:
            yield
        finally:
            self._reserved.remove(kind)
            self._clear_refusals()

    def today(self) -> dict[str, float]:
        return {
            "today_usd": round(self.today_usd, 6),
            "reserved_usd": round(self.reserved_usd, 6),
            "daily_usd": self._settings.daily_usd,
        }

    async def statement(self, days: int) -> dict[str, Any]:
        await self.settle_for_reading()
        rows = []
        with suppress(StoreError):  # today's total is still known, and the status says the rest
            sql = "SELECT * FROM spending WHERE day > ? ORDER BY day DESC, usd DESC"
            rows = await self._store.execute(sql, _days_ago(days))
        by_day: dict[str, dict[str, Any]] = {}
        for row in rows:
            day = by_day.setdefault(row["day"], {"day": row["day"], "usd": 0, "kinds": []})
            day["usd"] += row["usd"]
            day["kinds"].append(dict(row))
        note = f"{UNKNOWN} {NOTE}" if self._assumed_on == self._today() else NOTE
        return self.today() | {"estimated": True, "note": note, "days": list(by_day.values())}

    def _left_usd(self) -> float:
        return self._settings.daily_usd - self.today_usd

    def _charge(self, usage: Usage) -> None:
        day, before, cap = self._today(), self.today_usd, self._settings.daily_usd
        after = before + usage.usd
        unreported = 0 if usage.reported else usage.usd
        cost = _Cost(usage.usd, unreported, usage.input_tokens, usage.output_tokens)
        self._book(day, usage.kind, cost)
        self._movable.append(_Charge(clock.stamp(), day, usage.kind, cost))
        if before < cap <= after:
            self._post(
                Announcement(USED_UP + reworded(" Timers, lists and the like still work.", ""))
            )
        elif before < WARN_AT * cap <= after:
            self._post(
                Announcement(msg("{share:.0%} of today's budget is spent.", share=after / cap))
            )

    def _book(self, day: str, kind: str, cost: _Cost) -> None:
        self._by_day[day] = self._by_day.get(day, 0) + cost.usd
        self._sums.add((day, kind), cost)

    def _today(self) -> str:
        self._redate()
        return _day_of(clock.read().estimate)

    def _redate(self) -> None:
        """A clock that is set takes this run's charges to their right day, and lifts no cap."""
        timeline = clock.read()
        if timeline.current.stamp != self._dated_by and not timeline.fault:
            self._dated_by = timeline.current.stamp
            for _ in range(len(self._movable)):
                charge = self._movable.popleft()
                if (day := _day_of(timeline.date(charge.stamp))) != charge.day:
                    self._book(charge.day, charge.kind, _Cost._make(-x for x in charge.cost))
                    self._book(day, charge.kind, charge.cost)
                self._movable.append(charge._replace(day=day))
            self.reconsider()

    async def _do_what_is_due(self) -> float | None:
        """The table can hold more than memory does: an earlier run's, or the demo's."""
        self._redate()
        try:
            await self._write_file()
            await self._sums.write()
            await self._read_table()
        finally:
            self._review()
        return RECHECK_S if self._left_usd() <= 0 or self._assumed_on == self._today() else None

    async def _read_table(self) -> None:
        # Later days too: a Pi has no clock of its own, and may start in the past.
        sql = "SELECT day, sum(usd) FROM spending WHERE day >= ? GROUP BY day"
        for day, usd in await self._store.execute(sql, _days_ago(1)):
            self._by_day[day] = max(usd, self._by_day.get(day, 0))

    async def _write_file(self) -> None:
        spend = Spend(day := self._today(), self.today_usd, self._assumed_on == day)
        if spend.usd and spend != self._in_file:
            with suppress(OSError):  # it is left empty, which the next start reads as unknown
                await asyncio.to_thread(self._file.write, spend)
                self._in_file = spend

    def _review(self) -> None:
        if self._left_usd() <= 0:
            self._problems.report("budget", USED_UP, OverBudget.fix)
        elif self._assumed_on == self._today():
            self._problems.report("budget", UNKNOWN, OverBudget.fix)
        else:
            self._problems.clear("budget")
        self._clear_refusals()

    def _clear_refusals(self) -> None:
        """A part that was refused has reported that, and may not ask again for hours."""
        needs_usd = {USED_UP: 0, SET_ASIDE: self.reserved_usd}
        self._problems.clear_where(lambda p: self._left_usd() > needs_usd.get(p.message, inf))


def unreported(purpose: Purpose) -> Usage:
    """The charge for a request that Google may have worked on, and gave no usage for."""
    return Usage(0, 0, USUAL_USD.get(purpose, _ONE_REQUEST_USD), purpose, reported=False)


def _day_of(wall: float) -> str:
    return date.fromtimestamp(wall).isoformat()


def _days_ago(days: int) -> str:
    return (date.fromtimestamp(clock.read().estimate) - timedelta(days)).isoformat()


def _plus(a: _Cost, b: _Cost) -> _Cost:
    return _Cost._make(x + y for x, y in zip(a, b, strict=True))


def _write(db: sqlite3.Connection, batch: dict[tuple[str, str], _Cost]) -> None:
    db.executemany(
        """INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               usd = usd + excluded.usd, unreported_usd = unreported_usd + excluded.unreported_usd,
               input_tokens = input_tokens + excluded.input_tokens,
               output_tokens = output_tokens + excluded.output_tokens""",
        [(*key, *cost) for key, cost in batch.items()],
    )

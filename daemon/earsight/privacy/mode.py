"""Keeps capture and the conversation in step with the wearer's choice and the quiet hours."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from earsight import clock
from earsight.config.settings import PrivacySettings
from earsight.conversation.conversation import Conversation
from earsight.events import Event, PrivacyEndRequested, SettingsChanged
from earsight.i18n import duration, msg, reworded
from earsight.privacy import state
from earsight.privacy.state import PrivacyState
from earsight.problems import Problems
from earsight.storage.jobs import RECHECK_S
from earsight.text import counted

OVER = msg("Privacy is over.")


class PrivateMode:
    """`sensors` are told at once whenever capture must stop, or may start again."""

    def __init__(
        self,
        settings: PrivacySettings,
        path: Path,
        conversation: Conversation,
        sensors: Sequence[Callable[[bool], None]],
        problems: Problems,
        how_to: Callable[[str, str], str],
    ) -> None:
        self._settings = settings
        self._path = path
        self._conversation = conversation
        self._sensors = sensors
        self._problems = problems
        self._how_to = how_to
        self._state = PrivacyState()
        self._saved: PrivacyState | None = None
        self._private = False
        self._saving = asyncio.Lock()
        self._changed = asyncio.Event()

    @property
    def ends_at(self) -> float | None:
        """Infinity if only the wearer will end it, and None if there is no privacy now."""
        timeline = clock.read()
        return self._state.by_the_wall(timeline).ends_at(timeline.wall, self._settings.quiet_hours)

    async def load(self) -> None:
        """Call this before any device is opened."""
        self._state = wanted = await asyncio.to_thread(state.read, self._path)
        timeline = clock.read()
        if wanted.began_at and wanted.began_at > timeline.stamp:  # the store has lost its timeline
            self._state = wanted.lasting(wanted.private_until - wanted.began_at, timeline)
        self._apply()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            time.tzset()
            ran_out = bool(self._state.private_until) and self._left_s() <= 0
            if ran_out:
                self._state = PrivacyState(waived_until=self._state.waived_until)
            self._apply(OVER if ran_out else "")
            await self._save()
            timeline = clock.read()
            wanted, now = self._state.by_the_wall(timeline), timeline.wall
            wait_s = wanted.changes_at(now, self._settings.quiet_hours) - now
            with suppress(TimeoutError):
                async with asyncio.timeout(min(wait_s, RECHECK_S) if wait_s < math.inf else None):
                    await self._changed.wait()

    def on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self._changed.set()
        elif isinstance(event, PrivacyEndRequested):
            self.end()

    async def begin(self, minutes: float | None, *, only_longer: bool = False) -> str:
        """Go private, and return what the wearer is told."""
        seconds = minutes * 60 if minutes else math.inf
        if only_longer:
            seconds = max(seconds, self._left_s())
        self._state = self._state.lasting(seconds, clock.read())
        self._stop_capture(True)
        # Going private cuts off the very call that asked for it.
        return await asyncio.shield(self._confirm())

    def end(self) -> None:
        if self._private:
            self._state = self._state.ended(clock.read().wall, self._settings.quiet_hours)
            self._apply(OVER)
            self._changed.set()

    def _left_s(self) -> float:
        timeline = clock.read()
        return self._state.by_the_wall(timeline).private_until - timeline.wall

    async def _confirm(self) -> str:
        await self._save()
        self._changed.set()
        if (end := self.ends_at) is None:
            self._apply(OVER)
            return OVER
        saying = _private_for(end - clock.read().wall)
        if end == math.inf:
            saying += " " + self._how_to(msg("end it"), "earsight private off")
        if self._saved != self._state:
            saying += " " + msg("That could not be saved, so a restart would end it.")
        self._conversation.set_private(True, saying)
        return saying

    def _apply(self, on_end: str = "") -> None:
        if (private := self.ends_at is not None) != self._private:
            self._stop_capture(private)
            self._conversation.set_private(private, "" if private else on_end)

    def _stop_capture(self, private: bool) -> None:
        self._private = private
        for set_private in self._sensors:
            set_private(private)

    async def _save(self) -> None:
        async with self._saving:
            if (wanted := self._state) == self._saved:
                return
            try:
                await asyncio.to_thread(state.write, self._path, wanted)
            except OSError as error:
                message = msg(
                    "Privacy would not outlive a restart: {reason}.", reason=error.strerror
                )
                self._problems.report("privacy", message, f"Check {self._path} and its disk.")
            else:
                self._saved = wanted
                self._problems.clear("privacy")


def _private_for(seconds: float) -> str:
    if seconds == math.inf:
        return msg("Private until you end it.")
    hours, minutes = divmod(max(1, round(seconds / 60)), 60)
    parts = [counted(hours, "hour") if hours else "", counted(minutes, "minute") if minutes else ""]
    length = reworded(" and ".join(filter(None, parts)), duration(3600 * hours + 60 * minutes))
    return msg("Private for {length}.", length=length)

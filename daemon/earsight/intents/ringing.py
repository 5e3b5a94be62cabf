"""While an alarm rings, "stop" and "five more minutes" need no wake word."""

import asyncio
from collections.abc import Callable

from earsight.events import Bus, Earcon, Event, Ringing
from earsight.i18n import msg
from earsight.intents.engine import IntentEngine
from earsight.intents.listener import CommandListener
from earsight.speech.grammar import Intent
from earsight.storage.errors import StoreError
from earsight.timers.service import Timers
from earsight.types import Announcement, ToolError
from earsight.waits import first_of

_IT = "[it | [the | my | that] (alarm | timer | reminder | ringing)]"
COMMANDS = {
    "stop": [f"(stop | dismiss) {_IT}", "turn (it | the alarm) off", "turn off the alarm"],
    "snooze": [
        f"snooze {_IT} [[for] [another] {{duration}}]",
        "[give me] {count:number} more {unit:short_unit}",  # "two more weeks" is other talk
        "[give me] another [{count:number}] {unit:short_unit}",
    ],
}
"""Few, and each unlike other talk, since anybody nearby can say them."""


class RingingIntents:
    def __init__(
        self,
        timers: Timers,
        listener: CommandListener,
        intents: IntentEngine,
        post: Callable[[Announcement], None],
        bus: Bus,
    ) -> None:
        self._timers = timers
        self._listener = listener
        self._intents = intents
        self._post = post
        self._bus = bus
        self._changed = asyncio.Event()

    async def run(self) -> None:
        with self._bus.subscribed(self._on_event):
            while True:
                await self._until(ringing=True)
                self._intents.warm()
                if command := await first_of(
                    self._listener.hear(COMMANDS), self._until(ringing=False)
                ):
                    await self._handle(command)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Ringing):
            self._changed.set()

    async def _until(self, *, ringing: bool) -> None:
        while bool(self._timers.ringer.ringing) != ringing:
            self._changed.clear()
            await self._changed.wait()

    async def _handle(self, command: Intent) -> None:
        """It says what it did, since the words may have been a bystander's."""
        try:
            stops = command.name == "stop"
            said = self._timers.ringer.acknowledge() if stops else await self._snooze(command)
        except ToolError as error:
            self._post(Announcement(str(error), Earcon.ERROR))
        except StoreError:
            self._post(
                Announcement(msg("I could not save that, so it is not snoozed."), Earcon.ERROR)
            )
        else:
            if said:
                self._post(Announcement(said))

    async def _snooze(self, command: Intent) -> str:
        slots = command.slots
        if not (length := " ".join(slots[s] for s in ("duration", "count", "unit") if s in slots)):
            return await self._timers.snooze()
        return await self._timers.snooze((await self._intents.language()).seconds(length))

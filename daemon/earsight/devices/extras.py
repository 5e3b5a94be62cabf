"""Buttons, displays and haptics."""

import asyncio
from contextlib import suppress
from math import inf

from earsight.clock import now
from earsight.devices.captions import Captions
from earsight.events import Bus, Earcon, EarconPlayed, Event, Pressed
from earsight_drivers.types import Buttons, Display, Gesture, Haptics

SHOW_S = 10
REDRAW_GAP_S = 0.25
"""A transcript comes a word at a time, and each drawing takes the radio from the sound."""

BUZZES_S = {Earcon.LISTENING: 0.1, Earcon.ERROR: 0.3, Earcon.ALARM: 0.5}


class ButtonsSocket:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def serve(self, buttons: Buttons) -> None:
        last = None
        try:
            while True:
                last = await buttons.next_gesture()
                self._bus.publish(Pressed(last))
        finally:
            if last is Gesture.HOLD:  # its release can no longer arrive
                self._bus.publish(Pressed(Gesture.RELEASE))


class DisplaySocket:
    """Shows how things stand now. What a slow display has no time for is skipped."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def serve(self, display: Display) -> None:
        captions = Captions(display.columns, display.rows, display.spell)
        stirred = asyncio.Event()

        def note(event: Event) -> None:
            captions.note(event, now())
            stirred.set()

        shown = None
        with self._bus.subscribed(note):
            while True:
                stirred.clear()
                screen, until = captions.screen(now())
                if screen != shown:
                    async with asyncio.timeout(SHOW_S):
                        await display.show(shown := screen)
                    await asyncio.sleep(REDRAW_GAP_S)
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(None if until == inf else until):
                        await stirred.wait()


class HapticsSocket:
    """The earcons that matter can be felt too, since the speaker may be across the room."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def serve(self, haptics: Haptics) -> None:
        due: asyncio.Queue[float] = asyncio.Queue(2)

        def note(event: Event) -> None:
            if isinstance(event, EarconPlayed) and event.earcon in BUZZES_S and not due.full():
                due.put_nowait(BUZZES_S[event.earcon])

        with self._bus.subscribed(note):
            while True:
                await haptics.buzz(await due.get())

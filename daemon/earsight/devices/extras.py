"""Buttons and displays."""

import asyncio
from collections.abc import Callable

from earsight.devices.health import Health
from earsight.events import Bus, Event, TextShown
from earsight_drivers.types import Buttons, Display, Gesture

SHOW_S = 10


class ButtonsSocket:
    def __init__(self, health: Health, on_gesture: Callable[[Gesture], None]) -> None:
        self._health = health
        self._on_gesture = on_gesture

    async def serve(self, buttons: Buttons) -> None:
        self._health.works("buttons")
        last = None
        try:
            while True:
                last = await buttons.next_gesture()
                self._on_gesture(last)
        finally:
            if last is Gesture.HOLD:  # its release can no longer arrive
                self._on_gesture(Gesture.RELEASE)


class DisplaySocket:
    """Shows the newest text. What a slow display has no time for is skipped."""

    def __init__(self, health: Health, bus: Bus) -> None:
        self._health = health
        self._bus = bus

    async def serve(self, display: Display) -> None:
        self._health.works("display")
        newest: asyncio.Queue[str] = asyncio.Queue(maxsize=1)

        def note(event: Event) -> None:
            if isinstance(event, TextShown):
                if newest.full():
                    newest.get_nowait()
                newest.put_nowait(event.text)

        with self._bus.subscribed(note):
            while True:
                text = await newest.get()
                async with asyncio.timeout(SHOW_S):
                    await display.show(text)

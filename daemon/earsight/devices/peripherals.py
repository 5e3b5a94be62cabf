"""Buttons, and how to tell the wearer to use them; displays and haptics."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from math import inf

from earsight.clock import now
from earsight.devices.captions import Captions
from earsight.events import Bus, Earcon, EarconPlayed, Event, Pressed, TextShown, Transcript
from earsight.i18n import msg
from earsight_drivers.types import Buttons, Display, Gesture, Haptics

SHOW_S = 10
REDRAW_GAP_S = 0.25
"""A transcript comes a word at a time, and each drawing takes the radio from the audio."""

BUZZES_S = {Earcon.LISTENING: 0.1, Earcon.ERROR: 0.3, Earcon.ALARM: 0.5}


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The ways to give a gesture that are connected now."""

    button: bool = False
    headset: bool = False
    """Many take an open microphone for a call, and then keep their button's presses."""
    keys: bool = False
    page: bool = False

    def how_to(self, goal: str, command: str) -> str:
        if self.button and not self.headset:
            return msg("Double tap to {goal}.", goal=goal)
        way = msg("use the page") if self.page else msg("run {command}", command=command)
        way = msg("press D") if self.keys else way
        if self.button:
            return msg("To {goal}, double tap, or {way}.", goal=goal, way=way)
        return msg("To {goal}, {way}.", goal=goal, way=way)


class ButtonsProxy:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._taker: asyncio.Future[None] | None = None
        self.connected = False

    async def take_tap(self) -> None:
        """Wait for the next tap, which then does nothing else."""
        self._taker = asyncio.Future()
        await self._taker

    async def serve(self, buttons: Buttons) -> None:
        last = None
        self.connected = True
        try:
            while True:
                last = await buttons.next_gesture()
                if last is Gesture.TAP and self._taker and not self._taker.done():
                    self._taker.set_result(None)
                else:
                    self._bus.publish(Pressed(last))
        finally:
            self.connected = False
            if last is Gesture.HOLD:  # its release can no longer arrive
                self._bus.publish(Pressed(Gesture.RELEASE))


class DisplayProxy:
    """Shows how things stand now. What a slow display has no time for is skipped."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._whole: asyncio.Future[bool] | None = None

    async def shown_whole(self) -> bool:
        """Wait for the last page of the device's latest words. Return whether each was drawn."""
        return await asyncio.shield(self._whole) if self._whole else False

    async def serve(self, display: Display) -> None:
        captions = Captions(display.columns, display.rows, display.spell)
        changed = asyncio.Event()

        def note(event: Event) -> None:
            captions.note(event, now())
            match event:
                case Transcript("device"):
                    self._await_pages(asyncio.Future())
                case Transcript("model") | TextShown():
                    self._await_pages(None)
            changed.set()

        shown = None
        with self._bus.subscribed(note), ExitStack() as on_exit:
            on_exit.callback(self._await_pages, None)
            while True:
                changed.clear()
                screen, until = captions.screen(now())
                whole, complete = self._whole, captions.complete
                if screen != shown:
                    async with asyncio.timeout(SHOW_S):
                        await display.show(shown := screen)
                    await asyncio.sleep(REDRAW_GAP_S)
                if whole and not whole.done() and complete is not None:
                    whole.set_result(complete)
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(None if until == inf else until):
                        await changed.wait()

    def _await_pages(self, whole: asyncio.Future[bool] | None) -> None:
        """The text that was up is gone, with any pages that it had left."""
        if self._whole and not self._whole.done():
            self._whole.set_result(False)
        self._whole = whole


class HapticsProxy:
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

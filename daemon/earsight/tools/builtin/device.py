"""The device itself: its volume, the speed of its voice, its status, and saying a thing again."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, Literal

from earsight.audio import time_stretch
from earsight.audio.output import NOTHING_HEARD, AudioOutput, RecordedPhrase
from earsight.audio.volume import LOUDEST, Volume
from earsight.clock import now
from earsight.config.settings import FASTEST, SLOWEST, VoiceSettings
from earsight.devices.manager import Devices
from earsight.events import Bus, Event, Forgotten, SettingsChanged
from earsight.i18n import msg, plural, recalled, sentences
from earsight.problems import Problems, StartupError
from earsight.toolkit.recital import Recital
from earsight.toolkit.tool import Effect, Plan, Tool, planner
from earsight.types import Action, Announcer, Phrase, Result, ToolError
from earsight_drivers.types import DeviceError

SPEED_STEP = 0.25
_CLEAR_SPEEDS = (0.75, 1.75)
"""Beyond these a read-back may not be understood, so the model must ask first."""
_ONE_RISE_S = 30
"""The model's changes within this time are judged together, or small ones would add up."""

VolumeChange = Callable[[Volume], Volume]


class DeviceControls:
    """Each method gives a sentence for the wearer, or raises `ToolError`."""

    def __init__(
        self,
        voice: VoiceSettings,
        config_file: Path,
        devices: Devices,
        output: AudioOutput,
        announcer: Announcer,
        waiting_questions: Callable[[], int],
        bus: Bus,
        problems: Problems,
    ) -> None:
        self._voice = voice
        self._config_file = config_file
        self._devices = devices
        self._output = output
        self._waiting_questions = waiting_questions
        self._bus = bus
        self._problems = problems
        self._recital = Recital(announcer)
        self._saving = asyncio.Lock()
        self._baseline = (Volume(1, None), -inf)  # before the model's changes, and when
        self.run = self._recital.run

    def tools(self) -> list[Tool]:
        return [planner(self.device)]

    def on_event(self, event: Event) -> None:
        if isinstance(event, Forgotten):
            self._recital.start([])

    def battery(self) -> str:
        return self._charge() or msg("No device here tells me its battery.")

    def status(self) -> str:
        troubles = [recalled(problem.message) for problem in self._problems.current] or [
            msg("All is well.")
        ]
        if count := self._waiting_questions():
            troubles.append(
                plural("{count} question is waiting.", "{count} questions are waiting.", count)
            )
        return sentences(*troubles, self._charge())

    def repeat(self) -> str:
        """A reading, or Gemini's own voice, is played again once this turn has ended."""
        match self._output.last_heard:
            case []:
                return NOTHING_HEARD
            case [[Phrase(text, None) as phrase]] if not isinstance(phrase, RecordedPhrase):
                return text
        self._recital.start(self._output.last_heard)
        return msg("Here it is again.")

    async def turn(self, change: VolumeChange) -> str:
        old = await self._volume()
        volume, mixer = change(old), self._devices.speaker.mixer()
        try:
            if mixer and volume.speaker and volume.speaker != old.speaker:
                await mixer.set_volume(volume.speaker)  # the sound server remembers it
        except DeviceError as error:
            raise ToolError(recalled(error.message)) from None
        self._voice.volume, percent = volume.gain, f"{volume.level * 100:.0f}"
        if await self._save("volume"):
            return msg("Volume {percent} percent.", percent=percent)
        return msg(
            "Volume {percent} percent, until I restart: the settings cannot be saved.",
            percent=percent,
        )

    def speed_after(self, change: float) -> float:
        return min(max(self._voice.speed + change, SLOWEST), FASTEST)

    async def set_speed(self, speed: float) -> str:
        _check_speed(speed)
        if speed != 1 and not await asyncio.to_thread(time_stretch.library):
            raise ToolError(sentences(time_stretch.NOT_INSTALLED, time_stretch.FIX))
        self._voice.speed = speed = round(speed, 2)
        if await self._save("speed"):
            return msg("Speed {speed}.", speed=speed)
        return msg("Speed {speed}, until I restart: the settings cannot be saved.", speed=speed)

    def device(
        self,
        do: Literal["status", "repeat", "volume", "louder", "quieter", "speed", "faster", "slower"],
        amount: float | None = None,
    ) -> Plan:
        """Battery and status; say again; volume (%); voice speed (1 is normal)."""
        if amount is None and do in ("volume", "speed"):
            return Plan(Effect.NONE, self._report)
        if amount is not None and amount < 0:
            raise ToolError(msg("The amount must not be negative."), retry=True)
        match do:
            case "status":
                return Plan(Effect.NONE, self._report)
            case "repeat":
                return Plan(Effect.NONE, self._recite_again)
            case "volume":
                return self._plan_volume(to_percent(amount or 0))
            case "louder" | "quieter":
                return self._plan_volume(by_percent(amount, up=do == "louder"))
            case "speed":
                return self._plan_speed(amount or 0)
            case "faster" | "slower":
                step = amount or SPEED_STEP
                return self._plan_speed(self.speed_after(step if do == "faster" else -step))

    async def _report(self) -> Mapping[str, Any]:
        return {
            "status": self.status() if self._charge() else sentences(self.status(), self.battery()),
            "volume_percent": round((await self._volume()).level * 100),
            "speed": self._voice.speed,
        }

    async def _recite_again(self) -> Result:
        if not self._output.last_heard:
            raise ToolError(NOTHING_HEARD)
        self._recital.start(self._output.last_heard)
        return Result({"output": "The device now plays it again. Say nothing."}, pending=True)

    def _plan_volume(self, change: VolumeChange) -> Plan:
        """The volume is worked out once, so that what is approved is what is set."""
        target: Volume

        async def prepare() -> Action:
            nonlocal target
            current = await self._volume()
            if now() > self._baseline[1] + _ONE_RISE_S:
                self._baseline = current, now()
            target = change(current)
            drastic = target.is_drastic_after(current) or (
                target.level > current.level and target.is_drastic_after(self._baseline[0])
            )
            return Action(
                msg("set the volume to {percent} percent", percent=round(target.level * 100)),
                must_ask=drastic,
            )

        return Plan(Effect.LOCAL, lambda: _announced(self.turn(lambda _: target)), prepare=prepare)

    def _plan_speed(self, speed: float) -> Plan:
        _check_speed(speed)
        low, high = _CLEAR_SPEEDS
        current = self._voice.speed
        return Plan(
            Effect.LOCAL,
            lambda: _announced(self.set_speed(speed)),
            Action(msg("set the speed of the voice to {speed}", speed=speed)),
            must_ask=not min(low, current) <= speed <= max(high, current),
        )

    async def _volume(self) -> Volume:
        mixer = self._devices.speaker.mixer()
        try:
            speaker = await mixer.volume() if mixer else None
        except DeviceError as error:
            raise ToolError(recalled(error.message)) from None
        # Rounded, or a step from 99.99% would be lost.
        return Volume(self._voice.volume, speaker and round(speaker, 2))

    async def _save(self, name: str) -> bool:
        from earsight.config.save import save_settings

        self._bus.publish(SettingsChanged())
        try:
            async with self._saving:
                change = {f"voice.{name}": getattr(self._voice, name)}
                await asyncio.to_thread(save_settings, self._config_file, change)
        except StartupError:
            return False
        return True

    def _charge(self) -> str:
        statuses: Sequence[Mapping[str, Any]] = self._devices.status()
        levels = (device["battery_percent"] for device in statuses)
        return sentences(
            *(
                msg("The battery is at {percent} percent.", percent=round(n))
                for n in levels
                if n is not None
            )
        )


def to_percent(percent: float) -> VolumeChange:
    return partial(Volume.at, level=_share(percent))


def by_percent(points: float | None, *, up: bool) -> VolumeChange:
    """With no `points`, one step."""
    if points is None:
        return Volume.louder if up else Volume.quieter
    return partial(Volume.by, change=_share(points) if up else -_share(points))


def _share(percent: float) -> float:
    if percent > 100 * LOUDEST:  # "to eighty" is misheard as 280, which must not mean loudest
        raise ToolError(msg("The volume goes up to {text} percent.", text=100 * LOUDEST))
    return percent / 100


def _check_speed(speed: float) -> None:
    if not SLOWEST <= speed <= FASTEST:
        raise ToolError(msg("The speed goes from {least} to {most}.", least=SLOWEST, most=FASTEST))


async def _announced(change: Awaitable[str]) -> Result:
    """The device tells of it too, since the model might not."""
    said = await change
    return Result({"output": f"{said} The device says so itself."}, announcement=said)

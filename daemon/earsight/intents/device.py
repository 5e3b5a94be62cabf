"""The commands about the device itself."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earsight.audio.volume import LOUDEST, Volume
from earsight.config.settings import VoiceSettings
from earsight.events import Bus, SettingsChanged
from earsight.intents.context import Handler, IntentContext, NotDone, by_name
from earsight.problems import Problems, StartupError
from earsight_drivers.types import DeviceError, Mixer


@dataclass(frozen=True)
class DeviceIntents:
    voice: VoiceSettings
    config_file: Path
    bus: Bus
    problems: Problems
    devices: Callable[[], Sequence[Mapping[str, Any]]]
    """As in the status."""
    waiting_questions: Callable[[], int]
    mixer: Callable[[], Mixer | None]

    def handlers(self) -> dict[str, Handler]:
        volume = self.louder, self.quieter, self.full_volume, self.set_volume
        return by_name(self.private, self.battery, self.status, self.help, self.repeat, *volume)

    async def private(self, context: IntentContext) -> str:
        minutes = context.language.seconds(context.slots.get("duration", "")) / 60
        return str(await context.call("go_private", minutes=minutes))

    async def battery(self, _: IntentContext) -> str:
        return self._charge() or "No device here tells me its battery."

    async def status(self, _: IntentContext) -> str:
        troubles = [problem.message for problem in self.problems.current] or ["All is well."]
        if count := self.waiting_questions():
            troubles.append(
                "1 question is waiting." if count == 1 else f"{count} questions are waiting."
            )
        return " ".join([*troubles, self._charge()]).strip()

    async def help(self, _: IntentContext) -> str:
        return (
            "By myself I can do timers, lists, notes, remembering, the time, the battery and the "
            "volume. You can also say: read this, scan this, repeat, undo, private, or stop."
        )

    async def repeat(self, context: IntentContext) -> str:
        return context.last_answer or "I have said nothing yet."

    async def louder(self, context: IntentContext) -> str:
        change = _amount(context)
        return await self._turn(lambda volume: volume.by(change) if change else volume.louder())

    async def quieter(self, context: IntentContext) -> str:
        change = _amount(context)
        return await self._turn(lambda volume: volume.by(-change) if change else volume.quieter())

    async def full_volume(self, _: IntentContext) -> str:
        return await self._turn(Volume.full)

    async def set_volume(self, context: IntentContext) -> str:
        number = context.language.number(context.slots["level"])
        if number > 100 * LOUDEST:  # "to eighty" is misheard as 280, which must not mean loudest
            raise NotDone(f"The volume goes up to {100 * LOUDEST} percent.")
        is_small = number <= 10 and "percent" not in context.slots

        def set_it(volume: Volume) -> Volume:
            """A small number is out of ten, unless "down to 10" would then be louder."""
            goes_up = "down" in context.slots and number / 10 > volume.level
            is_of_ten = "out_of_ten" in context.slots or (is_small and not goes_up)
            return volume.at(number / (10 if is_of_ten else 100))

        if "out_of_ten" in context.slots and number > 10:
            raise NotDone("Out of ten, the volume goes up to ten.")
        return await self._turn(set_it)

    async def _turn(self, change: Callable[[Volume], Volume]) -> str:
        mixer = self.mixer()
        try:
            speaker = await mixer.volume() if mixer else None
            speaker = speaker and round(speaker, 2)  # or a step from 99.99% would be lost
            volume = change(Volume(self.voice.volume, speaker))
            if mixer and volume.speaker and volume.speaker != speaker:
                await mixer.set_volume(volume.speaker)  # the sound server remembers it
        except DeviceError as error:
            raise NotDone(error.message) from None
        self.voice.volume = volume.gain
        self.bus.publish(SettingsChanged())
        said = f"Volume {volume.level * 100:.0f} percent"
        try:
            await asyncio.to_thread(self._save, volume.gain)
        except StartupError:
            return f"{said}, until I restart: the settings cannot be saved."
        return f"{said}."

    def _save(self, volume: float) -> None:
        from earsight.config.save import save_settings

        save_settings(self.config_file, {"voice.volume": volume})

    def _charge(self) -> str:
        levels = (device["battery_percent"] for device in self.devices())
        return " ".join(f"The battery is at {n:.0f} percent." for n in levels if n is not None)


def _amount(context: IntentContext) -> float | None:
    """How far to turn the volume, if that was said. "Up two" is two steps, and "up 10" is 10%."""
    if "level" not in context.slots:
        return None
    number = context.language.number(context.slots["level"])
    if not 0 < number <= 100 or context.language.amount(context.slots["level"]) < 1:
        raise NotDone("Say by how many percent, from 1 to 100.")
    return number / (10 if number < 5 and "percent" not in context.slots else 100)

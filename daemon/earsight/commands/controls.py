"""The commands about the device itself."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earsight.commands.errand import Errand, Handler, NotDone, by_name
from earsight.config.settings import VoiceSettings
from earsight.events import Bus, SettingsChanged
from earsight.ports import Answer
from earsight.problems import Problems, StartupError

_QUIETEST, _LOUDEST = 0.05, 2
_STEP = 2**0.5


@dataclass(frozen=True)
class Controls:
    voice: VoiceSettings
    config_file: Path
    bus: Bus
    problems: Problems
    devices: Callable[[], Sequence[Mapping[str, Any]]]
    """As in the status."""
    last_answer: Callable[[], Answer]

    def handlers(self) -> dict[str, Handler]:
        volume = self.louder, self.quieter, self.full_volume, self.set_volume
        return by_name(self.private, self.battery, self.status, self.help, self.repeat, *volume)

    async def private(self, errand: Errand) -> str:
        minutes = errand.language.seconds(errand.slots.get("duration", "")) / 60
        return str(await errand.call("go_private", minutes=minutes))

    async def battery(self, _: Errand) -> str:
        return self._charge() or "No device here tells me its battery."

    async def status(self, _: Errand) -> str:
        troubles = [problem.message for problem in self.problems.current] or ["All is well."]
        return " ".join([*troubles, self._charge()]).strip()

    async def help(self, _: Errand) -> str:
        return (
            "By myself I can do timers, lists, notes, remembering, the time, the battery and the "
            "volume. You can also say: read this, scan this, repeat, undo, private, or stop."
        )

    async def repeat(self, _: Errand) -> str:
        return self.last_answer().text or "I have said nothing yet."

    async def louder(self, _: Errand) -> str:
        return await self._turn_to(self.voice.volume * _STEP)

    async def quieter(self, _: Errand) -> str:
        return await self._turn_to(self.voice.volume / _STEP)

    async def full_volume(self, _: Errand) -> str:
        return await self._turn_to(_LOUDEST)

    async def set_volume(self, errand: Errand) -> str:
        number = errand.language.number(errand.slots["level"])
        if number > 100 * _LOUDEST:  # "to eighty" is misheard as 280, which must not mean loudest
            raise NotDone(f"The volume goes up to {100 * _LOUDEST} percent.")
        out_of_ten = number <= 10 and "percent" not in errand.slots
        return await self._turn_to(number / (10 if out_of_ten else 100))

    async def _turn_to(self, volume: float) -> str:
        self.voice.volume = volume = round(min(max(volume, _QUIETEST), _LOUDEST), 3)
        self.bus.publish(SettingsChanged())
        said = f"Volume {volume * 100:.0f} percent"
        try:
            await asyncio.to_thread(self._save, volume)
        except StartupError:
            return f"{said}, until I restart: the settings cannot be saved."
        return f"{said}."

    def _save(self, volume: float) -> None:
        from earsight.config.save import save_settings  # most runs never need tomlkit

        save_settings(self.config_file, {"voice.volume": volume})

    def _charge(self) -> str:
        levels = (device["battery_percent"] for device in self.devices())
        return " ".join(f"The battery is at {n:.0f} percent." for n in levels if n is not None)

"""The commands about the device itself."""

from dataclasses import dataclass

from earsight.audio.volume import Volume
from earsight.i18n import msg, reworded
from earsight.intents.context import Handler, IntentContext, NotDone, by_name
from earsight.tools.builtin.device import SPEED_STEP, DeviceControls, by_percent, to_percent


@dataclass(frozen=True)
class DeviceIntents:
    controls: DeviceControls

    def handlers(self) -> dict[str, Handler]:
        volume = self.louder, self.quieter, self.full_volume, self.set_volume
        speed = self.faster, self.slower, self.normal_speed, self.set_speed
        others = self.private, self.battery, self.status, self.help, self.repeat
        return by_name(*volume, *speed, *others)

    async def private(self, context: IntentContext) -> str:
        minutes = context.language.seconds(context.slots.get("duration", "")) / 60
        return str(await context.call("go_private", minutes=minutes))

    async def battery(self, _: IntentContext) -> str:
        return self.controls.battery()

    async def status(self, _: IntentContext) -> str:
        return self.controls.status()

    async def help(self, _: IntentContext) -> str:
        return reworded(
            "By myself I can do timers, lists, notes, remembering, the time, the battery and the "
            "volume. You can also say: read this, scan this, repeat, undo, private, or stop.",
            msg("By myself I follow only typed commands, in English."),
        )

    async def repeat(self, _: IntentContext) -> str:
        return self.controls.repeat()

    async def louder(self, context: IntentContext) -> str:
        return await self.controls.turn(by_percent(_points(context), up=True))

    async def quieter(self, context: IntentContext) -> str:
        return await self.controls.turn(by_percent(_points(context), up=False))

    async def full_volume(self, _: IntentContext) -> str:
        return await self.controls.turn(Volume.full)

    async def set_volume(self, context: IntentContext) -> str:
        number = context.language.number(context.slots["level"])
        is_small = number <= 10 and "percent" not in context.slots

        def set_it(volume: Volume) -> Volume:
            """A small number is out of ten, unless "down to 10" would then be louder."""
            goes_up = "down" in context.slots and number / 10 > volume.level
            is_of_ten = "out_of_ten" in context.slots or (is_small and not goes_up)
            return to_percent(number * 10 if is_of_ten else number)(volume)

        if "out_of_ten" in context.slots and number > 10:
            raise NotDone(msg("Out of ten, the volume goes up to ten."))
        return await self.controls.turn(set_it)

    async def faster(self, _: IntentContext) -> str:
        return await self.controls.set_speed(self.controls.speed_after(SPEED_STEP))

    async def slower(self, _: IntentContext) -> str:
        return await self.controls.set_speed(self.controls.speed_after(-SPEED_STEP))

    async def normal_speed(self, _: IntentContext) -> str:
        return await self.controls.set_speed(1)

    async def set_speed(self, context: IntentContext) -> str:
        number = context.language.amount(context.slots["speed"])
        is_percent = number > 10 or "percent" in context.slots
        return await self.controls.set_speed(number / 100 if is_percent else number)


def _points(context: IntentContext) -> float | None:
    """How far to turn the volume, if that was said. "Up two" is two steps, and "up 10" is 10%."""
    if "level" not in context.slots:
        return None
    number = context.language.amount(context.slots["level"])
    if not 1 <= number <= 100:
        raise NotDone(msg("Say by how many percent, from 1 to 100."))
    return number * 10 if number < 5 and "percent" not in context.slots else number

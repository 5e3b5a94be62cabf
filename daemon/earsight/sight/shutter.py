"""The camera as the tools have it, so that the model never looks unnoticed."""

from collections.abc import Awaitable
from typing import TypeVar

from earsight.events import Earcon
from earsight.ports import Sight, View, Voice

T = TypeVar("T")


class WithShutterSound:
    """`ports.Sight`, in which each picture that a tool can take makes a sound."""

    def __init__(self, sight: Sight, voice: Voice) -> None:
        self._sight = sight
        self._voice = voice

    def attend(self, attending: bool) -> None:
        self._sight.attend(attending)

    async def view_at(self, moment: float, *, since: float = float("inf")) -> View:
        return await self._audibly(self._sight.view_at(moment, since=since))

    async def look(self) -> View:
        return await self._audibly(self._sight.look())

    async def look_back(self, seconds: float) -> tuple[View, float]:
        return await self._audibly(self._sight.look_back(seconds))

    async def still(self) -> bytes:
        return await self._audibly(self._sight.still())

    async def unchanged(self, first: View, second: View) -> bool:
        return await self._sight.unchanged(first, second)

    async def fit(self, image: bytes) -> View:
        return await self._sight.fit(image)

    async def _audibly(self, taking: Awaitable[T]) -> T:
        picture = await taking
        self._voice.chime(Earcon.SHUTTER)
        return picture

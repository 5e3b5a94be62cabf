"""Reads print and codes aloud. What a code holds is only ever said: no address is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from earsight.actions import ToolError
from earsight.commands import printed
from earsight.commands.errand import Errand, Handler, NotDone
from earsight.ports import Sight
from earsight.toolkit.camera import in_time
from earsight.toolkit.tool import clip
from earsight.worker.process import Worker, WorkerError

T = TypeVar("T")

_LONGEST_TEXT = 3500
_LONGEST_CODE = 500


@dataclass(frozen=True)
class Looking:
    camera: Callable[[], Sight | None]
    worker: Worker

    def handlers(self) -> list[Handler]:
        return [self.read, self.scan]

    async def read(self, errand: Errand) -> str:
        if not (lines := await self._find(printed.text_in, errand)):
            raise NotDone("I see no text. Hold it in front of your face, a forearm away.")
        return clip("It says: " + "\n".join(lines), _LONGEST_TEXT)

    async def scan(self, errand: Errand) -> str:
        if not (codes := await self._find(printed.codes_in, errand)):
            raise NotDone("I see no code. Hold it still, a little closer.")
        return " ".join(
            f"The {'QR code' if is_qr else 'barcode'} says: {_sayable(text)}"
            for is_qr, text in codes[:3]
        )

    async def _find(self, search: Callable[[bytes], T], errand: Errand) -> T:
        try:
            return await self.worker.run(search, errand.picture or await self._shoot())
        except ToolError as reason:
            raise NotDone(str(reason)) from None
        except WorkerError as error:
            raise NotDone(f"I cannot look at it. {error}") from None

    async def _shoot(self) -> bytes:
        if not (sight := self.camera()):
            raise NotDone("Your settings forbid the camera.")
        return await in_time(sight.still())


def _sayable(text: str) -> str:
    if text.isdigit():
        return " ".join(text[:_LONGEST_CODE])  # or it would be said as so many trillions
    return clip("".join(char if char.isprintable() else " " for char in text), _LONGEST_CODE)

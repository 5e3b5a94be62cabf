"""The day's spend, kept outside the database too, so that the budget outlasts any fault of it.

The file is overwritten in place, which a full disk allows. An empty one means that the spend is
unknown, and an empty file needs no room. It blocks.
"""

import os
from pathlib import Path
from typing import NamedTuple

_SIZE = 64


class Spend(NamedTuple):
    day: str
    usd: float
    assumed: bool


class SpendFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "spend"

    def read(self) -> Spend | None:
        """None if there is no file. Raises `ValueError` or `OSError` if the spend is unknown."""
        try:
            day, usd, basis = self._path.read_text(encoding="ascii").split()
        except FileNotFoundError:
            return None
        return Spend(day, float(usd), basis == "assumed")

    def write(self, spend: Spend) -> None:
        line = f"{spend.day} {spend.usd} {'assumed' if spend.assumed else 'counted'}"
        with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(f"{line:{_SIZE - 1}}\n".encode())

    def distrust_database(self) -> None:
        """From now on, the spend is what this file holds, or else unknown."""
        self._path.touch(mode=0o600)

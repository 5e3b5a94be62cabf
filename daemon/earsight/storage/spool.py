"""Utterances that wait on disk to be transcribed, each a file of 16 kHz PCM. It blocks.

The folder is outside the workspace and the backups, so neither a tool nor a copy has the audio.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from earsight.storage.errors import DiskFull
from earsight_drivers.types import MIC_BYTES_PER_S

SPARE_BYTES = 50_000_000
"""The last of the disk is for the transcript and the database."""


@dataclass(frozen=True, order=True)
class SpooledUtterance:
    note: int
    at_ms: int
    """The stamp of its start."""


@dataclass(frozen=True)
class Spool:
    folder: Path

    def append(self, utterance: SpooledUtterance, pcm: bytes) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if shutil.disk_usage(self.folder).free < SPARE_BYTES:
            raise DiskFull
        with self._path(utterance).open("ab") as file:
            file.write(pcm)
            file.flush()
            os.fsync(file)

    def all(self) -> list[SpooledUtterance]:
        """Oldest first."""
        return sorted(
            SpooledUtterance(*map(int, f.stem.split("-"))) for f in self.folder.glob("*-*.pcm")
        )

    def holds(self, utterance: SpooledUtterance) -> bool:
        return self._path(utterance).exists()

    def read(self, utterance: SpooledUtterance) -> bytes:
        return self._path(utterance).read_bytes()

    def ends_at(self, utterance: SpooledUtterance) -> float:
        return utterance.at_ms / 1000 + self._path(utterance).stat().st_size / MIC_BYTES_PER_S

    def remove(self, utterance: SpooledUtterance) -> None:
        self._path(utterance).unlink()

    def _path(self, utterance: SpooledUtterance) -> Path:
        return self.folder / f"{utterance.note}-{utterance.at_ms}.pcm"

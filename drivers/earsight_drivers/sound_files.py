"""A sound file as a microphone, and a WAV as a speaker."""

import asyncio
import os
import struct
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import BinaryIO

from earsight_drivers.sound import read_audio
from earsight_drivers.types import (
    MIC_BYTES_PER_S,
    MIC_RATE,
    SAMPLE_BYTES,
    SPEAKER_BYTES_PER_S,
    SPEAKER_RATE,
    BadDevice,
    DeviceError,
    Parts,
    byte_count,
    named_path,
)

SAVE_EVERY_S = 0.1
MAX_WAV_BYTES = 2**31 - 64


class FileMic:
    """Plays once, in real time from the first read, and is silent ever after."""

    gated = True

    def __init__(self, path: str) -> None:
        self._pcm = read_audio(named_path(path))
        self._began: float | None = None
        self._given = 0

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        yield Parts(mic=self)

    async def read(self, seconds: float) -> bytes:
        loop = asyncio.get_running_loop()
        if self._began is None:
            self._began = loop.time()
        await asyncio.sleep(self._began + self._given / MIC_BYTES_PER_S + seconds - loop.time())
        start, self._given = self._given, byte_count(loop.time() - self._began, MIC_RATE)
        return self._pcm[start : self._given].ljust(self._given - start, b"\0")


class FileSpeaker:
    """Saves audio once its time has passed, so what is flushed never reaches the file.

    The pauses between sounds are left out: a day of them would fill the disk.
    """

    worn = True  # no microphone can hear it
    lead_s = 0.1

    def __init__(self, path: str) -> None:
        self._wav = _GrowingWav(path)
        self._queued = bytearray()
        self._ends_at = 0.0
        self._written = asyncio.Event()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        await asyncio.to_thread(self._wav.save)
        try:
            yield Parts(speaker=self, watch=self._keep_saving)
        finally:
            self.flush()
            self._hand_over()
            await asyncio.to_thread(self._wav.save)

    def write(self, pcm: bytes) -> None:
        now = asyncio.get_running_loop().time()
        self._ends_at = max(self._ends_at, now) + len(pcm) / SPEAKER_BYTES_PER_S
        self._queued += pcm
        self._written.set()

    def flush(self) -> None:
        del self._queued[self._played() :]
        self._ends_at = 0.0

    def _left_s(self) -> float:
        return self._ends_at - asyncio.get_running_loop().time()

    def _played(self) -> int:
        return max(0, len(self._queued) - byte_count(self._left_s(), SPEAKER_RATE))

    def _hand_over(self) -> None:
        played = self._played()
        self._wav.add(bytes(self._queued[:played]))
        del self._queued[:played]

    async def _keep_saving(self) -> None:
        while True:
            await self._written.wait()
            self._written.clear()
            while self._queued:
                await asyncio.sleep(min(SAVE_EVERY_S, self._left_s()))
                self._hand_over()
                await asyncio.to_thread(self._wav.save)


class _GrowingWav:
    """Valid at every moment, because its header counts only audio that is already there."""

    def __init__(self, path: str) -> None:
        self._path = named_path(path)
        self._unsaved: list[bytes] = []
        self._size = 0
        self._lock = threading.Lock()
        try:
            self._check()
        except OSError as error:
            raise BadDevice(f"cannot write {self._path}: {error.strerror}") from None

    def add(self, pcm: bytes) -> None:
        self._unsaved.append(pcm)

    def save(self) -> None:
        try:
            with self._lock, self._open() as file:
                start = len(_header(0))
                if not self._size:
                    file.write(_header(0))
                    file.truncate()
                file.seek(start + self._size)
                while self._unsaved and self._size + len(self._unsaved[0]) <= MAX_WAV_BYTES:
                    self._size += file.write(self._unsaved.pop(0))
                file.seek(0)
                file.write(_header(self._size))
        except OSError as error:
            message = f"Cannot write {self._path}: {error.strerror}."
            raise DeviceError(message, "Check the folder and the free space.") from None
        if self._size + sum(map(len, self._unsaved)) > MAX_WAV_BYTES:
            raise DeviceError(f"{self._path} is full.", "Restart with another file.")

    def _open(self) -> BinaryIO:
        return os.fdopen(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")

    def _check(self) -> None:
        if self._path.exists() and not self._path.is_file():
            raise BadDevice(f"{self._path} is not a plain file")
        with self._open() as file:
            old = file.read(len(_header(0)))
        kind = slice(8, 36)
        if old and old[kind] != _header(0)[kind]:
            raise BadDevice(f"{self._path} exists and is not an earlier recording; move it first")


def _header(size: int) -> bytes:
    pcm_mono = struct.pack("<HHIIHH", 1, 1, SPEAKER_RATE, SPEAKER_BYTES_PER_S, SAMPLE_BYTES, 16)
    return struct.pack(
        "<4sI4s4sI16s4sI", b"RIFF", 36 + size, b"WAVE", b"fmt ", 16, pcm_mono, b"data", size
    )

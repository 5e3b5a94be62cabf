"""What a driver offers. All audio is s16le mono, and every time is on the event loop's clock."""

import io
import os
import wave
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol, runtime_checkable

MIC_RATE = 16_000
SPEAKER_RATE = 24_000
SAMPLE_BYTES = 2
MIC_BYTES_PER_S = MIC_RATE * SAMPLE_BYTES
SPEAKER_BYTES_PER_S = SPEAKER_RATE * SAMPLE_BYTES


def byte_count(seconds: float, rate: int) -> int:
    """The size of so much audio, in whole samples."""
    return max(0, round(seconds * rate)) * SAMPLE_BYTES


class BadDevice(ValueError):
    """The device was named wrongly, or its file is broken. Trying again cannot help."""


class DeviceError(Exception):
    """The device is away or misbehaves. It may work on a later try."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.until_worth_retrying: Callable[[], Awaitable[None]] | None = None
        """A driver that can see its device arrive sets this, to cut the wait for the next try."""


class Gesture(StrEnum):
    TAP = "tap"
    DOUBLE_TAP = "double_tap"
    HOLD = "hold"
    RELEASE = "release"


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture, still encoded, so that one which nobody asks about costs no decoding."""

    data: bytes = field(repr=False)
    captured_at: float


class Microphone(Protocol):
    """One whose link can drop with no sign but zeros also has `drops_silently = True`."""

    gated: bool
    """It leaves silence out, or sends it as zeros, so neither means that it is broken."""

    async def read(self, seconds: float) -> bytes:
        """Wait until about `seconds` of audio have gathered, then return all that has.

        The caller sets the pace, because waking up is most of what listening costs. A cancelled
        read loses nothing.
        """


class Speaker(Protocol):
    worn: bool
    """Only the wearer hears it."""

    lead_s: float
    """How far ahead of real time it wants to be fed."""

    def write(self, pcm: bytes) -> None:
        """Queue audio without blocking."""

    def flush(self) -> None:
        """Drop what is queued, as far as the device can."""


@runtime_checkable
class Mixer(Protocol):
    """A speaker that may have a volume of its own, which applies after the daemon's gain."""

    async def volume(self) -> float | None:
        """As the system shows it, with 1 for 100%. None if it has none."""

    async def set_volume(self, volume: float) -> None: ...


class Camera(Protocol):
    delay_s: float
    """How long a photo takes. Zero for a stream, whose newest frame is always at hand."""

    async def capture(self) -> Frame: ...


class Buttons(Protocol):
    async def next_gesture(self) -> Gesture: ...


class Display(Protocol):
    columns: int
    rows: int

    def spell(self, text: str) -> str:
        """The text in the letters that it can draw."""

    async def show(self, text: str) -> None:
        """Replace what it shows with lines that fit. With none, it goes dark."""


class Haptics(Protocol):
    async def buzz(self, seconds: float) -> None: ...


class Vitals(Protocol):
    """Each is None until it is known."""

    @property
    def battery(self) -> int | None:
        """Percent."""

    @property
    def loss(self) -> float | None:
        """The share of recent audio that was lost on the way."""

    async def battery_changed(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Parts:
    """What a connected device can do. Any call on a part may raise `DeviceError`."""

    mic: Microphone | None = None
    speaker: Speaker | None = None
    camera: Camera | None = None
    buttons: Buttons | None = None
    keys: Buttons | None = None
    """A terminal's, which work beside the glasses' own button."""
    display: Display | None = None
    haptics: Haptics | None = None
    vitals: Vitals | None = None
    rest_mic: Callable[[], None] | None = None
    """Stops the microphone until it is next read, on a link that has other parts to serve."""
    watch: Callable[[], Awaitable[None]] | None = None
    """Runs for as long as the link is used, and raises `DeviceError` when it is lost."""


class Device(Protocol):
    """One link to the outside, which serves all of its parts."""

    def connect(self) -> AbstractAsyncContextManager[Parts]:
        """Open the device, or raise `DeviceError`. It is called again after each failure."""


def named_path(text: str) -> Path:
    if not text:
        raise BadDevice("file: needs a path, as in file:question.wav")
    # The shell leaves `~` alone after `file:`. An unknown `~user` is then just a missing file.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def require_file(path: Path) -> None:
    """Refuse what cannot be read, and what could block a reader for ever, such as a pipe."""
    try:
        path.stat()
        if not path.is_file():
            raise BadDevice(f"{path} is not a plain file")
        path.open("rb").close()
    except OSError as error:
        raise BadDevice(f"cannot read {path}: {error.strerror}") from None


def as_wav(pcm: bytes, rate: int, channels: int = 1) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((channels, SAMPLE_BYTES, rate, 0, "NONE", ""))
        sound.writeframes(pcm)
    return file.getvalue()


def seconds_of(wav: bytes) -> float:
    with wave.open(io.BytesIO(wav)) as sound:
        return float(sound.getnframes() / sound.getframerate())

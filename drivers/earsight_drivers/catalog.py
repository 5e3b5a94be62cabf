"""From a device's name, such as `file:question.wav`, to its driver.

A driver is imported only once it is named, so that a host needs no library for the others.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from earsight_drivers.types import BadDevice, Device

DEFAULT_WEBCAM = Path("/dev/video0")
MAX_NAME = 4096

Made = dict[tuple[str, str], Device]
"""The devices so far. Glasses take one link only, however many parts name them."""


@dataclass(frozen=True)
class Kind:
    usage: str
    drivers: Mapping[str, str]
    """For each part that it has, the `module:class` that is made with what follows the colon.

    Parts that name the same class share one link when they come from the same device.
    """
    can_be_glasses: bool = True


def _linked(usage: str, driver: str, *parts: str) -> Kind:
    """Glasses whose parts all come over one link. A model may turn out to lack some of them."""
    return Kind(usage, dict.fromkeys(parts, driver))


KINDS = {
    "host": Kind(
        "host[:NAME]",
        {"mic": "host:HostMic", "speaker": "host:HostSpeaker", "camera": "video:Webcam"},
    ),
    "headset": _linked(
        "headset[:ADDRESS]", "bluetooth.headset:Headset", "mic", "speaker", "buttons"
    ),
    "brilliant": _linked(
        "brilliant[:ADDRESS]",
        "bluetooth.brilliant.driver:Brilliant",
        *("mic", "speaker", "camera", "buttons", "display"),
    ),
    "omi": _linked(
        "omi[:ADDRESS]", "bluetooth.omi.driver:Omi", "mic", "camera", "buttons", "haptics"
    ),
    "phone": _linked("phone", "phone.driver:Phone", "mic", "speaker", "camera"),
    "file": Kind(
        "file:PATH",
        {
            "mic": "sound_files:FileMic",
            "speaker": "sound_files:FileSpeaker",
            "camera": "picture_files:FileCamera",
        },
        can_be_glasses=False,
    ),
    "command": Kind(
        "command:ARGV",
        {
            "mic": "command:CommandMic",
            "speaker": "command:CommandSpeaker",
            "camera": "command:CommandCamera",
        },
        can_be_glasses=False,
    ),
    "http": Kind("http://...", {"camera": "web:HttpCamera"}),
    "https": Kind("https://...", {"camera": "web:HttpsCamera"}),
    "rtsp": Kind("rtsp://...", {"camera": "video:RtspCamera"}),
}


def device(part: str, name: str, made: Made | None = None) -> Device | None:
    """The device of this name as a "mic", "speaker" or "camera". None for `none`."""
    if name == "none":
        return None
    kind, argument = _parse(name, lambda kind: part in kind.drivers)
    return _make_once(kind.drivers[part], argument, {} if made is None else made)


def glasses(name: str, made: Made) -> dict[str, Device]:
    """The device behind each part that the glasses of this name may have."""
    if name == "none":
        return {}
    kind, argument = _parse(name, lambda kind: kind.can_be_glasses)
    return {part: _make_once(driver, argument, made) for part, driver in kind.drivers.items()}


def host_has_webcam() -> bool:
    return DEFAULT_WEBCAM.exists()


def _parse(name: str, suits: Callable[[Kind], bool]) -> tuple[Kind, str]:
    if len(name) > MAX_NAME or "\0" in name:
        raise BadDevice(f"a device's name must be text of at most {MAX_NAME} characters")
    word, _, argument = name.partition(":")
    kind = KINDS.get(word.lower())
    if not kind or not suits(kind):
        choices = ", ".join(kind.usage for kind in KINDS.values() if suits(kind))
        # Only the first word is repeated, since a password may follow it.
        raise BadDevice(f"{word[:80]!r} is not a device for this. Choose from: none, {choices}")
    return kind, argument


def _make_once(driver: str, argument: str, made: Made) -> Device:
    if (driver, argument) not in made:
        made[driver, argument] = _make(driver, argument)
    return made[driver, argument]


def _make(driver: str, argument: str) -> Device:
    module, _, name = driver.partition(":")
    try:
        make: Callable[[str], Device] = getattr(import_module(f"{__package__}.{module}"), name)
    except ImportError as error:
        raise BadDevice(f"this device needs a library that cannot be loaded: {error}") from None
    return make(argument)

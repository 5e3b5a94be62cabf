"""The kinds of device that come with earsight. Each is an entry point of `earsight.drivers`.

A driver is imported only once it is named, so that a host needs no library for the others.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earsight_drivers.types import BadDevice

Properties = Mapping[str, Any]

BRILLIANT_SERVICE = "7a230001-5475-a6a4-654c-8431f6ad49c4"
OMI_SERVICE = "19b10000-e8f2-537e-4f6c-d104768a1214"
HANDS_FREE_SERVICES = {
    "0000111e-0000-1000-8000-00805f9b34fb",
    "00001108-0000-1000-8000-00805f9b34fb",
    "00001131-0000-1000-8000-00805f9b34fb",
}
HANDS_FREE_CLASSES = (0x0404, 0x0408, 0x0418)  # headset, hands-free, headphones

NOUNS = {"headset": "headset", "brilliant": "Halo or Frame", "omi": "Omi device"}


DEFAULT_WEBCAM = Path("/dev/video0")


@dataclass(frozen=True)
class Kind:
    usage: str
    drivers: Mapping[str, str]
    """For each part that it has, the `module:class` that is made with what follows the colon.

    Parts that name the same class share one link when they come from the same device. A model may
    turn out to lack some of them.
    """
    can_be_glasses: bool = True
    service: str = ""
    """The Bluetooth service UUID by which `earsight pair` recognises it."""
    bonds: bool = True
    """Whether pairing exchanges keys. Some firmware takes any host as it comes."""


def _ours(**drivers: str) -> dict[str, str]:
    return {part: f"{__package__}.{driver}" for part, driver in drivers.items()}


def _linked(driver: str, *parts: str) -> dict[str, str]:
    return _ours(**dict.fromkeys(parts, driver))


HOST = Kind(
    "host[:NAME]", _ours(mic="host:HostMic", speaker="host:HostSpeaker", camera="video:Webcam")
)
HEADSET = Kind(
    "headset[:ADDRESS]", _linked("bluetooth.headset:Headset", "mic", "speaker", "buttons")
)
BRILLIANT = Kind(
    "brilliant[:ADDRESS]",
    _linked(
        "bluetooth.brilliant.driver:Brilliant", "mic", "speaker", "camera", "buttons", "display"
    ),
    service=BRILLIANT_SERVICE,
)
OMI = Kind(
    "omi[:ADDRESS]",
    _linked("bluetooth.omi.driver:Omi", "mic", "camera", "buttons", "haptics"),
    service=OMI_SERVICE,
    bonds=False,
)
PHONE = Kind("phone", _linked("phone.driver:Phone", "mic", "speaker", "camera"))
FILE = Kind(
    "file:PATH",
    _ours(
        mic="sound_files:FileMic",
        speaker="sound_files:FileSpeaker",
        camera="picture_files:FileCamera",
    ),
    can_be_glasses=False,
)
COMMAND = Kind(
    "command:ARGV",
    _ours(
        mic="command:CommandMic", speaker="command:CommandSpeaker", camera="command:CommandCamera"
    ),
    can_be_glasses=False,
)
HTTP = Kind("http://...", _ours(camera="web:HttpCamera"))
HTTPS = Kind("https://...", _ours(camera="web:HttpsCamera"))
RTSP = Kind("rtsp://...", _ours(camera="video:RtspCamera"))


def kind_of(device: Properties) -> str | None:
    """Which of ours it is, by what BlueZ knows of it."""
    services = set(device.get("UUIDs", ()))
    if BRILLIANT_SERVICE in services:
        return "brilliant"
    if OMI_SERVICE in services:
        return "omi"
    # Until it is paired, a headset may tell no more than its class.
    if services & HANDS_FREE_SERVICES or device.get("Class", 0) & 0x1FFC in HANDS_FREE_CLASSES:
        return "headset"
    return None


def parse_address(text: str) -> str:
    """In BlueZ's spelling. Empty stays empty."""
    text = text.strip()
    if text and not re.fullmatch(r"[0-9A-Fa-f]{2}([:_-]?[0-9A-Fa-f]{2}){5}", text):
        raise BadDevice(f"{text[:40]!r} is not a Bluetooth address, such as 00:1A:7D:DA:71:13")
    return ":".join(re.findall(r"[0-9A-F]{2}", text.upper()))

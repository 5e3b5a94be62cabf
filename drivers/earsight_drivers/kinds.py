"""The kinds of device that come with earsight. Each is an entry point of `earsight.drivers`.

A driver is imported only once it is named, so that a host needs no library for the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from earsight_drivers.bluetooth.kinds import BRILLIANT_SERVICE, OMI_SERVICE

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

"""Tells the kinds of glasses apart, by what BlueZ knows of a device."""

import re
from collections.abc import Mapping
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


def kind_of(device: Properties) -> str | None:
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

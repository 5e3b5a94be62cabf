"""Keeps each device connected, behind ports that outlive it."""

from earsight.devices.choice import choose_devices
from earsight.devices.devices import Devices

__all__ = ["Devices", "choose_devices"]

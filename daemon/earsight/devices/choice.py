"""Which device serves which part."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from earsight.config.devices import DeviceSettings
from earsight.problems import StartupError
from earsight_drivers import catalog
from earsight_drivers.types import BadDevice, Device

log = logging.getLogger(__name__)


def choose_devices(settings: DeviceSettings) -> Mapping[str, Device]:
    """The device for each part that has one. Files are read and checked, so this blocks."""
    made: catalog.Made = {}
    with _blaming("glasses"):
        glasses = catalog.glasses(settings.glasses, made)
    if glasses and "mic" not in glasses and settings.mic is None:
        raise StartupError(
            "These glasses have no microphone: choose one with --mic, such as host or none."
        )

    chosen = dict(glasses)
    asked = {"mic": settings.mic, "speaker": settings.speaker, "camera": settings.camera}
    for part, name in asked.items():
        if name is None and part in glasses:
            continue
        chosen.pop(part, None)
        name = _default(part, bool(glasses)) if name is None else name
        with _blaming(part):
            device = catalog.device(part, name, made)
        if device:
            chosen[part] = device
    return chosen


def _default(part: str, with_glasses: bool) -> str:
    if part != "camera":
        return "host"
    if with_glasses:
        return "none"
    if not catalog.host_has_webcam():
        # Many hosts have none, and what nobody asked for cannot be missing.
        log.info("No webcam was found, so there will be no pictures. Choose one with --camera.")
        return "none"
    return "host"


@contextmanager
def _blaming(part: str) -> Iterator[None]:
    try:
        yield
    except BadDevice as error:
        raise StartupError(f"{part}: {error}") from None

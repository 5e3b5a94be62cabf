"""From a device's name, such as `file:question.wav`, to its driver."""

from collections.abc import Callable
from pkgutil import resolve_name

from earsight import plugins
from earsight_drivers.kinds import DEFAULT_WEBCAM, HEADSET, Kind
from earsight_drivers.types import BadDevice, Device

PARTS = ("mic", "speaker", "camera", "buttons", "display", "haptics")
MAX_NAME = 4096

Made = dict[tuple[str, str], Device]
"""The devices so far. Glasses take one link only, however many parts name them."""


def kinds() -> plugins.Plugins[Kind]:
    """Ours, and those of the installed plugins."""
    return plugins.load("drivers", _checked)


def bluetooth_kinds() -> dict[str, Kind]:
    return {name: kind for name, kind in kinds().loaded.items() if kind.service or kind is HEADSET}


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


def _checked(kind: object) -> Kind:
    if not isinstance(kind, Kind) or not isinstance(kind.service, str):
        raise TypeError("it is not an earsight_drivers.kinds.Kind")
    if not kind.drivers or set(kind.drivers) - set(PARTS):
        raise ValueError(f"its parts must be among {', '.join(PARTS)}")
    return kind


def _parse(name: str, suits: Callable[[Kind], bool]) -> tuple[Kind, str]:
    if len(name) > MAX_NAME or "\0" in name:
        raise BadDevice(f"a device's name must be text of at most {MAX_NAME} characters")
    word, _, argument = name.partition(":")
    installed = kinds()
    kind = {name.lower(): kind for name, kind in installed.loaded.items()}.get(word.lower())
    if not kind and word in installed.failed:
        raise BadDevice(installed.failed[word])
    if not kind or not suits(kind):
        choices = ", ".join(sorted(kind.usage for kind in installed.loaded.values() if suits(kind)))
        # Only the first word is repeated, since a password may follow it.
        raise BadDevice(f"{word[:80]!r} is not a device for this. Choose from: none, {choices}")
    return kind, argument


def _make_once(driver: str, argument: str, made: Made) -> Device:
    if (driver, argument) not in made:
        made[driver, argument] = _make(driver, argument)
    return made[driver, argument]


def _make(driver: str, argument: str) -> Device:
    try:
        make: Callable[[str], Device] = resolve_name(driver)
    except Exception as error:
        raise BadDevice(f"this device needs a library that cannot be loaded: {error}") from None
    return make(argument)

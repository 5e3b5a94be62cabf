"""The headset's media button. BlueZ hands its presses to a media player, so we pose as one."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from dbus_fast import Variant
from dbus_fast.service import ServiceInterface, dbus_method

from earsight_drivers.bluetooth.bluez import Bluez, Known, Refused
from earsight_drivers.bluetooth.parts import PushedButtons
from earsight_drivers.types import Gesture

PLAYER = "/org/earsight/player"
REMOTE = "org.bluez.MediaControl1"


class _MediaPlayer(ServiceInterface):
    """Headsets turn a single press into play or pause, and a double one into next."""

    def __init__(self, pressed: Callable[[Gesture], Awaitable[None]]) -> None:
        super().__init__("org.mpris.MediaPlayer2.Player")
        self._pressed = pressed

    @dbus_method("Play")
    async def play(self) -> None:
        await self._pressed(Gesture.TAP)

    @dbus_method("Pause")
    async def pause(self) -> None:
        await self._pressed(Gesture.TAP)

    @dbus_method("Next")
    async def next(self) -> None:
        await self._pressed(Gesture.DOUBLE_TAP)


async def media_button(bluez: Bluez, headset: Known) -> PushedButtons | None:
    """None where BlueZ takes no player."""
    buttons = PushedButtons()

    async def pressed(gesture: Gesture) -> None:
        # BlueZ does not say whose press it was, and a double tap can approve an action.
        remotes = [
            d for d in await bluez.devices() if d.interfaces.get(REMOTE, {}).get("Connected")
        ]
        if all(remote.path == headset.path for remote in remotes):
            buttons.push(gesture)

    bluez.offer(PLAYER, _MediaPlayer(pressed))
    abilities = dict.fromkeys(
        ("CanControl", "CanPlay", "CanPause", "CanGoNext"), Variant("b", True)
    )
    properties = {**abilities, "PlaybackStatus": Variant("s", "Paused")}
    with suppress(Refused):
        await bluez.call(
            headset["Adapter"], "org.bluez.Media1", "RegisterPlayer", "oa{sv}", PLAYER, properties
        )
        return buttons
    return None

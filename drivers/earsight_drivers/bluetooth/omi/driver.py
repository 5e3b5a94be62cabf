"""Models and firmware differ, so each part is offered only if its characteristic is there."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from math import inf

from earsight_drivers.bluetooth.link import Finder, Gatt, too_narrow
from earsight_drivers.bluetooth.omi import protocol
from earsight_drivers.bluetooth.packets import Uploads, photos_damaged, upright
from earsight_drivers.bluetooth.parts import (
    Decode,
    PcmDecoder,
    PushedButtons,
    PushedMic,
    PushedVitals,
)
from earsight_drivers.kinds import OMI_SERVICE
from earsight_drivers.types import MIC_RATE, DeviceError, Frame, Parts

FRESH_S = 1.5
MOST_UPLOADS = 4
"""One may be under way, one is stale, and one may be damaged."""


class OmiCamera:
    """Its single buffer is filled again the moment an upload ends.

    So what it sends is the view from the end of the upload before, which may be hours old.
    """

    delay_s = 30.0
    """Two slow uploads. It is not measured, since a busy scene takes many times a plain one's."""

    def __init__(self, gatt: Gatt) -> None:
        self._gatt = gatt
        self._uploads = Uploads()
        self._exposed_at = self._refilled_at = -inf
        self._subscribed = False

    async def capture(self) -> Frame:
        earliest = asyncio.get_running_loop().time() - FRESH_S
        if (room := self._gatt.room(protocol.PHOTO)) < protocol.PHOTO_CHUNK_BYTES:
            raise too_narrow(room)
        if not self._subscribed:
            await self._gatt.subscribe(protocol.PHOTO, self._take)
            self._subscribed = True
        self._uploads.forget()
        for _ in range(MOST_UPLOADS):
            if not self._uploads.under_way:
                await self._gatt.write(protocol.PHOTO_CONTROL, protocol.ONE_PHOTO)
            data = (await self._uploads.next()).data
            jpeg = data and upright(*protocol.split_orientation(data, self._gatt.name))
            if jpeg and self._exposed_at >= earliest:
                return Frame(jpeg, self._exposed_at)
        raise photos_damaged()

    def _take(self, packet: bytes) -> None:
        if self._uploads.feed(packet):
            now = asyncio.get_running_loop().time()
            self._exposed_at, self._refilled_at = self._refilled_at, now


class Omi:
    def __init__(self, address: str) -> None:
        self._finder = Finder("omi", OMI_SERVICE, address, bond=False)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Parts]:
        async with self._finder.connect() as gatt:
            vitals = await _vitals(gatt)
            camera = await _camera(gatt)
            is_glass = camera is not None
            mic = await _mic(gatt, vitals, is_glass=is_glass)
            listen = partial(_listen, gatt, mic, is_glass=is_glass) if mic else None
            yield Parts(
                mic=mic,
                camera=camera,
                buttons=await _buttons(gatt),
                haptics=_Motor(gatt) if gatt.has(protocol.HAPTIC) else None,
                vitals=vitals,
                rest_mic=mic.rest if mic else None,
                watch=partial(gatt.hold, listen),
            )


async def _vitals(gatt: Gatt) -> PushedVitals:
    vitals = PushedVitals()

    def note(level: bytes) -> None:
        vitals.note_battery(level[0] if level else None)

    if gatt.has(protocol.BATTERY):
        with suppress(DeviceError):  # not worth the link
            note(await gatt.read(protocol.BATTERY))
            await gatt.subscribe(protocol.BATTERY, note)
    return vitals


async def _camera(gatt: Gatt) -> OmiCamera | None:
    if not (gatt.has(protocol.PHOTO) and gatt.has(protocol.PHOTO_CONTROL)):
        return None
    with suppress(DeviceError):  # a photo will meet the same fault, and audio must go on
        await gatt.write(protocol.PHOTO_CONTROL, protocol.NO_PHOTOS)  # it boots shooting
    return OmiCamera(gatt)


async def _mic(gatt: Gatt, vitals: PushedVitals, *, is_glass: bool) -> PushedMic | None:
    if not (gatt.has(protocol.AUDIO) and gatt.has(protocol.CODEC)):
        return None
    codec = int.from_bytes(await gatt.read(protocol.CODEC), "little")
    if codec not in _CODECS:
        raise DeviceError(
            f"The glasses send audio in a format that is not known here (codec {codec}).",
            "Use firmware that sends Opus or PCM.",
        )
    decode = await asyncio.to_thread(_CODECS[codec])
    # The pendant's microphone sleeps while it is quiet.
    return PushedMic(decode, vitals, gated=not is_glass)


async def _listen(gatt: Gatt, mic: PushedMic, *, is_glass: bool) -> None:
    async def start() -> None:
        frames = protocol.AudioFrames(stale_bytes=protocol.GLASS_BUFFER_BYTES if is_glass else 0)
        await gatt.subscribe(protocol.AUDIO, lambda packet: mic.push(frames.feed(packet)))

    await mic.switch(start, partial(gatt.unsubscribe, protocol.AUDIO))


async def _buttons(gatt: Gatt) -> PushedButtons | None:
    if not gatt.has(protocol.BUTTON):
        return None
    buttons, button = PushedButtons(), protocol.Button()
    await gatt.subscribe(protocol.BUTTON, lambda packet: buttons.push(button.feed(packet)))
    return buttons


class _Motor:
    def __init__(self, gatt: Gatt) -> None:
        self._gatt = gatt

    async def buzz(self, seconds: float) -> None:
        nearest = min(protocol.BUZZES_S, key=lambda code: abs(protocol.BUZZES_S[code] - seconds))
        await self._gatt.write(protocol.HAPTIC, nearest)


def _opus() -> Decode:
    try:
        from earsight_drivers.bluetooth.omi.opus import OpusDecoder
    except Exception as error:  # the binding raises a bare one when its library is missing
        if type(error) not in (Exception, OSError):
            raise
        raise DeviceError("Opus audio cannot be decoded.", "Install libopus0.") from error
    return OpusDecoder()


_CODECS: dict[int, Callable[[], Decode]] = {
    0: partial(PcmDecoder, MIC_RATE),
    1: PcmDecoder,
    10: partial(PcmDecoder, MIC_RATE, mu_law=True),
    11: partial(PcmDecoder, mu_law=True),
    20: _opus,
    21: _opus,
}

"""Omi's camera, which lags by one photo.

Its single buffer is filled again the moment an upload ends. So what it sends is the view from the
end of the upload before, which after a rest may be hours old.
"""

import asyncio
from math import inf

from earsight_drivers.bluetooth.link import Gatt, too_narrow
from earsight_drivers.bluetooth.omi import protocol
from earsight_drivers.bluetooth.photos import Uploads, photos_damaged, upright
from earsight_drivers.types import Frame

FRESH_S = 1.5
MOST_UPLOADS = 4
"""One may be under way, one is stale, and one may be damaged."""


class OmiCamera:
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

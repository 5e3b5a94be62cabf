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
    def __init__(self, gatt: Gatt) -> None:
        self.delay_s = 20.0  # a guess, until an upload has been timed
        self._gatt = gatt
        self._uploads = Uploads()
        self._began_at = self._exposed_at = self._refilled_at = -inf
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
        now = asyncio.get_running_loop().time()
        if not self._uploads.under_way:
            self._began_at = now
        if upload := self._uploads.feed(packet):
            self._exposed_at, self._refilled_at = self._refilled_at, now
            if upload.data:
                self.delay_s = 2 * (now - self._began_at)  # after a rest it takes two
